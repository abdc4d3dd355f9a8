package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.Finding.Code;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.TableWriter;
import io.cdcwriter.Version;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Requires;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

@Requires(Feature.CLUSTER_TWO)
class DistributedTest extends WriterTestBase {
  private static final String VERSIONED =
      "_v UInt64, _del UInt8) ENGINE = ReplacingMergeTree(_v, _del) ORDER BY id";

  private void create(String definition, String shardingKey) {
    onShards("CREATE TABLE %s " + definition);
    db.execute(
        "CREATE TABLE t AS s1.%s ENGINE = Distributed(two, '', %s, %s)"
            .formatted(db.name(), db.name(), shardingKey));
  }

  /** The shards' tables take the test database's name, so that tests do not meet. */
  private void onShards(String sql) {
    for (String shard : List.of("s1", "s2")) {
      db.execute(
          "CREATE DATABASE IF NOT EXISTS " + shard, sql.replace("%s", shard + "." + db.name()));
    }
  }

  @AfterEach
  void dropShards() {
    onShards("DROP TABLE IF EXISTS %s_view");
    onShards("DROP TABLE IF EXISTS %s");
  }

  private List<Finding> inspect() {
    return writer().schemaGuard().inspect(t());
  }

  @Test
  void aMoveAPendingMutationAndALetterAreSeenOnTheShards() {
    create(
        "(id UInt64, g UInt8, n UInt8, s String, "
            + VERSIONED.replace("ORDER", "PARTITION BY g ORDER"),
        "id");
    CdcWriter cdc = writerWithSink();
    write(cdc, upsert(1, "id", 1, "g", 2, "s", "old"), upsert(2, "id", 2, "g", 2));
    write(cdc, upsert(3, "id", 1, "g", 1, "s", "old"), upsert(4, "id", 2, "n", 999));
    onShards("SYSTEM STOP MERGES %s");
    onShards("ALTER TABLE %s UPDATE s = 'new' WHERE id = 1 SETTINGS mutations_sync = 0");

    TableWriter table = cdc.table(t());
    table.write(Change.patch(5, row("id", 1, "n", 5)));
    table.write(Change.patch(6, row("id", 2, "n", 6)));
    CompletableFuture<Void> flushed = CompletableFuture.runAsync(cdc::flush);
    await(
        "the patches to be stored or held back",
        () -> flushed.isDone() || !cdc.stats().tables().get(t()).retries().isEmpty());
    onShards("SYSTEM START MERGES %s");
    flushed.join();

    assertThat(
            select(
                "SELECT id, g, n, s FROM t FINAL ORDER BY id"
                    + " SETTINGS do_not_merge_across_partitions_select_final = 1"))
        .containsExactly("1 1 5 new", "2 2 0 ");
    assertThat(letterVersions()).containsExactly(4L, 6L);

    onShards("TRUNCATE TABLE %s");
    write(cdc, upsert(2, "id", 2, "g", 2, "s", "loaded"));
    write(cdc, Change.patch(7, row("id", 2, "n", 7)));
    assertThat(finalRows("id, n, s")).containsExactly("2 7 loaded");
  }

