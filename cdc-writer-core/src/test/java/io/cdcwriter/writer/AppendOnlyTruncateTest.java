package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.TableWriter;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("lts")
class AppendOnlyTruncateTest extends WriterTestBase {
  private static final SourceSchema SCHEMA =
      new SourceSchema(List.of(new SourceSchema.Field("id", "Int32")), List.of());

  /** Equal rows share a version, before the truncate and after it. */
  private static final List<Change> STREAM =
      List.of(
          upsert(1, "id", 1).withPosition("p", 1),
          upsert(1, "id", 1).withPosition("p", 2),
          Change.truncate(5),
          upsert(6, "id", 1).withPosition("p", 4),
          upsert(6, "id", 1).withPosition("p", 5));

  private void run(List<Change> changes) {
    try (CdcWriter cdc = builder().build()) {
      TableWriter table = cdc.table(t(), t -> t.createAppendOnlyIfMissing(SCHEMA));
      changes.forEach(table::write);
    }
  }

  @Test
  void replaysFromAnyChangeLeaveTheRowsAfterTheTruncate() {
    run(STREAM.subList(0, 2));
    assertThat(rows("*", "t")).containsExactly("1 1", "1 1");
    run(STREAM.subList(0, 3));
    run(STREAM.subList(0, 4));
    for (int from = 0; from < STREAM.size(); from++) {
      run(STREAM.subList(from, STREAM.size()));
      assertThat(rows("*", "t")).containsExactly("1 6", "1 6");
    }
  }

  @Test
  void aLatePartitionBringsNoOlderRowBackAndLosesNoLaterOne() {
    CdcWriter slow = writer();
    TableWriter late = slow.table(t(), t -> t.createAppendOnlyIfMissing(SCHEMA));
    late.write(upsert(7, "id", 7).withPosition("early", 1));
    slow.flush();
    run(STREAM);
    late.write(upsert(2, "id", 2).withPosition("late", 1));
    slow.flush();
    run(List.of(upsert(3, "id", 3).withPosition("later", 1)));

    assertThat(rows("*", "t")).containsExactly("1 6", "1 6", "7 7");
  }

  @Test
  void aTableThatWasEmptiedByHandIsLoadedAgain() {
    run(STREAM);
    db.execute("TRUNCATE TABLE t");
    run(STREAM.subList(0, 2));

    assertThat(rows("*", "t")).containsExactly("1 1", "1 1");
  }

  @Test
  void rowsWithoutVersionsStopItUntilThePrintedStatementsHaveRun() {
    createAppendOnly("n Int8");
    CdcWriter cdc = writer();
    String reason = stopOn(cdc, upsert(1, "id", 1), Change.truncate(5)).getMessage();
    assertThat(rows("id", "t")).containsExactly("1");
    for (String sql : reason.replaceAll("(?s).*resume: |\\. Later.*", "").split("; ", -1)) {
      db.execute(sql);
    }
    cdc.table(t()).resume();
    write(cdc, upsert(2, "id", 2), upsert(6, "id", 6), Change.upsert(row("id", 7)));

    assertThat(stopOn(cdc, Change.truncate(9))).hasMessageContaining("rows without a version");
    assertThat(rows("id", "t")).containsExactly("6", "7");
  }

  @Test
  void aViewsTargetThatKeepsItsRowsIsNamed() {
    run(STREAM.subList(0, 1));
    db.execute(
        "CREATE TABLE o (id Int32) ENGINE = MergeTree ORDER BY id" + WINDOW,
        "CREATE MATERIALIZED VIEW v TO o AS SELECT id FROM t");
    CdcWriter cdc = writer();
    write(cdc, upsert(2, "id", 2));
    assertThat(cdc.table(t()).findings()).isEmpty();

    write(cdc, Change.truncate(5));

    assertThat(rows("id", "o")).containsExactly("2");
    assertThat(cdc.table(t()).findings())
        .singleElement()
        .asString()
        .contains("UNSAFE_VIEW_TARGET " + db.table("o"), "truncate");
  }
}
