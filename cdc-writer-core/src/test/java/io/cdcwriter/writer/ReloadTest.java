package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes whose rows were removed are stored again, although they have receipts. */
@Tag("lts")
class ReloadTest extends ExactlyOnceTestBase {

  @ParameterizedTest
  @ValueSource(
      strings = {
        "TRUNCATE TABLE t",
        "ALTER TABLE t DROP PARTITION 1",
        "DELETE FROM t WHERE id % 3 = 0"
      })
  void aReloadBringsBackWhatWasRemoved(String removal) {
    db.execute(
        "CREATE TABLE t (id UInt64, n Int64) ENGINE = MergeTree PARTITION BY id % 2 ORDER BY id"
            + WINDOW);
    write(writer(), events(1, 30));
    db.execute(removal);
    write(open(builder().batchRows(10)), events(1, 30));

    assertThat(rows("id", "t")).isEqualTo(ids(1, 30));
  }

  @Test
  void aReloadOfEqualRowsIntoAnEmptiedOrNewTableIsWhole() {
    createAppendOnly("n Int64");
    Change[] log = changes(1, 9, version -> upsert(version, "id", 1, "n", 1));
    write(writer(), log);
    db.execute("TRUNCATE TABLE t");
    write(open(builder().batchRows(3)), log);
    assertThat(select("SELECT count() FROM t")).containsExactly("9");

    db.execute("DROP TABLE t SYNC");
    createAppendOnly("n Int64");
    write(open(builder().batchRows(3)), log);
    assertThat(select("SELECT count() FROM t")).containsExactly("9");
  }

  @Test
  void aReloadOfSomeEqualRowsIsWhole() {
    createAppendOnly("n Int64");
    Change[] log = changes(1, 12, version -> upsert(version, "id", version % 2, "n", 1));
    write(writer(), log);
    db.execute("DELETE FROM t WHERE id = 1");
    write(open(builder().batchRows(4)), log);

    assertThat(select("SELECT id, count() FROM t GROUP BY id ORDER BY id"))
        .containsExactly("0 6", "1 6");
  }

  @Test
  void aReloadRefillsAnEmptiedView() {
    createVersioned("n Int64");
    createTotals();
    write(writer(), events(1, 10));
    db.execute("TRUNCATE TABLE totals");
    write(open(builder().batchRows(3)), events(1, 10));

    assertThat(totals()).isEqualTo("10 55");
  }

  @Test
  void rowsThatHaveExpiredAreNotCountedAgain() {
    db.execute(
        "CREATE TABLE t (id UInt64, n Int64, day Date) ENGINE = MergeTree ORDER BY id TTL day + INTERVAL 1 DAY"
            + WINDOW);
    createTotals();
    LongFunction<Change> old = i -> upsert(i, "id", i, "n", i, "day", "2020-01-01");
    write(writer(), changes(1, 6, old));
    db.execute("OPTIMIZE TABLE t FINAL");
    write(writer(), changes(4, 10, old));

    assertThat(totals()).isEqualTo("10 55");
  }

  @Test
  void norAreThoseThatTheServersClockHasLetExpire() {
    db.execute(
        "CREATE TABLE t (id UInt64, n Int64, at DateTime DEFAULT now()) ENGINE = MergeTree ORDER BY id TTL at + INTERVAL 1 SECOND"
            + WINDOW);
    createTotals();
    write(writer(), events(1, 4));
    await(
        "the rows to expire",
        () -> db.rows("OPTIMIZE TABLE t FINAL").isEmpty() && rows("id", "t").isEmpty());
    write(writer(), events(1, 4));

    assertThat(totals()).isEqualTo("4 10");
  }

  @Test
  void aColumnThatHasExpiredLeavesItsRowStored() {
    createAppendOnly("day Date, ip String TTL day + INTERVAL 1 DAY");
    Change[] log = changes(1, 2, i -> upsert(i, "id", i, "day", "2020-01-01", "ip", "x"));
    write(writer(), log);
    db.execute("OPTIMIZE TABLE t FINAL");
    write(writer(), log);

    assertThat(rows("id", "t")).containsExactly("1", "2");
  }

