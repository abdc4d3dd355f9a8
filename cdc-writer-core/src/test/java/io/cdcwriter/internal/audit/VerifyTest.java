package io.cdcwriter.internal.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.audit.TableAudit;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class VerifyTest extends AuditTestBase {
  @Test
  void namesMissingExtraAndDifferingKeysAndWritesNothing() {
    create(
        "a Nullable(String), b Int32",
        "ORDER BY id",
        "(1, 'x', 1, 1, 0), (2, NULL, 2, 1, 0), (3, 'z', 0, 1, 0), (5, 'e', 5, 1, 0), (6, '', 6, 1, 0)",
        "(1, 'x', 7, 0, 0), (6, '', 6, 2, 1)");

    Comparison found =
        audit()
            .verify(
                source(
                    row("id", 4, "a", "m", "b", 4),
                    row("id", 3, "a", "Z", "b", 3),
                    row("id", 2, "a", "", "b", 2),
                    row("id", 1, "a", "x", "b", 1)));

    assertThat(lines(found))
        .containsExactly(
            "DIFFERING {id=2} in a", "DIFFERING {id=3} in a, b", "MISSING {id=4}", "EXTRA {id=5}");
    assertThat(found)
        .hasToString(
            "source rows 4, table rows 4: missing 1, extra 1, differing 2 (by column: a 2, b 1)");
    assertThat(found.notCompared()).containsExactly("_v");
    assertThat(proxy.requests(FaultProxy.inserts())).isEmpty();
  }

  @Test
  void saysThatAnAliasIsNotCompared() {
    create("twice UInt64 ALIAS id * 2", "ORDER BY id");

    assertThat(audit().verify(source(row("id", 1, "twice", 99))).notCompared()).contains("twice");
  }

  @Test
  void equalDataNeverDiffersBySpelling() {
    create(
        "at DateTime64(3, 'UTC'), price Decimal(9, 2), f Float32, m Map(String, Int32),"
            + " n Nested(x Int32), twice UInt64 ALIAS id * 2",
        "ORDER BY id",
        "(1, '2024-05-06 17:08:09.123', 1.5, 0.1, {'a':1,'b':2}, [7], 1, 0)");
    Map<String, Object> row = row("ID", "1", "at", "2024-05-06T19:08:09.123999+02:00");
    row.putAll(row("price", "1.500", "f", 0.1, "m", row("b", 2, "a", 1L), "twice", 9));
    row.putAll(row("n", List.of(row("x", 7))));

    assertThat(lines(audit().verify(source(row)))).isEmpty();
  }

  @Test
  void equalDocumentsNeverDifferBySpelling() {
    assumeTrue(db.server().isAtLeast("25.3"), "The JSON type");
    create("j JSON", "ORDER BY id", "(1, '{\"p\":{\"q\":1},\"r\":\"s\"}', 1, 0)");
    Map<String, Object> row = row("id", 1, "j", "{\"r\": \"s\", \"p.q\": 1, \"gone\": null}");

    assertThat(lines(audit().verify(source(row)))).isEmpty();

    row.put("j", "{\"r\": \"s\", \"p.q\": \"1\"}");
    assertThat(lines(audit().verify(source(row)))).containsExactly("DIFFERING {id=1} in j");
  }

  @Test
  void findsAValueThatAMaterializedColumnShadows() {
    create("a Int32, b Int32 MATERIALIZED a * 2", "ORDER BY id", "(1, 1, 1, 0), (2, 2, 1, 0)");

    Comparison found = audit().verify(source(row("id", 1, "b", 2), row("id", 2, "b", 99)));

    assertThat(lines(found)).containsExactly("DIFFERING {id=2} in b");
  }

  @Test
  void aFieldThatARowLeavesOutMeansItsDefault() {
    create(
        "a Nullable(Int32), s String DEFAULT 'new', at DateTime DEFAULT now()",
        "ORDER BY id",
        "(1, 5, 'new', 9, 1, 0), (2, NULL, 'old', 9, 1, 0), (3, NULL, 'new', 9, 1, 0), (4, 4, 'd', 0, 1, 0)");
    SourceRows source =
        source(
            row("id", 1),
            row("id", 2),
            row("id", 3),
            row("id", 4, "a", 4, "s", "d", "at", Instant.EPOCH));

    try (CdcWriter oneAtATime = builder().batchRows(1).build()) {
      assertThat(lines(oneAtATime.audit(db.table("t")).verify(source)))
          .containsExactly("DIFFERING {id=1} in a", "DIFFERING {id=2} in s");
    }
  }

  @Test
  void canBeLimitedToARangeAndToColumns() {
    create("a Int32, b Int32", "ORDER BY id", "SELECT number, 0, 0, 1, 0 FROM numbers(100)");
    SourceRows source =
        SourceRows.of(
            IntStream.range(0, 11).mapToObj(i -> row("id", i, "a", 1, "b", 1, "new", 1)).toList());

    Comparison found = audit().keyRange("9", 11).columns("B").verify(source);

    assertThat(lines(found))
        .containsExactly("DIFFERING {id=9} in b", "DIFFERING {id=10} in b", "EXTRA {id=11}");
    assertThat(found.sourceRows()).isEqualTo(2);
    assertThatThrownBy(() -> audit().keyRange(2, 1).columns("b").verify(source))
        .hasMessageContaining("ends before it starts");
  }

  @Test
  void aRangeOfTextOrTimeStaysAValue() {
    db.execute(
        "CREATE TABLE t (s LowCardinality(String), at DateTime64(3, 'Asia/Tokyo')) ENGINE = ReplacingMergeTree ORDER BY (s, at)",
        "INSERT INTO t VALUES ('a''b', '2024-01-01 09:00:00.001'), ('b', '2024-01-01 09:00:00.002')");

    assertThat(lines(audit().keyRange(null, "a'b").verify(source())))
        .containsExactly("EXTRA {s=a'b, at=2024-01-01T00:00:00.001Z}");
    TableAudit byTime = cdc.audit(db.table("t"), t -> t.key("at"));
    assertThat(lines(byTime.keyRange("2024-01-01T00:00:00.002Z", null).verify(source())))
        .containsExactly("EXTRA {at=2024-01-01T00:00:00.002Z}");
  }

  @Test
  void aValueThatDoesNotFitIsADifferenceEvenBesideADefault() {
    create("a UInt8", "ORDER BY id", "(1, 0, 1, 0)");

    Comparison found = audit().verify(source(row("id", 1, "a", 300)));

    assertThat(lines(found))
        .singleElement()
        .asString()
        .startsWith("DIFFERING {id=1} in a (column `a` UInt8: ");
  }

  @Test
  void aSourceRowThatSaysItIsDeletedIsAbsent() {
    create("a UInt8", "ORDER BY id", "(1, 0, 1, 0), (2, 0, 1, 1)");

    assertThat(lines(audit().verify(source(row("id", 1, "_del", true), row("id", 2, "_del", 1)))))
        .containsExactly("EXTRA {id=1}");
  }

  @Test
  void countsCopiesInAnAppendOnlyTable() {
    db.execute(
        "CREATE TABLE t (id UInt64, a Int32) ENGINE = MergeTree ORDER BY id",
        "INSERT INTO t VALUES (1, 1), (1, 2), (2, 1), (2, 1), (3, 1)");

    Comparison found =
        audit()
            .verify(
                source(
                    row("id", 1, "a", 2),
                    row("id", 1, "a", 1),
                    row("id", 2, "a", 1),
                    row("id", 3, "a", 1),
                    row("id", 3, "a", 1)));

    assertThat(lines(found)).containsExactly("EXTRA {id=2}", "MISSING {id=3}");
  }

  @Test
  void refusesASourceThatCannotBeCompared() {
    create("a Int32", "ORDER BY id", "(1, 0, 1, 0)");
    Iterator<Map<String, Object>> once = List.of(row("id", 1, "a", 1)).iterator();

    assertRefused(
        source(row("id", 1), row("a", 1)), "row 2 of the source: it lacks the key column `id`");
    assertRefused(source(row("id", -1)), "row 1 of the source: column `id` UInt64");
    assertRefused(source(row("id", 1, "typo", 1)), "`typo`, which has no column");
    assertRefused(source(row("id", 1, "a", 0), row("id", 1, "a", 2)), "have the same key");
    assertRefused(once::forEachRemaining, "gave 1 rows, and then 0");
    assertThatThrownBy(() -> audit().columns("a").verify(source(row("id", 1))))
        .hasMessageContaining("no row of the source has the column `a`");
  }

  private void assertRefused(SourceRows source, String reason) {
    assertThatThrownBy(() -> audit().verify(source))
        .isInstanceOf(CdcException.class)
        .hasMessageStartingWith("Cannot verify " + db.table("t"))
        .hasMessageContaining(reason);
  }

  @Test
  void aReplyThatIsCutOffIsFetchedAfresh() {
    create("a Int32", "ORDER BY id", "SELECT number, 0, 1, 0 FROM numbers(30000)");
    FaultProxy.Rule cut =
        proxy.once(
            request -> new String(request.body(), UTF_8).contains("IN (SELECT * FROM _batch)"),
            Fault.cutReply());

    Comparison found = audit().listAtMost(1).verify(source(row("id", 0, "a", 0)));

    assertThat(cut.hits()).isOne();
    assertThat(found.extra()).isEqualTo(29_999);
    assertThat(lines(found)).containsExactly("EXTRA {id=1}");
  }

  @Test
  void aBatchWhoseHashesAreLostIsHashedAgainInTheCallersThread() {
    create("a Int32", "ORDER BY id", "SELECT number, 0, 1, 0 FROM numbers(3)");
    FaultProxy.Rule lost =
        proxy.once(
            request -> new String(request.body(), UTF_8).contains("_cdc_writer_row"),
            Fault.lostReply());
    Set<Thread> told = ConcurrentHashMap.newKeySet();

    try (CdcWriter oneAtATime = builder().batchRows(1).build()) {
      Comparison found =
          oneAtATime
              .audit(db.table("t"))
              .onProgress(line -> told.add(Thread.currentThread()))
              .verify(source(row("id", 0, "a", 0), row("id", 1, "a", 0), row("id", 2, "a", 1)));

      assertThat(lines(found)).containsExactly("DIFFERING {id=2} in a");
      assertThat(found.sourceRows()).isEqualTo(3);
    }
    assertThat(lost.hits()).isOne();
    assertThat(told).containsExactly(Thread.currentThread());
  }

  @Test
  @Tag("lts")
  void theHashesOfScalarsDifferIfAndOnlyIfTheirValuesDo() {
    create(
        "a Nullable(String), b LowCardinality(Nullable(String)), n Nullable(Int256), d Decimal(50, 2)",
        "ORDER BY id",
        // The server keeps a value under each NULL that nullIf makes.
        "SELECT number, nullIf(toString(number), toString(number)), '', 0, 1, 1, 0 FROM numbers(5)");
    List<Map<String, Object>> rows =
        IntStream.range(0, 5)
            .mapToObj(i -> row("id", i, "a", null, "b", "", "n", 0, "d", 1))
            .toList();
    List<String> said = new ArrayList<>();

    assertThat(lines(audit().onProgress(said::add).verify(SourceRows.of(rows)))).isEmpty();
    assertThat(said).noneMatch(line -> line.contains("may differ"));

    rows.get(0).put("a", "");
    rows.get(1).putAll(row("a", "", "b", null));
    rows.get(2).put("n", null);
    rows.get(3).put("n", BigInteger.ONE.shiftLeft(200));
    rows.get(4).put("d", new BigDecimal(BigInteger.ONE.shiftLeft(130)).add(BigDecimal.ONE));
    assertThat(lines(audit().verify(SourceRows.of(rows))))
        .containsExactly(
            "DIFFERING {id=0} in a",
            "DIFFERING {id=1} in a, b",
            "DIFFERING {id=2} in n",
            "DIFFERING {id=3} in n",
            "DIFFERING {id=4} in d");
  }

  record Item(long id, String a) {}

  @Test
  void readsRecords() {
    create("a String", "ORDER BY id", "(1, 'x', 1, 0), (2, 'y', 1, 0)");

    assertThat(
            lines(
                audit().verify(SourceRows.ofRecords(List.of(new Item(1, "x"), new Item(2, "z"))))))
        .containsExactly("DIFFERING {id=2} in a");
  }

  @Test
  void readsAQueryWhateverTheZoneOfTheJvm() throws SQLException {
    create(
        "at DateTime64(6, 'UTC'), day Date, clock String, tags Array(String), note Nullable(String)",
        "ORDER BY id",
        "SELECT number, '2024-05-06 19:08:09.123456', '2024-05-06', '01:02:03.000004', ['a'], NULL, 1, 0 FROM numbers(2)");
    String url = "jdbc:h2:mem:" + db.name();
    try (Connection keepsItOpen = DriverManager.getConnection(url);
        Statement sql = keepsItOpen.createStatement()) {
      sql.execute(
          "CREATE TABLE s AS SELECT x \"id\", TIMESTAMP '2024-05-06 19:08:09.123456' \"at\","
              + " DATE '2024-05-06' \"day\", TIME '01:02:03.000004' clock, ARRAY['a'] tags,"
              + " CASE WHEN x = 1 THEN 'late' END note FROM SYSTEM_RANGE(0, 1)");

      Comparison found =
          audit()
              .verify(SourceRows.query(() -> DriverManager.getConnection(url), "SELECT * FROM s"));

      assertThat(lines(found)).containsExactly("DIFFERING {id=1} in note");
    }
  }
}
