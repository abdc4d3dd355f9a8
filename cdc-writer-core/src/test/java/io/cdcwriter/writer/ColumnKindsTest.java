package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.Offsets;
import io.cdcwriter.TableOptions.OnMaterialized;
import io.cdcwriter.TableOptions.OnMissing;
import io.cdcwriter.TableWriter;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Request;
import io.cdcwriter.testkit.Requires;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ColumnKindsTest extends WriterTestBase {
  private static final String GROSS = "net Int64, gross Int64 MATERIALIZED net * 2";

  @Test
  @Requires(Feature.QUERY_LOG)
  void materializedColumnsTakeTheSourcesValuesWithoutAMetadataStorm() {
    String eight =
        IntStream.range(0, 8)
            .mapToObj(i -> "m%s Int64 MATERIALIZED id * 2".formatted(i))
            .collect(Collectors.joining(", "));
    createVersioned(eight + ", twice UInt64 ALIAS id * 2, seen DateTime MATERIALIZED now()");
    db.execute("INSERT INTO t (id, _v) VALUES (5000000, 1)");
    CdcWriter cdc = open(builder().url(db.url()));
    TableWriter table = cdc.table(t());

    for (int flush = 0; flush < 40; flush++) {
      IntStream.range(flush * 5000, (flush + 1) * 5000).forEach(id -> table.write(sourceRow(id)));
      cdc.flush();
    }
    long reads = metadataReads();
    Thread[] threads = new Thread[8];
    for (int i = 0; i < 8; i++) {
      int start = 200_000 + i * 250_000;
      threads[i] =
          new Thread(
              () ->
                  IntStream.range(start, start + 250_000)
                      .forEach(id -> table.write(sourceRow(id))));
      threads[i].start();
    }
    await("the producers", () -> Arrays.stream(threads).noneMatch(Thread::isAlive));
    cdc.flush();

    assertThat(reads).isBetween(1L, 6L).isEqualTo(metadataReads());
    assertThat(
            select(
                "SELECT count(), countIf([m0, m1, m2, m3, m4, m5, m6, m7] = arrayMap(i -> toInt64(id * 3 + i), range(8)) AND seen > now() - 3600) FROM t WHERE id < 5000000"))
        .containsExactly("2200000 2200000");
    assertThat(select("SELECT m0, m7 FROM t WHERE id = 5000000"))
        .containsExactly("10000000 10000000");
    assertThat(
            select(
                "SELECT name FROM system.columns WHERE database = currentDatabase() AND default_kind = 'MATERIALIZED'"))
        .containsExactly("seen");
    assertThat(table.findings())
        .filteredOn(finding -> finding.code() == Finding.Code.BACKFILL_NEEDED)
        .hasSize(8);
  }

  private static Change sourceRow(long id) {
    long m = id * 3;
    return Change.upsert(
        1,
        Map.of(
            "id", id, "twice", -1, "m0", m, "m1", m + 1, "m2", m + 2, "m3", m + 3, "m4", m + 4,
            "m5", m + 5, "m6", m + 6, "m7", m + 7));
  }

  /** Counts the queries that return the table's columns, whichever system table they read. */
  private long metadataReads() {
    db.execute("SYSTEM FLUSH LOGS");
    return Long.parseLong(
        db.value(
            "SELECT count() FROM system.query_log WHERE type = 'QueryFinish' AND log_comment = 'cdc-writer schema' AND query LIKE '%"
                + db.name()
                + "%'"));
  }

  @Test
  @Requires(Feature.INSERTER_USER)
  void aDeniedAlterIsNotRetriedAndNoOffsetPassesIt() {
    createVersioned(GROSS);
    CdcWriter cdc = open(builder().credentials("inserter", "pw").deadLetters(letters::addAll));
    Offsets<Integer> offsets = cdc.offsets();
    offsets.mark(0);
    cdc.table(t()).write(upsert(1, "id", 1, "net", 10, "gross", 23));
    offsets.mark(1);

    assertThat(stopOn(cdc))
        .hasMessageContaining("MODIFY COLUMN `gross` Int64 DEFAULT net * 2")
        .hasMessageContaining("GRANT ALTER MODIFY COLUMN(gross) ON " + db.name() + ".t TO <user>");
    assertThat(proxy.requests(FaultProxy.sqlContains("ALTER TABLE"))).hasSize(1);
    assertThat(offsets.safe()).contains(0);
    assertThat(rows("id", "t")).isEmpty();
    assertThat(letters).isEmpty();
  }

  @Test
  void anAlterThatChangesNothingIsFoundOut() {
    createVersioned(GROSS);
    String harmless = "ALTER TABLE " + t() + " MODIFY COLUMN gross Int64";
    proxy.always(
        FaultProxy.sqlContains("ALTER TABLE"),
        Fault.rewriteRequest(request -> withSql(request, harmless)));

    assertThat(stopOn(writer(), upsert(1, "id", 1, "net", 10, "gross", 23)))
        .hasMessageContaining("succeeded, but the table does not show it");
    assertThat(rows("id", "t")).isEmpty();
  }

  static Request withSql(Request request, String sql) {
    return request.withBody(sql.getBytes(StandardCharsets.UTF_8));
  }

  @Test
  void withDdlOffTheStatementIsPrinted() {
    createVersioned(GROSS);
    String message =
        stopOn(open(builder().allowDdl(false)), upsert(1, "id", 1, "net", 10, "gross", 23))
            .getMessage();
    assertThat(proxy.requests(FaultProxy.sqlContains("ALTER"))).isEmpty();

    db.execute(message.substring(message.indexOf("ALTER TABLE")));
    write(open(builder().allowDdl(false)), upsert(1, "id", 1, "net", 10, "gross", 23));
    assertThat(finalRows("id, gross")).containsExactly("1 23");
  }

  @Test
  void aMaterializedColumnCanBeWrittenAnywayExcludedOrRefused() {
    createVersioned(GROSS + ", tax Int64 MATERIALIZED net + 1, tip Int64 MATERIALIZED 0");
    CdcWriter cdc = writer();
    cdc.table(
        t(),
        t ->
            t.onMaterialized(OnMaterialized.STOP)
                .onMaterialized(OnMaterialized.WRITE_ANYWAY, "gross")
                .onMaterialized(OnMaterialized.EXCLUDE, "tax"));
    write(
        cdc, upsert(1, "id", 1, "net", 10, "gross", 23, "tax", 99), upsert(2, "id", 2, "net", 10));
    write(cdc, Change.patch(3, row("id", 1, "net", 20)));

    assertThat(finalRows("id, gross, tax")).containsExactly("1 23 21", "2 20 11");
    assertThat(stopOn(cdc, upsert(4, "id", 1, "tip", 1)))
        .hasMessageContaining("`tip`, which is MATERIALIZED");
    assertThat(proxy.requests(FaultProxy.sqlContains("ALTER"))).isEmpty();
  }

  @Test
  void anEphemeralColumnFeedsOthersAndAPatchNeedsIt() {
    createVersioned("raw String EPHEMERAL, size UInt64 MATERIALIZED length(raw), s String");
    CdcWriter cdc = writerWithSink();
    write(cdc, upsert(1, "id", 1, "raw", "four"));
    write(cdc, Change.patch(2, row("id", 1, "s", "lost")));

    assertThat(finalRows("id, size, s")).containsExactly("1 4 ");
    assertThat(letters)
        .singleElement()
        .extracting(letter -> letter.reason())
        .asString()
        .contains("EPHEMERAL");
  }

  @Test
  void anUndeclaredFieldStopsTheTableUnlessItIsNull() {
    createVersioned("s String");
    CdcWriter cdc = writerWithSink();
    for (int i = 0; i < 20; i++) {
      write(cdc, upsert(i, "id", 1, "s", "v" + i, i % 2 == 0 ? "note" : "NOTE", null));
    }

    assertThat(finalRows("id, s")).containsExactly("1 v19");
    assertThat(cdc.stats().metadataReads()).isEqualTo(2);
    assertThat(stopOn(cdc, upsert(30, "id", 1, "note", "x")))
        .hasMessageEndingWith("ADD COLUMN `note` Nullable(String)");
  }

  @Test
  void oneStatementAddsAllMissingColumns() {
    createVersioned("s String");
    CdcWriter cdc = writerWithSink();
    String message =
        stopOn(
                cdc,
                upsert(1, "id", 1, "giftWrap", true, "weightKg", 1.25),
                upsert(2, "id", 2, "gift_wrap", false, "note", "x"))
            .getMessage();
    assertThat(message).contains("guesses").doesNotContain("gift_wrap");

    db.execute(message.substring(message.indexOf("ALTER TABLE")));
    cdc.resume();
    cdc.flush();

    assertThat(finalRows("id, giftWrap, weightKg, note"))
        .containsExactly("1 true 1.25 \\N", "2 false \\N x");
  }

  @Test
  void missingColumnsCanBeAddedUpToALimitOrExcluded() {
    createVersioned("s String");
    CdcWriter cdc = writer();
    cdc.table(
        t(),
        t ->
            t.onMissing(OnMissing.ADD)
                .onMissing(OnMissing.EXCLUDE, "noise")
                .exclude("s")
                .maxColumns(6));
    write(
        cdc,
        upsert(1, "id", 1, "s", "secret", "noise", 1, "n", 5L),
        upsert(2, "id", 2, "N", 6L, "x", 0.5));

    assertThat(finalRows("id, s, n, x")).containsExactly("1  5 \\N", "2  6 0.5");
    assertThat(stopOn(cdc, upsert(3, "id", 3, "more", 1)))
        .hasMessageContaining("limit of 6 columns");
  }

  @Test
  void aBadRowCausesNoDdlAndNoStop() {
    createVersioned(GROSS);
    CdcWriter cdc = writerWithSink();
    cdc.table(t(), t -> t.onMissing(OnMissing.ADD, "extra"));
    write(
        cdc,
        upsert(1, "id", -1, "extra", 1),
        upsert(2, "typo", 1),
        upsert(3, "id", 3, "gross", "many"),
        upsert(4, "id", 4, "net", 4));

    assertThat(letterVersions()).containsExactly(1L, 2L, 3L);
    assertThat(finalRows("id, gross")).containsExactly("4 8");
    assertThat(proxy.requests(FaultProxy.sqlContains("ALTER"))).isEmpty();
  }

  @Test
  void aTypeThatCannotBeWrittenMattersOnlyIfItIsSent() {
    createVersioned("state AggregateFunction(uniq, UInt64)");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1));

    assertThat(finalRows("id")).containsExactly("1");
    assertThat(stopOn(cdc, upsert(2, "id", 2, "state", "x")))
        .hasMessageContainingAll("AggregateFunction(", "which cannot be written");
  }

  @Test
  void aColumnThatALaggingReplicaHidesIsFoundByOneReread() {
    createAppendOnly("note String");
    proxy.once(
        purpose("schema").and(FaultProxy.sqlContains("system.tables")),
        Fault.rewriteRequest(
            request ->
                withSql(
                    request,
                    request
                        .sql()
                        .replace(
                            "create_table_query",
                            "replace(create_table_query, ', `note` String', '')"))));
    CdcWriter cdc = writer();
    write(cdc, Change.upsert(row("id", 1, "note", "x")));

    assertThat(rows("id, note", "t")).containsExactly("1 x");
    assertThat(cdc.stats().metadataReads()).isEqualTo(2);
  }
}
