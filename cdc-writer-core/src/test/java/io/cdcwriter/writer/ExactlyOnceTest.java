package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.testkit.TestDatabase;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A change counts once in an append-only table and in a view, however its source replays. */
@Tag("lts")
class ExactlyOnceTest extends ExactlyOnceTestBase {

  @ParameterizedTest
  @CsvSource({"1000, 1000", "7, 1000", "1000, 7", "33, 20"})
  void aReplayIsSkippedWhereverTheBatchesEnd(int firstBatches, int secondBatches) {
    createEvents();
    write(open(builder().batchRows(firstBatches)), events(1, 100));
    CdcWriter second = open(builder().batchRows(secondBatches));
    write(second, events(51, 150));

    assertHoldsOnce(1, 150);
    assertThat(second.stats().tables().get(t()).superseded()).isEqualTo(50);
    assertThat(second.table(t()).findings()).isEmpty();
  }

  @Test
  void aReplayMayBeFlushedOnItsWay() {
    createEvents();
    write(writer(), events(1, 100));
    CdcWriter second = writer();
    write(second, events(51, 60));
    write(second, events(61, 110));
    write(writer(), events(1, 120));

    assertHoldsOnce(1, 120);
  }

  @Test
  void equalRowsWithOtherVersionsAreAllKept() {
    createEvents();
    write(writer(), changes(1, 10, version -> upsert(version, "id", 1, "n", 1)));
    write(writer(), changes(6, 15, version -> upsert(version, "id", 1, "n", 1)));

    assertThat(select("SELECT count() FROM t")).containsExactly("15");
    assertThat(totals()).isEqualTo("15 15");
  }

  @Test
  void equalRowsAtOneVersionAreKeptAsOftenAsOnePassHasThem() {
    createEvents();
    write(writer(), changes(1, 3, unused -> upsert(7, "id", 1, "n", 1)));
    write(open(builder().batchRows(2)), changes(1, 5, unused -> upsert(7, "id", 1, "n", 1)));
    write(open(builder().batchRows(3)), changes(1, 5, unused -> upsert(7, "id", 1, "n", 1)));

    assertThat(totals()).isEqualTo("5 5");
  }

  @Test
  void aViewOverAVersionedTableCountsEachOperationOnce() {
    createVersioned("n Int64");
    createTotals();
    Change[] log = {
      upsert(1, "id", 1, "n", 1),
      upsert(2, "id", 2, "n", 10),
      Change.patch(3, row("id", 1, "n", 100)),
      Change.delete(4, row("id", 2)),
      Change.update(5, row("id", 1), row("id", 3, "n", 1000)),
      upsert(6, "id", 4, "n", 10000)
    };
    write(writer(), Arrays.copyOf(log, 5));
    String before = totals();
    db.execute("OPTIMIZE TABLE t FINAL");
    write(writer(), Arrays.copyOf(log, 5));
    assertThat(totals()).isEqualTo(before);

    write(writer(), Arrays.copyOfRange(log, 2, 6));
    assertThat(before).isEqualTo("6 1221");
    assertThat(totals()).isEqualTo("7 11221");
    assertThat(finalRows("id, n")).containsExactly("3 1000", "4 10000");
  }

  @Test
  void aVersionThatIsAFieldOfTheRowServesToo() {
    db.execute(
        "CREATE TABLE t (id UInt64, n Int64, at DateTime64(3)) ENGINE = ReplacingMergeTree(at) ORDER BY id");
    createTotals();
    LongFunction<Change> change =
        i ->
            Change.upsert(
                row("id", i % 3, "n", i, "at", Instant.ofEpochMilli(1_700_000_000_000L + i)));
    write(writer(), changes(1, 6, change));
    write(writer(), changes(4, 10, change));

    assertThat(totals()).isEqualTo("10 55");
  }

  @Test
  void aVersionInTheRowHasOnePositionHoweverItIsSpelt() {
    String at = "2026-01-01T00:00:00.123Z";
    Map<String, List<Object>> spellings =
        Map.of(
            "UInt64", List.of(7L, 7, "7", BigDecimal.valueOf(7)),
            "DateTime64(3)", List.of(Instant.parse(at), at, OffsetDateTime.parse(at)));
    spellings.forEach(
        (type, values) -> {
          db.execute(
              "DROP TABLE IF EXISTS summing",
              "DROP TABLE IF EXISTS totals",
              "CREATE OR REPLACE TABLE t (id UInt64, n Int64, v %s) ENGINE = ReplacingMergeTree(v) ORDER BY id"
                  .formatted(type));
          createTotals();
          CdcWriter cdc = writer();
          values.forEach(value -> write(cdc, Change.upsert(row("id", 1, "n", 1, "v", value))));
        });

    assertThat(
            select(
                "SELECT first_position, count() FROM _cdc_writer_receipts WHERE notEmpty(hashes) GROUP BY 1 ORDER BY 1"))
        .containsExactly("7 4", "1767225600123000000 3");
  }

