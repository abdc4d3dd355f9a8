package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.Version;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The server's work for a read-back follows the batch, and the shortcuts leave the right rows. */
class ReadBackCostTest extends WriterTestBase {
  private static final int ROWS = 200_000;
  private static final int GRANULE = 1024;

  /** Each day has 500 rows, so that no granule lies within one day. */
  private void load(String order, int rows) {
    createVersioned(
        "day UInt16, s String", "ORDER BY " + order + " SETTINGS index_granularity = " + GRANULE);
    db.execute(
        "INSERT INTO t SELECT number, intDiv(number, 500), 'old', 1, 0 FROM numbers(" + rows + ")");
  }

  private CdcWriter keyedById() {
    CdcWriter cdc = writerWithSink();
    cdc.table(t(), t -> t.key("id"));
    return cdc;
  }

  private static Change[] changes(int from, int count, IntFunction<Change> change) {
    return IntStream.range(from, from + count).mapToObj(change).toArray(Change[]::new);
  }

  private static Change move(long version, int id, int from, int to) {
    return Change.update(
        version, row("id", id, "day", from, "s", "old"), row("id", id, "day", to, "s", "new"));
  }

  private long readBack(String measure) {
    db.execute("SYSTEM FLUSH LOGS");
    String sql =
        "SELECT sum(%s) FROM system.query_log WHERE type = 'QueryFinish'"
            + " AND log_comment = 'cdc-writer read-back' AND has(tables, currentDatabase() || '.t')";
    return Long.parseLong(select(sql.formatted(measure)).get(0));
  }

  @Test
  @Tag("lts")
  void updatesReadOnlyWhereTheirOldImagesPoint() {
    load("(day, id)", ROWS);
    CdcWriter cdc = keyedById();
    write(cdc, changes(5000, 1000, id -> move(2, id, id / 500, id / 500 + id % 2)));

    assertThat(finalRows("count(), countIf(s = 'new' AND day = intDiv(id, 500) + id % 2)"))
        .containsExactly(ROWS + " 1000");
    assertThat(readBack("read_rows")).isBetween(1000L, 8L * GRANULE);
  }

  @Test
  @Tag("lts")
  void newRowsReadNothingWithTheIndexThatTheGuardAdvises() {
    load("(day, id)", ROWS);
    CdcWriter cdc = keyedById();
    cdc.table(t()).findings().stream()
        .filter(finding -> finding.code() == Finding.Code.READ_BACK_SCANS)
        .flatMap(finding -> finding.fix().lines().filter(line -> line.startsWith("ALTER")))
        .forEach(sql -> db.execute(sql.replace(";", " SETTINGS mutations_sync = 1")));
    write(cdc, changes(ROWS, 1000, id -> upsert(2, "id", id, "day", 400, "s", "new")));

    assertThat(finalRows("count(), countIf(s = 'new')")).containsExactly((ROWS + 1000) + " 1000");
    assertThat(readBack("read_rows")).isBetween(1L, 4L * GRANULE);
  }

  @Test
  @Tag("lts")
  void scatteredPatchesReadAGranuleEach() {
    load("id", ROWS);
    write(writer(), changes(0, 20, i -> Change.patch(2, row("id", i * 9973, "s", "new"))));

    assertThat(finalRows("countIf(s = 'new' AND day = intDiv(id, 500))")).containsExactly("20");
    assertThat(readBack("read_rows")).isBetween(20L, 21L * GRANULE);
  }

  @Test
  void anOldImageCountsOnlyIfTheRowIsThere() {
    load("(day, id)", 4);
    CdcWriter cdc = keyedById();
    write(cdc, move(2, 0, 7, 8));
    // The row has left the place that the last change names.
    write(cdc, move(2, 1, 0, 5));
    write(cdc, move(3, 1, 0, 6));
    // It is in a place that only a later change names.
    write(cdc, move(2, 2, 7, 0), move(3, 2, 0, 9));
    // A move to day 2 was cut short before its tombstone, and its changes come again.
    db.execute("INSERT INTO t VALUES (3, 2, 'new', 3, 0)");
    write(cdc, move(2, 3, 0, 1));
    write(cdc, move(3, 3, 1, 2));

    assertThat(finalRows("id, day")).containsExactlyInAnyOrder("0 8", "1 6", "2 9", "3 2");
  }