  @Test
  void rowsThatDifferOnlyInSparseColumnsListsOrMapsAreToldApart() {
    createAppendOnly("n Nullable(Int8), tags Array(String), m Map(String, Int8)");
    Change[] log = {
      upsert(1, "id", 1, "n", 1),
      upsert(2, "id", 1, "tags", List.of("a")),
      upsert(3, "id", 1, "m", Map.of("a", 1, "b", 2)),
      upsert(4, "id", 1, "n", 2, "tags", List.of("b")),
      upsert(5, "id", 1, "m", Map.of("a", 2, "b", 1)),
      upsert(6, "id", 1)
    };
    write(writer(), log);
    List<String> whole = rows("toString((n, tags, mapSort(m)))", "t");
    db.execute("DELETE FROM t WHERE ifNull(n, 0) = 1 OR has(tags, 'a') OR m['a'] = 1");
    CdcWriter second = writer();
    write(second, log);

    assertThat(rows("toString((n, tags, mapSort(m)))", "t")).hasSize(6).isEqualTo(whole);
    assertThat(codes(second)).containsExactly(Finding.Code.REPLAY_MAY_REPEAT);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"MODIFY COLUMN x Float64", "MODIFY COLUMN s Nullable(String)", "CLEAR COLUMN x"})
  void rowsThatDdlHasAlteredAreNotTakenForRemoved(String ddl) {
    createAppendOnly("n Int64, x Float32, s String");
    createTotals();
    LongFunction<Change> event =
        i -> i == 3 ? upsert(i, "id", i, "n", i, "s", "a") : upsert(i, "id", i, "n", i, "x", 0.1);
    db.execute("INSERT INTO t (id) VALUES (0)");
    write(open(builder().batchRows(3)), changes(1, 6, event));
    db.execute("ALTER TABLE t " + ddl);
    write(open(builder().batchRows(4)), changes(3, 10, event));

    assertThat(rows("id", "t")).isEqualTo(ids(0, 10));
    assertThat(totals()).isEqualTo("11 55");
  }

  @Test
  void rowsThatHaveReplacedAsManyOthersDoNotHideAReload() {
    createAppendOnly("n Int64");
    write(writer(), events(1, 4));
    db.execute("DELETE FROM t WHERE id > 2", "INSERT INTO t VALUES (5, 5), (6, 6)");
    write(writer(), events(1, 4));

    assertThat(rows("id", "t")).isEqualTo(ids(1, 6));
  }

  @Test
  void innerMapsAndSetsMayComeInAnotherOrder() {
    createAppendOnly("maps Array(Map(String, Int8)), sets Map(String, Array(String))");
    for (List<String> keys : List.of(List.of("a", "b"), List.of("b", "a"))) {
      List<?> maps = List.of(row(keys.get(0), 1, keys.get(1), 1));
      Map<?, ?> sets = Map.of("k", new LinkedHashSet<>(keys));
      write(writer(), upsert(1, "id", 1, "maps", maps), upsert(2, "id", 2, "sets", sets));
      // From now on the table's size proves nothing.
      db.execute("INSERT INTO t (id) SELECT max(id) + 1 FROM t");
    }

    assertThat(rows("id", "t")).isEqualTo(ids(1, 4));
  }

  @ParameterizedTest
  @CsvSource({"0, 1", "1, 1", "0, 10", "1, 10"})
  void aKeyThatIsLoadedAgainGetsItsLaterChangesToo(int dropped, int batchRows) {
    createVersioned("n Int64", "PARTITION BY intDiv(id, 10) ORDER BY id");
    createTotals();
    Change[] log = {
      upsert(1, "id", 1, "n", 1),
      Change.update(2, row("id", 1), row("id", 11, "n", 2)),
      upsert(3, "id", 20, "n", 3)
    };
    write(writer(), log);
    db.execute("ALTER TABLE t DROP PARTITION " + dropped);
    write(open(builder().batchRows(batchRows)), log);

    assertThat(finalRows("id, n")).containsExactly("11 2", "20 3");
  }

  @Test
  void theTombstoneOfAMoveDoesNotPassForItsRow() {
    createVersioned("m UInt8, n Int64", "PARTITION BY m ORDER BY (m, id)");
    createTotals();
    List<Change> log =
        List.of(upsert(1, "id", 1, "m", 1, "n", 1), upsert(2, "id", 1, "m", 2, "n", 2));
    for (int pass = 0; pass < 2; pass++) {
      db.execute("ALTER TABLE t DROP PARTITION 2");
      CdcWriter cdc = writer();
      log.forEach(cdc.table(t(), options -> options.key("id"))::write);
      cdc.flush();
    }

    assertThat(finalRows("id, m, n")).containsExactly("1 2 2");
  }

  @Test
  void whereRowsCannotBeSoughtATableThatHasShrunkTakesAll() {
    createAppendOnly("n Int64");
    proxy.always(
        FaultProxy.sqlContains("AS sought"),
        Fault.beforeCommit(Reply.error(497, "Not enough privileges")));
    write(writer(), events(1, 4));
    write(writer(), events(3, 5));
    assertThat(rows("id", "t")).isEqualTo(ids(1, 5));

    db.execute("TRUNCATE TABLE t", "INSERT INTO t VALUES (6, 6)");
    write(open(builder().batchRows(2)), events(1, 5));
    assertThat(rows("id", "t")).isEqualTo(ids(1, 6));
  }

  @Test
  void withoutItsReceiptsATableTakesAnyReload() {
    db.execute("CREATE TABLE t (id UInt64, n Int64) ENGINE = Null");
    createTotals();
    write(writer(), events(1, 4));
    db.execute(
        "ALTER TABLE _cdc_writer_receipts DELETE WHERE table_name = 't' SETTINGS mutations_sync = 1");
    write(writer(), events(1, 4));

    assertThat(totals()).isEqualTo("8 20");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void rowsThatDifferOnlyInAnInnerMapAreToldApart(boolean sendsBoth) {
    createAppendOnly("items Array(Map(String, String))");
    Change kept = upsert(1, "id", 1, "items", List.of(Map.of("k", "a", "l", "x")));
    Change removed = upsert(2, "id", 1, "items", List.of(Map.of("k", "b", "l", "x")));
    write(writer(), kept, removed);
    db.execute("DELETE FROM t WHERE items[1]['k'] = 'b'");

    write(writer(), sendsBoth ? new Change[] {kept, removed} : new Change[] {removed});

    assertThat(rows("items[1]['k']", "t")).containsExactly("a", "b");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Map(String, Int8)",
        "Map(LowCardinality(String), Nullable(Float32))",
        "Map(String, Variant(Int32, String))"
      })
  void mapsAreComparedInAnyOrderAtAnyDepth(String map) {
    assumeTrue(!map.contains("Variant") || db.server().isAtLeast("25.8"));
    createAppendOnly("p Tuple(kind String, tags Map(String, Array(%s)))".formatted(map));
    for (List<String> keys : List.of(List.of("a", "b"), List.of("b", "a"))) {
      List<?> inner = List.of(row(keys.get(0), 1, keys.get(1), 1));
      Map<?, ?> tags = row(keys.get(0), inner, keys.get(1), inner);
      write(
          writer(),
          changes(1, 2, i -> upsert(i, "id", 1, "p", row("kind", "k" + i, "tags", tags))));
      assertThat(rows("p.kind", "t")).containsExactly("k1", "k2");
      db.execute("DELETE FROM t WHERE p.kind = 'k2'");
    }
  }
}
