package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Version;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Patches, key moves and deletes that need the stored row. */
class ReadBackTest extends WriterTestBase {
  private void write(CdcWriter cdc, boolean oneBatch, Change... changes) {
    if (oneBatch) {
      write(cdc, changes);
    } else {
      List.of(changes).forEach(change -> write(cdc, change));
    }
  }

  private CdcWriter keyedById() {
    CdcWriter cdc = writerWithSink();
    cdc.table(t(), t -> t.key("id"));
    return cdc;
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPatchKeepsTheOtherColumnsAlsoOnReplay(boolean oneBatch) {
    createVersioned("n Nullable(Int32), body String, tags Map(String, Array(Decimal(5, 2)))");
    Change[] log = {
      upsert(1, "id", 1, "n", 0, "body", "BIG", "tags", row("k", List.of("1.5"))),
      Change.patch(2, row("id", "1", "n", 1)),
      Change.patch(3, row("id", 1L, "n", null))
    };
    write(writer(), oneBatch, log);
    assertThat(finalRows("id, n, body, tags")).containsExactly("1 \\N BIG {'k':[1.5]}");

    db.execute("OPTIMIZE TABLE t FINAL");
    write(writer(), oneBatch, log[0], log[1]);
    assertThat(finalRows("id, n, body, tags, _v")).containsExactly("1 \\N BIG {'k':[1.5]} 3");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPatchWithNoRowIsBadAndSoIsOneAfterABadRow(boolean oneBatch) {
    createVersioned("n Int8, s String, CONSTRAINT c CHECK s != 'poison'");
    write(
        writerWithSink(),
        oneBatch,
        Change.patch(1, row("id", 9, "n", 1)),
        upsert(2, "id", 1, "n", 1, "s", "good"),
        upsert(3, "id", 1, "n", 300, "s", "overflow"),
        Change.patch(4, row("id", 1, "s", "poison")),
        Change.patch(5, row("id", 1, "n", 5)),
        upsert(6, "id", 2, "s", "deleted"),
        Change.delete(7, row("id", 2)),
        Change.patch(8, row("id", 2, "n", 1)));

    assertThat(finalRows("id, n, s")).containsExactly("1 1 good");
    assertThat(letterVersions()).containsExactlyInAnyOrder(1L, 3L, 4L, 5L, 8L);
  }

  @Test
  void aBatchReadsBackOnce() {
    createVersioned("n Int32, s String");
    CdcWriter cdc = writer();
    write(
        cdc,
        IntStream.range(0, 5000)
            .mapToObj(id -> upsert(1, "id", id, "s", "s" + id))
            .toArray(Change[]::new));
    write(
        cdc,
        IntStream.range(0, 5000)
            .mapToObj(id -> Change.patch(2, row("id", id, "n", id)))
            .toArray(Change[]::new));

    assertThat(finalRows("countIf(n = id AND s = concat('s', toString(id)))"))
        .containsExactly("5000");
    assertThat(proxy.requests(purpose("read-back"))).hasSize(1);
  }

  @Test
  void largeStoredRowsAreReadBackWithinTheBudget() {
    createVersioned("n Int32, body String");
    db.execute(
        "INSERT INTO t SELECT number, 0, repeat(toString(number % 10), 100000), 1, 0 FROM numbers(40)");
    write(
        open(builder().memoryBudget(2 << 20)),
        IntStream.range(0, 40)
            .mapToObj(id -> Change.patch(2, row("id", id, "n", 1)))
            .toArray(Change[]::new));

    assertThat(finalRows("countIf(n = 1 AND body = repeat(toString(id % 10), 100000))"))
        .containsExactly("40");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ORDER BY id",
        "ORDER BY (id, g)",
        "PARTITION BY g ORDER BY id",
        "PARTITION BY g ORDER BY (id, intDiv(g, 2))"
      })
  void aMovedRowLeavesNothingBehindInAnyOrder(String keys) {
    createVersioned("g UInt8, s String", keys);
    for (boolean reversed : List.of(false, true)) {
      int id = reversed ? 10 : 20;
      List<Change> log =
          List.of(
              upsert(1, "id", id, "g", 3, "s", "a"),
              Change.update(2, row("id", id, "g", 3), row("id", id, "g", 2, "s", "b")),
              Change.update(3, row("id", id, "g", 2), row("id", id, "g", 1, "s", "c")),
              Change.update(4, row("id", id, "g", 1), row("id", id + 1, "g", 1, "s", "d")));
      CdcWriter cdc = writer();
      IntStream.range(0, 4).forEach(i -> write(cdc, log.get(reversed ? 3 - i : i)));
    }

    assertThat(finalRows("id, g, s")).containsExactly("11 1 d", "21 1 d");
  }

  @Test
  void aTombstoneInTheOldPartitionDoesNotEraseTheNewRow() {
    createVersioned("g UInt8", "PARTITION BY g ORDER BY id");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "g", 2));
    write(cdc, Change.update(5, row("id", 1, "g", 2), row("id", 1, "g", 1)));