  @Test
  void aNullTableFeedsItsViewOnce() {
    db.execute("CREATE TABLE t (id UInt64, n Int64) ENGINE = Null");
    createTotals();
    write(writer(), events(1, 6));
    write(writer(), events(4, 10));

    assertThat(totals()).isEqualTo("10 55");
  }

  @Test
  void theOrderOfFieldsAndOfChangesDoesNotMatter() {
    createAppendOnly("tags Map(String, Int32), bytes String, at DateTime64(9)");
    Instant at = Instant.parse("2026-01-01T00:00:00.123456789Z");
    write(
        writer(),
        changes(
            1,
            4,
            i ->
                upsert(
                    i, "id", i, "tags", row("a", 1, "b", 2), "bytes", new byte[] {1}, "at", at)));
    write(
        writer(),
        changes(
            1,
            4,
            i ->
                upsert(
                    5 - i,
                    "at",
                    at,
                    "bytes",
                    new byte[] {1},
                    "tags",
                    row("b", 2, "a", 1),
                    "id",
                    5 - i)));

    assertThat(rows("id", "t")).containsExactly("1", "2", "3", "4");
  }

  @Test
  void aBadRowIsSetAsideAgainAndItsLetterCanBeReplayed() {
    createAppendOnly("n Int8");
    Change[] log = {
      upsert(1, "id", 1, "n", 1), upsert(2, "id", 2, "n", 200), upsert(3, "id", 3, "n", 3)
    };
    write(writerWithSink(), log);
    write(writerWithSink(), log);
    assertThat(letterVersions()).containsExactly(2L, 2L);

    db.execute("ALTER TABLE t MODIFY COLUMN n Int64");
    write(writer(), letters.get(0).change());
    write(writer(), log);
    assertThat(rows("id, n", "t")).containsExactly("1 1", "2 200", "3 3");
  }

  @Test
  void aSourceThatGoesBackWithinOneWriterSaysSo() {
    createEvents();
    CdcWriter cdc = writer();
    List.of(events(1, 10)).forEach(cdc.table(t())::write);
    cdc.table(t()).rewind();
    write(cdc, events(6, 20));

    assertHoldsOnce(1, 20);
  }

  @Test
  void changesWithoutAVersionAreRecognisedByTheirPositions() {
    createEvents();
    LongFunction<Change> interleaved =
        i -> Change.upsert(row("id", 1, "n", 1)).withPosition("partition " + i % 2, i / 2);
    write(writer(), changes(0, 9, interleaved));
    write(writer(), changes(2, 7, i -> interleaved.apply(2 * i)));
    write(writer(), changes(0, 7, i -> interleaved.apply(2 * i + 1)));

    assertThat(totals()).isEqualTo("16 16");
  }

  @Test
  void changesThatComeLateDoNotHideAReplay() {
    createEvents();
    Change[] log =
        LongStream.of(1, 2, 6, 3, 4, 5)
            .mapToObj(version -> events(version, version)[0])
            .toArray(Change[]::new);
    write(open(builder().batchRows(3)), Arrays.copyOf(log, 4));
    write(open(builder().batchRows(3)), log);

    assertHoldsOnce(1, 6);
  }

  @Test
  void twoSourcesWithOverlappingVersionsLoseNothing() {
    createEvents();
    LongFunction<Change> other =
        version -> upsert(version, "id", 100 + version, "n", 100 + version);
    write(writer(), events(1, 80));
    write(writer(), changes(1, 60, other));
    write(writer(), events(41, 100));
    write(writer(), changes(31, 100, other));

    assertHoldsOnce(1, 200);
  }

  @ParameterizedTest
  @CsvSource({"1000, false", "1, false", "1000, true"})
  void versionsThatStartAgainLoseNothingEvenWhereRowsAreEqualByChance(
      int batchRows, boolean named) {
    createEvents();
    IntFunction<Change[]> log =
        values ->
            changes(
                1,
                20,
                i ->
                    named
                        ? Change.upsert(row("id", 1, "n", i % values)).withPosition("p", i)
                        : upsert(i, "id", 1, "n", i % values));
    write(open(builder().batchRows(batchRows)), log.apply(2));
    CdcWriter second = writer();
    write(second, log.apply(4));

    assertThat(totals()).isEqualTo("40 40");
    assertThat(codes(second)).containsExactly(Finding.Code.REPLAY_MAY_REPEAT);
  }