  /**
   * Rows of one month replace each other without a tombstone, and lie side by side until a merge.
   */
  private CdcWriter partitionedByMonth() {
    createVersioned(
        "zone UInt8, at Date, n UInt8, s String", "PARTITION BY toYYYYMM(at) ORDER BY (zone, id)");
    db.execute("SYSTEM STOP MERGES t", "INSERT INTO t VALUES (1, 1, '2025-01-01', 0, 'old', 1, 0)");
    return keyedById();
  }

  private static Map<String, Object> place(int zone, int day) {
    return row("id", 1, "zone", zone, "at", LocalDate.of(2025, 1, day));
  }

  @Test
  void aLateUpdateIsNotMisledByAReplacedRowInItsOldPlace() {
    CdcWriter cdc = partitionedByMonth();
    write(cdc, Change.update(3, place(5, 1), place(1, 2)));
    write(cdc, Change.update(2, place(1, 1), place(5, 1)));

    assertThat(finalRows("id, zone, at")).containsExactly("1 1 2025-01-02");
  }

  @Test
  void aLatePatchIsNotMisledByAReplacedRowInItsOldPlace() {
    CdcWriter cdc = partitionedByMonth();
    write(cdc, Change.patch(3, place(1, 1), place(1, 2)));
    write(cdc, Change.patch(2, place(1, 1), row("id", 1, "s", "late")));

    assertThat(finalRows("at, s")).containsExactly("2025-01-02 late");
  }

  @Test
  void aDeleteRemovesEachLiveRowOfItsKey() {
    load("(day, id)", 1);
    // As a writer leaves it that may not read the table, or that was not told the key.
    db.execute("INSERT INTO t VALUES (0, 1, 'moved', 2, 0)");
    write(keyedById(), Change.delete(3, row("id", 0, "day", 1)));

    assertThat(finalRows("id, day")).isEmpty();
  }

  @Test
  void theReplayOfAMoveRemovesTheRowThatItLeftBehind() {
    load("(day, id)", 1);
    db.execute("INSERT INTO t VALUES (0, 1, 'new', 3, 0)");
    CdcWriter cdc = keyedById();
    write(cdc, upsert(2, "id", 0, "day", 1, "s", "new"));
    write(cdc, move(3, 0, 1, 1));

    assertThat(finalRows("id, day")).containsExactly("0 1");
  }

  @Test
  @Tag("lts")
  void ofWholeRowsOnlyThoseThatMoveOrLoseAreReadBack() {
    load("(id, day)", 500);
    db.execute("INSERT INTO t VALUES (2, 0, 'newer', 9, 0)");
    List<Change> log = new ArrayList<>();
    log.addAll(List.of(changes(0, 600, id -> upsert(2, "id", id, "day", id == 1 ? 5 : 0))));
    log.add(upsert(3, "id", "3", "day", 6));
    log.add(upsert(3, "id", 599, "day", 7));
    log.add(Change.patch(3, row("id", 4, "s", "patched")));
    write(keyedById(), log.toArray(Change[]::new));

    assertThat(select("SELECT id, day, s FROM t FINAL WHERE day != 0 OR s != '' ORDER BY id"))
        .containsExactly("1 5 ", "2 0 newer", "3 6 ", "4 0 patched", "599 7 ");
    assertThat(finalRows("count()")).containsExactly("600");
    // A few more are picked by chance.
    assertThat(readBack("result_rows")).isBetween(4L, 20L);
  }

  @Test
  void aFewPatchesDoNotSplitTheirBatch() {
    load("id", 1);
    List<Change> log = new ArrayList<>();
    log.addAll(List.of(changes(1, 10_000, id -> upsert(2, "id", id, "day", 7, "s", "whole"))));
    log.add(Change.patch(3, row("id", 0, "day", 8)));
    log.add(Change.patch(3, row("id", "1", "s", "patched")));
    log.add(Change.patch(Version.of(3), row("id", 2.0), row("id", 20_000, "s", "moved")));
    log.add(upsert(4, "id", 3, "day", 9, "s", "later"));
    write(open(builder().memoryBudget(8 << 20)), log.toArray(Change[]::new));

    assertThat(select("SELECT id, day, s FROM t FINAL WHERE s != 'whole' OR id = 2 ORDER BY id"))
        .containsExactly("0 8 old", "1 7 patched", "3 9 later", "20000 7 moved");
    assertThat(finalRows("count()")).containsExactly("10001");
    assertThat(proxy.requests(purpose("insert"))).hasSize(1);
  }
}
