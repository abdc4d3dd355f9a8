package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.Reply;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Patches and moves among computed columns, other people's DDL and inserts that are cut short. */
class PatchEdgesTest extends WriterTestBase {
  private CdcWriter keyedById() {
    CdcWriter cdc = writerWithSink();
    cdc.table(t(), t -> t.key("id"));
    return cdc;
  }

  @Test
  void aColumnThatWasJustAddedAndFilledIsKept() {
    createVersioned("n Int8");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "n", 1));
    db.execute(
        "ALTER TABLE t ADD COLUMN extra String", "INSERT INTO t VALUES (1, 1, 1, 0, 'kept')");

    write(cdc, Change.patch(2, row("id", 1, "n", 2)));

    assertThat(finalRows("n, extra")).containsExactly("2 kept");
  }

  @Test
  void aBadNeighbourDoesNotCostAMovedRowItsValues() {
    createVersioned(
        "g UInt8, n Int8, at DateTime DEFAULT now(), CONSTRAINT c CHECK n >= 0",
        "ORDER BY (id, g)");
    CdcWriter cdc = keyedById();
    write(cdc, upsert(1, "id", 1, "g", 1, "n", 1), upsert(2, "id", 2, "g", 1, "n", 2));

    write(
        cdc,
        Change.patch(3, row("id", 1, "g", 2)),
        Change.patch(4, row("id", 2, "n", -1)),
        Change.update(5, row("id", 2), row("id", 3, "g", 1, "n", -1, "at", "2026-01-01")));

    assertThat(finalRows("id, g, n")).containsExactly("1 2 1", "2 1 2");
    assertThat(letterVersions()).containsExactly(4L, 5L);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ORDER BY (id, g)",
        "ORDER BY (id, intDiv(g, 10))",
        "PARTITION BY g ORDER BY id",
        "PARTITION BY g ORDER BY (id, g)"
      })
  void aMoveThatIsCutShortIsCompletedByItsReplay(String keys) {
    createVersioned("g UInt8, s String, at DateTime DEFAULT now()", keys);
    write(keyedById(), upsert(1, "id", 1, "g", 2, "s", "kept"));
    Change[] log = {Change.delete(2, row("id", 9, "g", 1)), Change.patch(3, row("id", 1, "g", 1))};
    for (int stored = 0; stored < 2; stored++) {
      for (int i = 0; i < stored; i++) {
        proxy.once(purpose("insert"), Fault.none());
      }
      proxy.once(purpose("insert"), Fault.beforeCommit(Reply.page(403)));
      stopOn(keyedById(), log);
      db.execute("OPTIMIZE TABLE t FINAL");
    }

    write(keyedById(), log);

    assertThat(finalRows("id, g, s")).containsExactly("1 1 kept");
    assertThat(letters).isEmpty();
  }

  @Test
  void aMoveOutlastsAnExchangeBetweenItsRowAndItsTombstone() {
    createVersioned("g UInt8, s String", "PARTITION BY g ORDER BY id");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "g", 2, "s", "kept"));
    db.execute("CREATE TABLE copy AS t", "INSERT INTO copy SELECT * FROM t");
    proxy.once(purpose("insert"), Fault.runAfter(() -> db.execute("EXCHANGE TABLES t AND copy")));

    write(cdc, Change.patch(3, row("id", 1, "g", 1)));

    assertThat(finalRows("id, g, s")).containsExactly("1 1 kept");
  }

  @Test
  void aKeyChangeOutlastsAnExchangeBeforeTheOldKeyIsUsedAgain() {
    createVersioned("s String");
    CdcWriter cdc = open(builder().batchRows(1));
    write(cdc, upsert(1, "id", 1, "s", "kept"));
    db.execute("CREATE TABLE copy AS t", "INSERT INTO copy SELECT * FROM t");
    proxy.once(purpose("insert"), Fault.runAfter(() -> db.execute("EXCHANGE TABLES t AND copy")));

    write(cdc, Change.patch(2, row("id", 1), row("id", 2)), upsert(3, "id", 1, "s", "new"));

    assertThat(finalRows("id, s")).containsExactly("1 new", "2 kept");
  }

  @Test
  void anUpdateMovesARowBetweenPartitionsUnderATimeVersion() {
    db.execute(
        "CREATE TABLE t (id UInt64, g UInt8, at DateTime64(3), del UInt8)"
            + " ENGINE = ReplacingMergeTree(at, del) PARTITION BY g ORDER BY id");
    CdcWriter cdc = writer();
    write(cdc, Change.upsert(row("id", 1, "g", 2, "at", "2026-01-01")));

    write(
        cdc,
        Change.of(
            Change.Operation.UPDATE,
            null,
            row("id", 1, "g", 2),
            row("id", 1, "g", 1, "at", "2026-01-02")));

    assertThat(finalRows("g, toDate(at)")).containsExactly("1 2026-01-02");
  }

  @Test
  void anEphemeralValueReachesTheColumnThatItFeeds() {
    createVersioned("raw String EPHEMERAL, loud String DEFAULT upper(raw), n Int8");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "raw", "old"));
    write(cdc, Change.patch(2, row("id", 1, "raw", "new")));
    write(cdc, Change.patch(3, row("id", 1, "n", 3)));

    assertThat(finalRows("loud, n")).containsExactly("NEW 3");
  }

  @Test
  void aComputedSortingColumnFollowsItsInput() {
    createVersioned("at DateTime('UTC'), day Date DEFAULT toDate(at)", "ORDER BY (id, day)");
    CdcWriter cdc = keyedById();
    write(cdc, upsert(1, "id", 1, "at", "2026-01-01"));
    write(cdc, Change.patch(2, row("id", 1, "at", "2026-01-02")));
    write(cdc, upsert(3, "id", 1, "at", "2026-01-02"));

    assertThat(finalRows("day, _v")).containsExactly("2026-01-02 3");
  }

  @Test
  void aDeleteCarriesWhatAnIndexReads() {
    createVersioned("s String, INDEX i toUInt64(s) TYPE minmax");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "s", "1"), upsert(2, "id", 2, "s", "2"));
    write(cdc, Change.delete(3, row("id", 1)));

    assertThat(finalRows("id")).containsExactly("2");
  }

  @Test
  void eachRejectedPatchOfOneRowCostsAFewRequests() {
    createVersioned("n Int8, CONSTRAINT c CHECK n >= 0");
    CdcWriter cdc = writerWithSink();
    write(cdc, upsert(0, "id", 1, "n", 1));

    write(
        cdc,
        IntStream.rangeClosed(1, 20)
            .mapToObj(n -> Change.patch(n, row("id", 1, "n", -n)))
            .toArray(Change[]::new));

    assertThat(finalRows("n")).containsExactly("1");
    assertThat(letters).hasSize(20);
    assertThat(proxy.requests(purpose("dry-run"))).hasSizeLessThan(20 * 6);
  }
}