  @Test
  void aCopyThatTakesTheTablesPlaceKnowsItsChanges() {
    createEvents();
    write(writer(), events(1, 10));
    db.execute(
        "CREATE TABLE copy AS t", "INSERT INTO copy SELECT * FROM t", "EXCHANGE TABLES t AND copy");
    write(writer(), events(6, 20));

    assertHoldsOnce(1, 20);
  }

  @Test
  void theHashesThatUsersHaveStoredStayTheSame() {
    createAppendOnly(
        "s String, x Float64, d Decimal(9, 2), at DateTime64(6), tags Array(String), none Nullable(Int8)");
    Change change =
        upsert(
            7,
            "id",
            1,
            "s",
            "żółć",
            "x",
            0.5,
            "d",
            new BigDecimal("1.25"),
            "at",
            Instant.ofEpochSecond(1),
            "tags",
            List.of("a"),
            "none",
            null);
    write(writer(), change, upsert(8, "id", 2L, "s", "more than eight bytes").withPosition("p", 3));

    assertThat(
            select(
                "SELECT stream, hashes FROM _cdc_writer_receipts WHERE notEmpty(hashes) ORDER BY first_position"))
        .containsExactly("-8463205059384753611 [7496495617895259676]", "0 [4269272341359825589]");
  }

  @Test
  void receiptsFollowTheirTableToAnotherName() {
    createAppendOnly("n Int64");
    write(writer(), events(1, 6));
    db.execute("RENAME TABLE t TO renamed");
    createAppendOnly("n Int64");
    CdcWriter cdc = writer();
    List.of(events(4, 10)).forEach(cdc.table(db.table("renamed"))::write);
    write(cdc, events(4, 10));

    assertThat(rows("id", "renamed")).isEqualTo(ids(1, 10));
    assertThat(rows("id", "t")).isEqualTo(ids(4, 10));
  }

  @Test
  void receiptsFollowTheirTableToAnotherDatabaseAndBack() {
    createAppendOnly("n Int64");
    write(writer(), events(1, 6));
    try (TestDatabase other = db.server().createDatabase()) {
      db.execute("RENAME TABLE t TO " + other.table("t"));
      CdcWriter cdc = writer();
      List.of(events(4, 10)).forEach(cdc.table(other.table("t"))::write);
      cdc.close();
      other.execute("RENAME TABLE t TO " + t());
      write(writer(), events(2, 12));
    }

    assertThat(rows("id", "t")).isEqualTo(ids(1, 12));
  }

  @Test
  void aTableInWhichADuplicateDoesNotMatterPaysNothing() {
    createVersioned("n Int64");
    write(writer(), events(1, 3));

    assertThat(proxy.requests()).noneMatch(purpose("receipts"));
    assertThat(db.rows("SHOW TABLES")).containsExactly("t");
  }

  @Test
  void aWriterThatMayNotCreateTheReceiptsIsToldOnceAndGoesOn() {
    createEvents();
    CdcWriter cdc = open(builder().allowDdl(false).batchRows(2));
    write(cdc, events(1, 10));

    assertHoldsOnce(1, 10);
    assertThat(cdc.table(t()).findings())
        .singleElement()
        .satisfies(
            finding ->
                assertThat(finding.evidence())
                    .contains("counted again", "CREATE TABLE IF NOT EXISTS"));
  }

  @Test
  void receiptsAreKeptForTheLastThreeDaysWithWrites() {
    createEvents();
    write(writer(), events(1, 2));
    for (int days : List.of(5, 9, 12, 20)) {
      db.execute(
          "INSERT INTO _cdc_writer_receipts SELECT * REPLACE (at - INTERVAL %s DAY AS at) FROM (SELECT * FROM _cdc_writer_receipts WHERE at > now() - 3600)"
              .formatted(days));
    }
    write(writer(), events(3, 4));

    String ages =
        "SELECT DISTINCT round(dateDiff('hour', at, now()) / 24) FROM _cdc_writer_receipts ORDER BY ALL";
    await("the older receipts to go", () -> select(ages).equals(List.of("0", "5", "9")));
  }
}