  @Test
  void everyOperationAndAlterReachesTheShards() {
    create("(id UInt64, n Int32, gross Int64 MATERIALIZED n * 2, " + VERSIONED, "id");
    SourceSchema grown =
        new SourceSchema(List.of(new SourceSchema.Field("note", "String", "none")), List.of());
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 8, "n", 1), upsert(1, "id", 9, "n", 1), Change.truncate(2));
    write(
        cdc,
        IntStream.range(1, 5)
            .mapToObj(id -> upsert(3, "id", id, "n", id, "gross", 23))
            .toArray(Change[]::new));
    write(
        cdc,
        Change.patch(4, row("id", 1, "note", "x")).withSchema(grown),
        Change.patch(Version.of(5), row("id", 2), row("id", 5)),
        Change.delete(6, row("id", 3)));

    assertThat(finalRows("id, n, gross, note"))
        .containsExactly("1 1 23 x", "4 4 23 none", "5 2 23 none");
    assertThat(rows("id", "s1." + db.name() + " FINAL")).containsExactly("4");
  }

  @Test
  void aRetryAndABadRowLeaveEveryShardAndViewExact() {
    create("(id UInt64, s String) ENGINE = MergeTree ORDER BY id" + WINDOW, "id");
    onShards(
        "CREATE MATERIALIZED VIEW %s_view ENGINE = MergeTree ORDER BY n"
            + WINDOW
            + " AS SELECT toInt32(s) AS n FROM %s");
    proxy.once(FaultProxy.inserts(), Fault.lostReply());
    write(
        writerWithSink(),
        IntStream.range(0, 6)
            .mapToObj(id -> upsert(id, "id", id, "s", id == 3 ? "x" : "" + id))
            .toArray(Change[]::new));

    assertThat(rows("id", "t")).containsExactly("0", "1", "2", "4", "5");
    assertThat(rows("n", "s2." + db.name() + "_view")).containsExactly("1", "5");
    assertThat(letterVersions()).containsExactly(3L);
  }

  @Test
  void shardingThatSeparatesVersionsOrRetriesIsAnError() {
    create("(id UInt64, g UInt8, " + VERSIONED, "rand()");
    db.execute("CREATE TABLE u AS t ENGINE = Distributed(two, '', %s, g)".formatted(db.name()));
    assertThat(writer().schemaGuard().inspect(db.name()))
        .extracting(Finding::code)
        .containsExactly(Code.UNSTABLE_SHARDING, Code.UNSTABLE_SHARDING);

    db.execute(inspect().get(0).fix().split(";(\n|$)"));
    assertThat(inspect()).isEmpty();
  }

  @Test
  void aShardThatBecomesNarrowerStopsTheTable() {
    create("(id UInt64, n Int64, " + VERSIONED, "id");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "n", 1));
    db.execute("ALTER TABLE s2." + db.name() + " MODIFY COLUMN n Int32");

    assertThat(stopOn(cdc, upsert(2, "id", 1, "n", 5_000_000_000L)))
        .hasMessageContaining("SHARD_MISMATCH");
    db.execute(inspect().get(0).fix());
    write(writer(), upsert(2, "id", 1, "n", 5_000_000_000L));
    assertThat(finalRows("id, n")).containsExactly("1 5000000000");
  }

  @Test
  void theRulesForATableApplyToItsShards() {
    create("(id UInt64) ENGINE = ReplacingMergeTree ORDER BY id", "id");
    assertThat(inspect())
        .extracting(Finding::table)
        .containsExactly("s1." + db.name(), "s2." + db.name());

    onShards("DROP TABLE %s");
    assertThat(inspect()).extracting(Finding::code).containsExactly(Code.SHARDS_HIDDEN);
  }

  @Test
  void shardsOnOtherHostsAreReadAndFencedThroughTheCluster() {
    create("(id UInt64, n Int64 ALIAS 0, " + VERSIONED, "id");
    proxy.always(
        FaultProxy.sqlContains("system.clusters"),
        Fault.rewriteRequest(
            request ->
                ColumnKindsTest.withSql(request, request.sql().replace("is_local OR", "0 AND"))));
    proxy.once(
        FaultProxy.inserts(),
        Fault.runAfter(
            () -> {
              onShards("ALTER TABLE %s MODIFY COLUMN n Int64 DEFAULT 0");
              db.execute("ALTER TABLE t MODIFY COLUMN n Int64 DEFAULT 0");
            }));
    write(writer(), upsert(1, "id", 1, "n", 23));

    assertThat(finalRows("id, n")).containsExactly("1 23");
    assertThat(
            proxy.requests(
                purpose("fence").and(FaultProxy.sqlContains("cluster('two', system.tables)"))))
        .isNotEmpty();
  }
}
