package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.Finding.Code;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.testkit.Fault;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The server casts what it derives to the type of its column, and reports no loss. */
@Tag("lts")
class ImplicitCastsTest extends WriterTestBase {
  private static final long BIG = 5_000_000_000L;

  private void createView(String columns, String select) {
    db.execute(
        "CREATE TABLE o (id UInt64, " + columns + ") ENGINE = MergeTree ORDER BY id" + WINDOW,
        "CREATE MATERIALIZED VIEW v TO o AS SELECT " + select);
  }

  private static SourceSchema declaring(String type) {
    return new SourceSchema(
        List.of(new Field("id", "UInt64"), new Field("n", type)), List.of("id"));
  }

  private static Change wide(long id, long n) {
    return upsert(id, "id", id, "n", n).withSchema(declaring("Int64"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          n Int64 | n | FROM t
          n Int32 | n | FROM t
          n Int32 | sum(n) | FROM t GROUP BY id
          n Int64, m Int64 ALIAS n | m | FROM t
          """)
  void aRowThatWouldWrapInAViewsTargetIsInNeitherTable(String columns, String item, String rest) {
    createVersioned(columns);
    createView("x Int32", "id, " + item + " AS x " + rest);

    write(writerWithSink(), wide(1, 7), wide(2, BIG), wide(3, -7));

    assertThat(finalRows("id, n")).containsExactly("1 7", "3 -7");
    assertThat(rows("id, x", "o")).containsExactly("1 7", "3 -7");
    assertThat(letterVersions()).containsExactly(2L);
    assertThat(letters.get(0).reason()).contains("`x` of " + db.table("o")).doesNotContain("5000");
  }

  @ParameterizedTest
  @ValueSource(strings = {"MATERIALIZED", "DEFAULT", "ALIAS"})
  void aRowThatWouldWrapInAComputedColumnIsBad(String kind) {
    createVersioned("n Int32, twice Int32 " + kind + " n * 2");

    write(writerWithSink(), wide(1, 7), wide(2, 2_000_000_000), wide(3, BIG));

    assertThat(finalRows("n, twice")).containsExactly("7 14");
    assertThat(letterVersions()).containsExactly(2L, 3L);
    assertThat(letters.get(0).reason()).contains("`twice`", "Int32", "Int64");
  }

  @Test
  void aCascadeIsFollowedToItsComputedColumns() {
    createAppendOnly("n Int64");
    createView("n Int64", "id, n FROM t");
    db.execute(
        "CREATE TABLE p (n Int64, m Int32 MATERIALIZED n) ENGINE = MergeTree ORDER BY n" + WINDOW,
        "CREATE MATERIALIZED VIEW w TO p AS SELECT n FROM o");

    assertThat(stopOn(writer(), wide(1, 7), wide(2, BIG))).hasMessageContaining("`m`");

    assertThat(rows("n", "t")).containsExactly("7");
    assertThat(rows("m", "p")).containsExactly("7");
  }

  @Test
  void aColumnThatWasWidenedAheadOfNeedIsCheckedFromThenOn() {
    CdcWriter cdc = writerWithSink();
    cdc.table(t(), t -> t.createIfMissing(declaring("Int32")));
    createView("n Int32", "id, n FROM t");

    write(cdc, wide(1, 7));
    write(cdc, wide(2, BIG));
    db.execute("ALTER TABLE o MODIFY COLUMN n Int64");
    write(cdc, wide(3, 8));
    write(cdc, wide(4, BIG));

    assertThat(rows("id, n", "o")).containsExactly("1 7", "3 8", "4 " + BIG);
    assertThat(letterVersions()).containsExactly(2L);
    Finding stale = cdc.schemaGuard().inspect(t()).get(0);
    assertThat(stale.code()).isEqualTo(Code.UNSAFE_VIEW_TARGET);
    db.execute(stale.fix());
    assertThat(rows("max(n)", "v")).containsExactly("" + BIG);
    assertThat(cdc.schemaGuard().inspect(t())).isEmpty();
  }

  @Test
  void aWideningThatWouldBreakAViewIsNotMade() {
    CdcWriter cdc = writerWithSink();
    cdc.table(t(), t -> t.createIfMissing(declaring("Int32")));
    createView("s AggregateFunction(sum, Int32)", "id, sumState(n) AS s FROM t GROUP BY id");

    write(cdc, wide(1, 7));
    write(cdc, wide(2, BIG), wide(3, 8));

    assertThat(finalRows("n, toTypeName(n)")).containsExactly("7 Int32", "8 Int32");
    assertThat(select("SELECT sumMerge(s) FROM o")).containsExactly("15");
    assertThat(letterVersions()).containsExactly(2L);
    assertThat(letters.get(0).reason()).contains("widening it to Int64 would fail");
  }

  @Test
  void aWideningThatWouldMoveStoredRowsIsNotMade() {
    createVersioned("n Int32, h UInt64 MATERIALIZED cityHash64(n)", "ORDER BY (h, id)");
    CdcWriter cdc = writerWithSink();

    write(cdc, wide(1, -7));
    write(cdc, wide(2, BIG), upsert(3, "id", 1, "n", -7));

    assertThat(finalRows("id, n, _v")).containsExactly("1 -7 3");
    assertThat(letterVersions()).containsExactly(2L);
  }

  @Test
  void conversionsThatTheAuthorMeansAreMade() {
    createVersioned(
        "n Int64, price Decimal(9, 2), at DateTime('UTC'), half Int64 MATERIALIZED n / 2,"
            + " tax Decimal(9, 2) MATERIALIZED price * 0.19, h UInt8 MATERIALIZED cityHash64(n)");
    createView(
        "cut Int32, day Date, c UInt32, mean Float32, seen DateTime",
        "id, toInt32(any(n)) AS cut, any(at) AS day, count() AS c, avg(price) AS mean, now64() AS seen"
            + " FROM t GROUP BY id");

    write(writer(), upsert(1, "id", 1, "n", BIG + 1, "price", "9.99", "at", "2020-01-01 10:00:00"));

    assertThat(finalRows("half, tax")).containsExactly("2500000000 1.89");
    assertThat(rows("cut, day, c, mean", "o")).containsExactly("705032705 2020-01-01 1 9.99");
  }

  @Test
  void rowsThatWrapOnlyTogetherAreSentApart() {
    createAppendOnly("n Int64");
    createView("total Int8", "0 AS id, sum(n) AS total FROM t");

    write(writer(), wide(1, 100), wide(2, 100));

    assertThat(rows("total", "o")).containsExactly("100", "100");
  }

  @Test
  void aDeleteIsNotRefusedForWhatItsTombstoneComputes() {
    createVersioned("n UInt32, before UInt32 MATERIALIZED n - 1");
    db.execute("INSERT INTO t (id, n, _v) VALUES (1, 0, 1)");

    write(writer(), Change.delete(2, row("id", 1)), Change.delete(3, row("id", 2)));

    assertThat(finalRows("id")).isEmpty();
  }

  @Test
  void columnsWithMembersAndLambdasAreChecked() {
    createVersioned(
        "p Tuple(a Int64), g Array(Int64), x Array(Int8) MATERIALIZED arrayMap(e -> e + 1, g),"
            + " a Int8 MATERIALIZED p.1");
    createView("n Int16", "id, g AS n FROM t ARRAY JOIN g");

    write(
        writerWithSink(),
        upsert(1, "id", 1, "p", List.of(1), "g", List.of(1)),
        upsert(2, "id", 2, "p", List.of(300), "g", List.of(1)),
        upsert(3, "id", 3, "p", List.of(1), "g", List.of(127)));

    assertThat(finalRows("id, a, x")).containsExactly("1 1 [2]");
    assertThat(letterVersions()).containsExactly(2L, 3L);
  }

  @Test
  void aPatchThatWouldWrapIsBad() {
    createVersioned("n Int64, s String, m Int32 MATERIALIZED n");
    CdcWriter cdc = writerWithSink();

    write(cdc, upsert(1, "id", 1, "n", 7, "s", "a"));
    write(cdc, Change.patch(2, row("id", 1, "n", BIG)));

    assertThat(finalRows("n, s, m")).containsExactly("7 a 7");
    assertThat(letterVersions()).containsExactly(2L);
  }

  @Test
  void castsThatCannotLoseCostNoDryRun() {
    createVersioned(
        "n Int32, s String, at DateTime, twice Int64 MATERIALIZED n * 2, day Date MATERIALIZED at,"
            + " size UInt32 MATERIALIZED length(s), big Bool MATERIALIZED n > 9, sent Int8 DEFAULT n");

    write(writer(), upsert(1, "id", 1, "n", 300, "sent", 1));

    assertThat(finalRows("twice, sent")).containsExactly("600 1");
    assertThat(proxy.requests(purpose("dry-run"))).isEmpty();
  }

  @Test
  void aRepairThatWouldWrapWritesNothing() {
    createVersioned("n Int64, m Int32 MATERIALIZED n");
    db.execute("INSERT INTO t (id, n, _v) VALUES (1, 7, 1)");
    SourceRows source = SourceRows.of(List.of(row("id", 1, "n", BIG)));

    assertThatThrownBy(() -> writer().audit(t()).repair(source, Repair.preview().apply()))
        .hasMessageContaining("`m`");

    assertThat(finalRows("n, m")).containsExactly("7 7");
  }

  @Test
  void whatIsComputedMayBeRounded() {
    createVersioned(
        "x Float64, n Int64, at DateTime64(3, 'UTC'), s String, total Decimal(18, 2) MATERIALIZED x * 3,"
            + " f Float32 MATERIALIZED n, sec DateTime('UTC') MATERIALIZED at, d Decimal(9, 1) MATERIALIZED s, g Float32 MATERIALIZED s,"
            + " parsed DateTime64(1, 'UTC') MATERIALIZED toString(at)");
    createView("last DateTime('UTC')", "id, max(at) AS last FROM t GROUP BY id");

    write(
        writer(),
        upsert(
            1,
            "id",
            1,
            "x",
            1.111,
            "n",
            16_777_217,
            "at",
            "2020-01-01 10:00:00.123",
            "s",
            "1.123456789"));

    assertThat(finalRows("total, f, sec, d"))
        .containsExactly("3.33 16777216 2020-01-01 10:00:00 1.1");
    assertThat(rows("last", "o")).containsExactly("2020-01-01 10:00:00");
  }

  @Test
  void whatAViewCopiesIsNotRounded() {
    createVersioned("x Float64");
    createView("y Decimal(9, 1)", "id, t.x AS y FROM t");

    write(writerWithSink(), upsert(1, "id", 1, "x", 1.5), upsert(2, "id", 2, "x", 1.55));

    assertThat(rows("y", "o")).containsExactly("1.5");
    assertThat(letterVersions()).containsExactly(2L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aViewThatIsCreatedDuringAnInsertStopsTheTableOnlyIfAValueWraps(boolean fits) {
    createVersioned("n Int64");
    db.execute("CREATE TABLE o (id UInt64, n Int32) ENGINE = MergeTree ORDER BY id" + WINDOW);
    CdcWriter cdc = writerWithSink();
    write(cdc, wide(1, BIG));
    proxy.once(
        purpose("insert"),
        Fault.runBefore(
            () -> db.execute("CREATE MATERIALIZED VIEW v TO o AS SELECT id, n FROM t")));

    if (fits) {
      write(cdc, wide(2, 7));
      write(cdc, wide(3, BIG));
      assertThat(rows("id, n", "o")).containsExactly("2 7");
    } else {
      TableStoppedException stop = stopOn(cdc, wide(2, 7), wide(3, BIG));
      assertThat(stop.inDoubt()).isTrue();
      assertThat(stop).hasMessageContaining("`n` of " + db.table("o"));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1   | SELECT id, sum(n) GROUP BY id
          1   | SELECT n, count() GROUP BY n
          1 2 | SELECT id, sum(toInt64(n)) GROUP BY id
          """)
  void aRowThatNeedsAWideningWhichAProjectionBlocksIsBad(String stored, String projection) {
    createAppendOnly("n Int32, PROJECTION p (" + projection + ")");

    write(writerWithSink(), wide(1, 7), wide(2, BIG));

    assertThat(rows("id", "t")).containsExactly(stored.split(" "));
    assertThat(letters)
        .hasSize(stored.equals("1") ? 1 : 0)
        .allMatch(letter -> letter.reason().contains("projection"));
  }
}
