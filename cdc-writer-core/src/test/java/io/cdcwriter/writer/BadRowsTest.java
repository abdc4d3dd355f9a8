package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.Offsets;
import io.cdcwriter.Stats;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.TableWriter;
import io.cdcwriter.testkit.FaultProxy;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BadRowsTest extends WriterTestBase {
  private static Change[] numbers(int count, List<Integer> poisoned) {
    return IntStream.range(0, count)
        .mapToObj(id -> upsert(id, "id", id, "s", poisoned.contains(id) ? "hunter2" : "" + id))
        .toArray(Change[]::new);
  }

  @Test
  void withoutASinkTheTableStopsAtTheRowAndOthersGoOn() {
    createAppendOnly("qty UInt32");
    db.execute("CREATE TABLE u AS t");
    CdcWriter cdc = writer();
    Offsets<Integer> offsets = cdc.offsets();
    TableWriter table = cdc.table(t());
    table.write(upsert(1, "id", 1, "qty", 5));
    table.write(upsert(2, "id", 2, "qty", -31337).withOrigin("line 2"));
    table.write(upsert(3, "id", 3, "qty", 5));
    cdc.table(db.table("u")).write(upsert(4, "id", 4));
    offsets.mark(4);

    TableStoppedException stop = stopOn(cdc);
    assertThat(stop)
        .hasMessageContainingAll(t(), "version 2", "column `qty` UInt32")
        .hasMessageNotContaining("31337");
    assertThat(stop.badRow().orElseThrow().change().origin()).isEqualTo("line 2");
    assertThat(rows("id, qty", "t")).containsExactly("1 5");
    assertThat(rows("id", "u")).containsExactly("4");
    assertThat(offsets.safe()).isEmpty();
    assertThatThrownBy(() -> table.write(upsert(5, "id", 5))).hasMessage(stop.getMessage());
    assertThat(cdc.stats().tables().get(t()).state()).isEqualTo(Stats.State.STOPPED);
    assertThatThrownBy(cdc::close).hasMessage(stop.getMessage());
  }

  @Test
  void aLetterHoldsTheChangeAsSentAndIsStoredBeforeTheOffsetMoves() {
    createVersioned("amount Decimal(10, 2), n Int32");
    Offsets<?>[] seen = new Offsets<?>[1];
    CdcWriter cdc =
        open(
            builder()
                .deadLetters(
                    batch -> {
                      assertThat(seen[0].safe()).isEmpty();
                      letters.addAll(batch);
                    }));
    Offsets<Integer> offsets = cdc.offsets();
    seen[0] = offsets;
    Change bad =
        Change.update(2, row("id", 2L), row("id", 2, "amount", Double.NaN, "n", (short) 1));
    cdc.table(t()).write(bad);
    offsets.mark(2);
    write(cdc, upsert(3, "id", 3, "amount", new BigDecimal("6.25")));

    DeadLetter letter = letters.get(0);
    assertThat(letter.change().row()).isEqualTo(bad.row());
    assertThat(letter.change().before()).isEqualTo(bad.before());
    assertThat(letter.change()).hasToString("UPDATE at version 2");
    assertThat(finalRows("id, amount")).containsExactly("3 6.25");
    assertThat(offsets.safe()).contains(2);
  }

  @Test
  void aSinkThatKeepsFailingStopsTheTable() {
    createVersioned("n Int8");
    CdcWriter cdc =
        open(
            builder()
                .retryFor(Duration.ofMillis(200))
                .deadLetters(
                    batch -> {
                      throw new IOException("disk full");
                    }));
    Offsets<Integer> offsets = cdc.offsets();
    cdc.table(t()).write(upsert(1, "id", 1, "n", 300));
    offsets.mark(1);

    assertThat(stopOn(cdc))
        .hasMessageContaining("dead-letter sink failed")
        .hasRootCauseMessage("disk full");
    assertThat(offsets.safe()).isEmpty();
  }

  @Test
  void aBadNewerRowDoesNotTakeTheGoodOneWithIt() {
    createVersioned("n Int8, x Int8 MATERIALIZED intDiv(1, n)");
    write(
        writerWithSink(),
        upsert(1, "id", 1, "n", 300),
        upsert(2, "id", 1, "n", 1),
        upsert(3, "id", 1, "n", 0),
        upsert(4, "id", 1, "n", 300));

    assertThat(finalRows("id, n")).containsExactly("1 1");
    assertThat(letterVersions()).containsExactly(1L, 3L, 4L);
  }

  @Test
  void policiesChangeValuesAndAreCounted() {
    createVersioned("a Nullable(Int8), b Int8, c Int8, m String");
    db.execute(
        "CREATE MATERIALIZED VIEW v ENGINE = MergeTree ORDER BY id"
            + WINDOW
            + " AS SELECT id, JSONExtract(m, 'Map(String, Float64)') AS x FROM t");
    CdcWriter cdc = writer();
    cdc.table(t(), t -> t.nullWhenBad("a").clamp("b").convertWhenBad("c", value -> -1));
    write(cdc, upsert(1, "id", 1, "a", 300, "b", 300, "c", 300, "m", "{\"NaN\":NaN,\"b\":2}"));

    assertThat(finalRows("a, b, c")).containsExactly("\\N 127 -1");
    assertThat(rows("x", "v")).containsExactly("{'b':2}");
    assertThat(cdc.stats().tables().get(t()).changedValues()).isEqualTo(4);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ALTER TABLE t ADD CONSTRAINT c CHECK s != 'hunter2'",
        "ALTER TABLE t ADD COLUMN n Int32 MATERIALIZED toInt32(s)",
        "ALTER TABLE t ADD COLUMN n Int32 DEFAULT toInt32(s)",
        "CREATE MATERIALIZED VIEW v TO ints AS SELECT toInt32(s) AS n FROM t",
        "CREATE MATERIALIZED VIEW v TO ints AS SELECT s AS n FROM t",
        "CREATE MATERIALIZED VIEW v TO checked AS SELECT * FROM t",
        "CREATE MATERIALIZED VIEW v TO middle AS SELECT x.s AS s FROM t AS x WHERE s != concat(currentDatabase(), '.t')",
        "CREATE MATERIALIZED VIEW v TO ints AS WITH parsed AS (SELECT toInt32(t.s) AS k FROM t) SELECT sum(k) AS n FROM parsed GROUP BY k",
        "CREATE MATERIALIZED VIEW v TO ints AS SELECT toInt32(s) + one AS n FROM t CROSS JOIN (SELECT 1 AS one) AS o",
      })
  void aRowThatTheServerRejectsIsSetAsideAloneAndLeavesNoTrace(String ddl) {
    createAppendOnly("s String");
    db.execute(
        "CREATE TABLE ints (n Int32) ENGINE = MergeTree ORDER BY n" + WINDOW,
        "CREATE TABLE checked (id UInt64, s String, CONSTRAINT c CHECK s != 'hunter2') ENGINE = MergeTree ORDER BY s"
            + WINDOW,
        "CREATE TABLE middle (s String) ENGINE = Null",
        "CREATE MATERIALIZED VIEW cascade TO ints AS SELECT toInt32(s) AS n FROM middle",
        ddl);
    boolean viaView = ddl.contains("VIEW");
    if (viaView) {
      db.execute(
          "CREATE MATERIALIZED VIEW sibling ENGINE = SummingMergeTree ORDER BY tuple()"
              + WINDOW
              + " AS SELECT count() AS rows, sum(id) AS ids FROM t");
    }
    write(writerWithSink(), numbers(50, List.of(0, 17, 18)));

    assertThat(rows("count(), sum(id)", "t")).containsExactly("47 1190");
    assertThat(letterVersions()).containsExactly(0L, 17L, 18L);
    assertThat(letters.get(0).reason()).contains("rejects the row").doesNotContain("hunter2");
    if (viaView) {
      assertThat(rows("sum(rows), sum(ids)", "sibling")).containsExactly("47 1190");
      assertThat(rows("count()", ddl.contains("TO checked") ? "checked" : "ints"))
          .containsExactly("47");
      assertThat(proxy.requests(FaultProxy.inserts())).hasSize(1);
    }
  }

  @Test
  void aNullThatAViewHandsToItsTargetIsJudgedAsTheServerWould() {
    createAppendOnly("n Nullable(Int32)");
    db.execute(
        "CREATE TABLE ints (n Int32) ENGINE = MergeTree ORDER BY n" + WINDOW,
        "CREATE MATERIALIZED VIEW v TO ints AS SELECT n FROM t");
    write(writerWithSink(), upsert(1, "id", 1, "n", null), upsert(2, "id", 2, "n", 2));

    assertThatThrownBy(() -> db.execute("INSERT INTO t VALUES (9, NULL)"))
        .hasMessageContaining("349");
    assertThat(letterVersions()).containsExactly(1L);
    assertThat(rows("n", "ints")).containsExactly("2");
  }

  @Test
  void aThrowingSortingKeyLeavesNoEarlierPartitionBehind() {
    db.execute(
        "CREATE TABLE t (id UInt64, s String) ENGINE = MergeTree PARTITION BY id ORDER BY toInt32(s)"
            + WINDOW);
    write(writerWithSink(), numbers(6, List.of(4)));

    assertThat(rows("id", "t")).containsExactly("0", "1", "2", "3", "5");
  }

  @Test
  void aFaultOfTheWholeTableIsNotBlamedOnRows() {
    createAppendOnly("s String");
    db.execute(
        "CREATE TABLE lookup (id UInt64) ENGINE = Memory",
        "CREATE MATERIALIZED VIEW v ENGINE = MergeTree ORDER BY id"
            + WINDOW
            + " AS SELECT id FROM t WHERE id NOT IN (SELECT id FROM lookup)");
    CdcWriter cdc = writerWithSink();
    write(cdc, upsert(1, "id", 1));
    db.execute("DROP TABLE lookup");

    assertThat(stopOn(cdc, upsert(2, "id", 2))).hasMessageContaining("lookup");
    assertThat(letters).isEmpty();
    assertThat(rows("id", "t")).containsExactly("1");
  }

  @Test
  void theCeilingStopsAStreamThatTurnsBadHoweverGoodItsPast() {
    createVersioned("n Int8");
    CdcWriter cdc = writerWithSink();
    write(
        cdc,
        IntStream.range(0, 20_000)
            .mapToObj(id -> upsert(1, "id", id, "n", id % 10 == 0 ? 300 : 1))
            .toArray(Change[]::new));
    Change[] bad =
        IntStream.range(0, 1000)
            .mapToObj(id -> upsert(2, "id", id, "n", 300))
            .toArray(Change[]::new);
    write(cdc, bad);

    assertThat(stopOn(cdc, bad[0])).hasMessageContaining("more than 1000 rows");
    assertThat(letters).hasSize(3000);
  }

  @Test
  void aRowPastTheSizeLimitIsBadInItsPlace() {
    createVersioned("s String");
    CdcWriter cdc = open(builder().memoryBudget(1 << 20).deadLetters(letters::addAll));
    String huge = "x".repeat(1 << 20);
    write(
        cdc,
        upsert(1, "id", 1, "s", "a"),
        upsert(2, "id", 2, "s", huge),
        upsert(3, "id", 3, null, 1),
        upsert(4, "id", 4));

    assertThat(finalRows("id, s")).containsExactly("1 a", "4 ");
    assertThat(letterVersions()).containsExactly(2L, 3L);
    assertThat(letters.get(0).change().row().get("s")).isEqualTo(huge);
    assertThat(cdc.stats().bufferedBytes()).isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        ", INDEX i toUInt64(s) TYPE minmax) ENGINE = MergeTree",
        ", PROJECTION p (SELECT id, sum(toUInt64(s)) GROUP BY id)) ENGINE = MergeTree",
        ") ENGINE = MergeTree TTL day + toUInt16(s) TO DISK 'default', day + toUInt16(s) + 1",
        ", note String TTL day + toUInt16(s)) ENGINE = MergeTree"
      })
  void whatFailsAsEachPartIsWrittenDoublesNoRow(String rest) {
    db.execute(
        "CREATE TABLE t (id UInt64, s String, day Date DEFAULT '2100-01-01'"
            + rest
            + " PARTITION BY id ORDER BY id"
            + WINDOW);

    write(
        writerWithSink(),
        upsert(1, "id", 1, "s", "1"),
        upsert(2, "id", 2, "s", "2"),
        upsert(3, "id", 3, "s", "x"),
        upsert(4, "id", 4, "s", ""));

    assertThat(rows("id", "t")).containsExactly("1", "2");
    assertThat(letterVersions()).containsExactly(3L, 4L);
  }

  @Test
  void aRowThatQuotesAnErrorIsJustABadRow() {
    createAppendOnly("s String, CONSTRAINT c CHECK length(s) < 5");

    write(
        writerWithSink(),
        upsert(1, "id", 1, "s", "while pushing to view"),
        upsert(2, "id", 2, "s", "ok"));

    assertThat(rows("id", "t")).containsExactly("2");
    assertThat(letterVersions()).containsExactly(1L);
  }

  @Test
  void aDefaultThatWouldFailDoesNotMatterIfTheSourceSendsTheColumn() {
    createAppendOnly("s String, n Int32 DEFAULT toInt32(s)");
    db.execute("CREATE MATERIALIZED VIEW v ENGINE = Null AS SELECT s FROM t");

    write(writer(), upsert(1, "id", 1, "s", "five", "n", 5));

    assertThat(rows("s, n", "t")).containsExactly("five 5");
  }

  @Test
  void aKeyIsNeverRounded() {
    createVersioned(
        "at DateTime64(3, 'UTC'), f Float32, other DateTime('UTC')", "ORDER BY (id, at, f)");
    String fine = "2026-01-01 10:00:00.1239";

    write(
        writerWithSink(),
        upsert(1, "id", 1, "at", "2026-01-01 10:00:00.123", "f", 0.1, "other", fine),
        upsert(2, "id", 1, "at", fine, "f", 0.1),
        upsert(3, "id", 1, "at", "2026-01-01 10:00:00.123", "f", "0.100000001"));

    assertThat(finalRows("at, f, other"))
        .containsExactly("2026-01-01 10:00:00.123 0.1 2026-01-01 10:00:00");
    assertThat(letterVersions()).containsExactly(2L, 3L);
    assertThat(letters.get(0).reason()).contains("could merge two rows");
  }

  @Test
  void aRefusedChangeKeepsItsOwnOldImage() {
    createVersioned("s String");
    CdcWriter cdc = open(builder().memoryBudget(1 << 16).deadLetters(letters::addAll));
    Map<String, Object> before = row("id", 1);

    cdc.table(t()).write(Change.update(1, before, row("id", 2, "s", "x".repeat(1 << 15))));
    before.put("id", 9);
    cdc.flush();

    assertThat(letters.get(0).change().before()).isEqualTo(Map.of("id", 1));
  }
}
