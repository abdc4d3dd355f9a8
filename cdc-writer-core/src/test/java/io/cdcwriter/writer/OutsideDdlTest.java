package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Offsets;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Other people's DDL: every later value is stored, or the table stops with the reason. */
class OutsideDdlTest extends WriterTestBase {
  enum When {
    BETWEEN_BATCHES,
    JUST_BEFORE_THE_INSERT,
    DURING_THE_INSERT,
    JUST_AFTER_THE_INSERT
  }

  private CdcWriter warmWriter(When when, String... ddl) {
    CdcWriter cdc = writerWithSink();
    write(cdc, upsert(1, "id", 1));
    Runnable run = () -> db.execute(ddl);
    switch (when) {
      case BETWEEN_BATCHES -> run.run();
      case JUST_BEFORE_THE_INSERT -> proxy.once(FaultProxy.inserts(), Fault.runBefore(run));
      case DURING_THE_INSERT -> proxy.once(FaultProxy.inserts(), Fault.runDuring(run));
      case JUST_AFTER_THE_INSERT -> proxy.once(FaultProxy.inserts(), Fault.runAfter(run));
    }
    return cdc;
  }

  @ParameterizedTest
  @EnumSource
  void aNullIsNotTurnedIntoTheDefaultOfANewColumn(When when) {
    createVersioned("n Int64");
    CdcWriter cdc = warmWriter(when, "ALTER TABLE t ADD COLUMN extra Nullable(Int32) DEFAULT 7");
    write(cdc, upsert(2, "id", 2, "extra", null));
    write(cdc, upsert(3, "id", 3, "extra", 3));

    assertThat(finalRows("id, extra")).containsExactly("1 7", "2 \\N", "3 3");
  }

  @ParameterizedTest
  @EnumSource
  void anAliasThatBecomesStoredGetsTheSourcesValue(When when) {
    createVersioned("n Int64 ALIAS id * 2");
    write(
        warmWriter(when, "ALTER TABLE t MODIFY COLUMN n Int64 DEFAULT id * 2"),
        upsert(2, "id", 2, "n", 23));

    assertThat(finalRows("id, n")).containsExactly("1 2", "2 23");
  }

  @ParameterizedTest
  @EnumSource
  void aRetypedColumnGetsTheValue(When when) {
    createVersioned("n Int64");
    write(warmWriter(when, "ALTER TABLE t MODIFY COLUMN n Int32"), upsert(2, "id", 2, "n", 23));

    assertThat(finalRows("id, n")).containsExactly("1 0", "2 23");
  }

  @ParameterizedTest
  @EnumSource
  void aValueThatANarrowedColumnCannotHoldIsNeverSettledAsStored(When when) {
    createVersioned("n Int64");
    CdcWriter cdc = warmWriter(when, "ALTER TABLE t MODIFY COLUMN n Int32");
    Change large = upsert(2, "id", 2, "n", 5_000_000_000L);
    if (when == When.BETWEEN_BATCHES || when == When.JUST_BEFORE_THE_INSERT) {
      write(cdc, large);
      assertThat(letterVersions()).containsExactly(2L);
      assertThat(finalRows("id")).containsExactly("1");
    } else {
      TableStoppedException stop = stopOn(cdc, large);
      assertThat(stop.inDoubt()).isTrue();
      assertThat(stop)
          .hasMessageContaining("the change at version 2 may be missing")
          .hasMessageContaining("column `n` Int32");
    }
  }

  @ParameterizedTest
  @EnumSource
  void aRenamedOrDroppedColumnStopsTheTableAndHoldsTheOffset(When when) {
    createVersioned("a String");
    CdcWriter cdc =
        warmWriter(
            when,
            when.name().startsWith("JUST")
                ? "ALTER TABLE t DROP COLUMN a"
                : "ALTER TABLE t RENAME COLUMN a TO b");
    Offsets<Integer> offsets = cdc.offsets();
    cdc.table(t()).write(upsert(2, "id", 2, "a", "x"));
    offsets.mark(2);

    assertThat(stopOn(cdc)).hasMessageContaining("the field `a`, which has no column");
    assertThat(offsets.safe()).isEmpty();
  }