    assertThat(finalRows("id, g")).containsExactly("1 1");
    assertThat(
            select(
                "SELECT id, g FROM t FINAL SETTINGS do_not_merge_across_partitions_select_final = 1"))
        .containsExactly("1 1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void whereTheTableSortsByMoreTheOldPositionIsFound(boolean oneBatch) {
    createVersioned(
        "at DateTime('UTC'), day Date MATERIALIZED toDate(at), s String",
        "PARTITION BY toYYYYMM(at) ORDER BY (day, id)");
    Change[] log = {
      upsert(1, "id", 1, "at", "2026-01-01 10:00:00", "s", "a"),
      upsert(2, "id", 1, "at", "2026-01-01 11:00:00", "s", "b"),
      upsert(3, "id", 1, "at", "2026-02-01 10:00:00", "s", "c"),
      Change.patch(4, row("id", 1, "at", "2025-03-01 10:00:00")),
      upsert(5, "id", 2, "at", "2026-01-01 10:00:00"),
      Change.delete(6, row("id", 2)),
      Change.delete(8, row("id", 3)),
      upsert(7, "id", 3, "at", "2026-01-01 10:00:00")
    };
    write(keyedById(), oneBatch, log);
    write(keyedById(), oneBatch, log[0], log[4]);

    assertThat(finalRows("id, day, s")).containsExactly("1 2025-03-01 c");
    assertThat(letters).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aKeyChangeInTwoEventsKeepsItsValuesAcrossAMerge(boolean vacateFirst) {
    createVersioned("n Int32, body String");
    CdcWriter cdc = writerWithSink();
    Change vacate = Change.vacate(Version.of(2), row("id", 1));
    Change patch = Change.patch(Version.of(2), row("id", 1), row("id", 2, "n", 1));
    write(cdc, upsert(1, "id", 1, "body", "BIG"), vacateFirst ? vacate : patch);
    db.execute("OPTIMIZE TABLE t FINAL");
    write(cdc, vacateFirst ? patch : vacate);
    write(cdc, vacate, patch);

    assertThat(finalRows("id, n, body")).containsExactly("2 1 BIG");
    assertThat(letters).isEmpty();
  }

  @Test
  void aKeyChangeOfAnUnknownRowIsNotFilledWithDefaults() {
    createVersioned("n Int32, body String");
    CdcWriter cdc = writerWithSink();
    write(cdc, Change.vacate(Version.of(2), row("id", 1)));
    write(cdc, Change.patch(Version.of(2), row("id", 1), row("id", 2, "n", 1)));

    assertThat(finalRows("id")).isEmpty();
    assertThat(letterVersions()).containsExactly(2L);
  }

  @Test
  void aTombstoneCarriesWhatATtlAndAConstraintReadAndNoMore() {
    createVersioned(
        "day Date, qty UInt8, secret String, CONSTRAINT c CHECK qty > 0",
        "ORDER BY id TTL day + INTERVAL 1 YEAR");
    CdcWriter cdc = writer();
    LocalDate future = LocalDate.of(2140, 1, 1);
    write(cdc, upsert(1, "id", 1, "day", future, "qty", 5, "secret", "x"));
    write(cdc, Change.delete(2, row("id", 1)), Change.delete(3, row("id", 404)));
    db.execute("OPTIMIZE TABLE t FINAL");

    assertThat(rows("id, day, qty, secret, _del", "t")).containsExactly("1 2140-01-01 5  1");
  }

  @Test
  void aRowMovesUnderATimeVersionToo() {
    db.execute(
        "CREATE TABLE t (id UInt64, g UInt8, at DateTime64(3), d UInt8) ENGINE = ReplacingMergeTree(at, d) ORDER BY (id, g)");
    CdcWriter cdc = keyedById();
    write(cdc, Change.upsert(row("id", 1, "g", 1, "at", Instant.ofEpochSecond(1))));
    write(cdc, Change.upsert(row("id", 1, "g", 2, "at", Instant.ofEpochSecond(2))));

    assertThat(finalRows("id, g")).containsExactly("1 2");
  }
}