  @Test
  void aRenameAfterAFlushLosesNothing() {
    createVersioned("a Nullable(String)");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "a", "x"));
    db.execute("ALTER TABLE t RENAME COLUMN a TO b");
    write(cdc, upsert(3, "id", 2, "b", "y"));

    assertThat(finalRows("id, b")).containsExactly("1 x", "2 y");
  }

  @ParameterizedTest
  @EnumSource
  void swappedNamesDoNotSwapValues(When when) {
    createVersioned("a String, b String");
    CdcWriter cdc =
        warmWriter(
            when,
            "ALTER TABLE t RENAME COLUMN a TO c",
            "ALTER TABLE t RENAME COLUMN b TO a",
            "ALTER TABLE t RENAME COLUMN c TO b");
    write(cdc, upsert(2, "id", 2, "a", "A", "b", "B"));

    assertThat(finalRows("id, a, b")).contains("2 A B");
  }

  @ParameterizedTest
  @EnumSource
  void aRenumberedEnumKeepsItsLabel(When when) {
    createVersioned("e Enum8('a' = 1, 'b' = 2)");
    db.execute(
        "CREATE TABLE next (id UInt64, e Enum8('b' = 1, 'a' = 2), _v UInt64, _del UInt8) ENGINE = ReplacingMergeTree(_v, _del) ORDER BY id");
    write(warmWriter(when, "EXCHANGE TABLES t AND next"), upsert(2, "id", 2, "e", "a"));

    assertThat(finalRows("id, e")).containsExactly("2 a");
  }

  @ParameterizedTest
  @EnumSource
  void anExchangeForAnUnsafeTableStops(When when) {
    createVersioned("n Int64");
    db.execute("CREATE TABLE next AS t ENGINE = ReplacingMergeTree ORDER BY id");

    assertThat(stopOn(warmWriter(when, "EXCHANGE TABLES t AND next"), upsert(2, "id", 2)))
        .hasMessageContaining("NO_VERSION_COLUMN");
  }

  @Test
  void aRewrittenPatchBuildsOnTheUndamagedRow() {
    createVersioned("a String, n Int64 ALIAS 0");
    CdcWriter cdc =
        warmWriter(When.JUST_AFTER_THE_INSERT, "ALTER TABLE t MODIFY COLUMN n Int64 DEFAULT 0");
    write(cdc, upsert(2, "id", 2, "a", "x", "n", 23), Change.patch(3, row("id", 2, "a", "y")));

    assertThat(finalRows("id, a, n")).contains("2 y 23");
  }

  @ParameterizedTest
  @EnumSource
  void aPatchOutlastsTheDropOfAColumnThatTheSourceNeverSends(When when) {
    createVersioned("a String, theirs Int32 DEFAULT 7, n Int64");
    write(
        warmWriter(when, "ALTER TABLE t DROP COLUMN theirs"),
        upsert(2, "id", 2, "a", "x", "n", 23),
        Change.patch(3, row("id", 2, "a", "y")));

    assertThat(finalRows("id, a, n")).contains("2 y 23");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a String, n Int32, next Int32", "n Int32, a String, next Int32"})
  void aKeptColumnThatTakesTheNameOfADroppedOneIsNotTakenForDropped(String columns) {
    createVersioned(columns);
    CdcWriter cdc =
        warmWriter(
            When.JUST_AFTER_THE_INSERT,
            "ALTER TABLE t DROP COLUMN n",
            "ALTER TABLE t RENAME COLUMN next TO n");

    assertThat(stopOn(cdc, Change.patch(2, row("id", 1, "a", "y"))).inDoubt()).isTrue();
  }

  @Test
  void aPatchThatCannotBeRewrittenIsInDoubt() {
    createVersioned("a String, n Int64");
    TableStoppedException stop =
        stopOn(
            warmWriter(When.DURING_THE_INSERT, "ALTER TABLE t RENAME COLUMN n TO m"),
            upsert(2, "id", 2, "a", "x", "n", 23),
            Change.patch(3, row("id", 2, "a", "y")));

    assertThat(stop.inDoubt()).isTrue();
    assertThat(stop).hasMessageContainingAll("from version 2 to 3", "the field `n`");
  }

  @Test
  void anAppendOnlyTableStopsInDoubtRatherThanDoubleRows() {
    createAppendOnly("n Int64 ALIAS id * 2");
    TableStoppedException stop =
        stopOn(
            warmWriter(When.DURING_THE_INSERT, "ALTER TABLE t MODIFY COLUMN n Int64 DEFAULT 0"),
            upsert(2, "id", 2, "n", 23),
            upsert(3, "id", 3));

    assertThat(stop.inDoubt()).isTrue();
    assertThat(stop).hasMessageContaining("the 2 changes from version 2 to 3");
    assertThat(rows("id", "t")).containsExactly("1", "2", "3");
  }

  @ParameterizedTest
  @EnumSource
  void ddlOnOtherColumnsCausesNoRewriteAndNoStop(When when) {
    createAppendOnly("n Int64, old String, other Int8");
    write(
        warmWriter(
            when,
            "ALTER TABLE t ADD COLUMN first Int8 FIRST, DROP COLUMN old, COMMENT COLUMN n 'x'",
            "ALTER TABLE t RENAME COLUMN other TO another"),
        upsert(2, "id", 2, "n", 5));

    assertThat(rows("id, n", "t")).containsExactly("1 0", "2 5");
  }

  @Test
  void aValueIsNotBlamedOnAColumnThatWasJustWidened() {
    createVersioned("n Int8");
    write(
        warmWriter(When.BETWEEN_BATCHES, "ALTER TABLE t MODIFY COLUMN n Int64"),
        upsert(2, "id", 2, "n", 300));

    assertThat(finalRows("id, n")).contains("2 300");
    assertThat(letters).isEmpty();
  }

  @Test
  void theFenceIsSharedRunsAboutOnceASecondAndRestsWhenIdle() {
    createVersioned("n Int8");
    db.execute("CREATE TABLE u AS t");
    CdcWriter cdc = open(builder().linger(Duration.ZERO));
    Offsets<Integer> offsets = cdc.offsets();
    cdc.table(t());
    cdc.table(db.table("u"));
    long start = System.nanoTime();
    for (int id = 1; id <= 40; id++) {
      cdc.table(db.table(id % 2 == 0 ? "t" : "u")).write(upsert(1, "id", id));
      offsets.mark(id);
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
    }
    await("the last offset", () -> offsets.safe().orElse(0) == 40);
    long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start);
    int fences = proxy.requests(purpose("fence")).size();
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1200));
    cdc.flush();

    assertThat((long) fences).isLessThanOrEqualTo(seconds + 3);
    assertThat(proxy.requests(purpose("fence"))).hasSize(fences);
  }
}
