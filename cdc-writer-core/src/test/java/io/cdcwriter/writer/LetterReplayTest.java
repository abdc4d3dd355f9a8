package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.clickhouse.DeadLetterFile;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A change counts once, whether its source or its dead letter brings it, and however often. */
class LetterReplayTest extends ExactlyOnceTestBase {
  private DeadLetterFile file;
  private boolean inTable;

  @BeforeEach
  void create(@TempDir Path directory) {
    file = new DeadLetterFile(directory.resolve("letters.jsonl"));
    createAppendOnly("n Int64, CONSTRAINT small CHECK n < 100");
    createTotals();
  }

  @ParameterizedTest
  @CsvSource({"true, true", "false, false"})
  void copiesAndRepeatedReplaysCountOnceAndEqualChangesAllCount(boolean table, boolean positions) {
    inTable = table;
    Change[] log = log(positions, 1, 200, 200, 4);
    write(source(), log);
    write(source(), log);
    fix();

    replay(writer());
    assertHolds("1", "4", "200", "200");
    replay(writer());
    write(source(), log);
    assertHolds("1", "4", "200", "200");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void lettersThatTheSourceHasSinceStoredAreSkipped(boolean positions) {
    Change[] log = log(positions, 200, 2, 300);
    write(source(), log);
    write(source(), log);
    fix();
    write(source(), Arrays.copyOfRange(log, 1, 3));
    replay(writer());

    assertHolds("2", "200", "300");
  }

  @Test
  void equalRowsAtOneVersionCountAsOftenAsOneRunSentThem() {
    Change twin = upsert(7, "id", 1, "n", 200);
    write(source(), twin);
    CdcWriter live = source();
    write(live, twin);
    write(live, twin);
    fix();
    write(live, twin);

    replay(live);
    assertHolds("200", "200", "200");
    replay(live);
    assertHolds("200", "200", "200");
  }

  @Test
  void changesWithoutVersionOrPositionAreAllStoredButEachLetterOnce() {
    Change anonymous = Change.upsert(row("id", 1, "n", 200));
    write(source(), anonymous, anonymous);
    write(source(), anonymous);
    fix();
    replay(writer());
    replay(writer());

    assertHolds("200", "200", "200");
  }

  @Test
  void scatteredLettersDoNotPassForAllThatTheSourceSent() {
    Change[] log = log(false, 200, 2, 300, 4, 500);
    write(writerWithSink(), log);
    fix();
    write(writer(), letters.get(0).change(), letters.get(2).change());
    write(writer(), log);

    assertHolds("2", "4", "200", "300", "500");
  }

  @Test
  void lettersThatWereRefusedAgainStayTheSameChanges() {
    write(source(), log(true, 200));
    replay(source());
    fix();
    CdcWriter live = writer();
    live.table(t()).write(Change.upsert(row("id", 1, "n", 2)).withPosition("events-0", 2));
    replay(live);

    assertHolds("2", "200");
  }

  @Test
  void aReplayThatDiedDuringItsInsertIsNotRepeated() {
    write(source(), log(true, 200, 300));
    write(source(), log(true, 200, 300));
    fix();
    replay(writer());
    db.execute(
        "ALTER TABLE _cdc_writer_receipts DELETE WHERE state = 'STORED' SETTINGS mutations_sync = 2");
    replay(writer());

    assertHolds("200", "300");
  }

  @Test
  void equalRowsStayDistinctWhereOneIsReplayedBeforeTheSourceSendsTheOther() {
    Change twin = upsert(7, "id", 1, "n", 200);
    CdcWriter live = source();
    write(live, twin);
    fix();
    replay(writer());
    write(live, twin);

    assertHolds("200", "200");
  }

  private static Change[] log(boolean positions, long... values) {
    return changes(
        1,
        values.length,
        i -> {
          Change change = upsert(positions ? 7 : i, "id", 1, "n", values[(int) i - 1]);
          return positions ? change.withPosition("events-0", i) : change;
        });
  }

  private CdcWriter source() {
    ClickHouseCdc.Builder builder = builder();
    return open(inTable ? builder.deadLetterTable(db.table("letters")) : builder.deadLetters(file));
  }

  private void fix() {
    db.execute("ALTER TABLE t DROP CONSTRAINT small");
  }

  private void replay(CdcWriter cdc) {
    Consumer<DeadLetter> write = letter -> cdc.table(letter.table()).write(letter.change());
    if (inTable) {
      builder().readDeadLetterTable(db.table("letters"), write);
    } else {
      file.read(write);
    }
    cdc.flush();
  }

  private void assertHolds(String... values) {
    assertThat(select("SELECT n FROM t ORDER BY n")).isEqualTo(List.of(values));
    assertThat(totals())
        .isEqualTo(values.length + " " + Arrays.stream(values).mapToLong(Long::parseLong).sum());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theLetterOfAConvertedChangeAndItsSourceCountOnce(boolean letterFirst) {
    Change[] log =
        Arrays.stream(log(true, 1, 200, 3))
            .map(change -> change.withOriginal(upsert(1, "old_name", change.row().get("n"))))
            .toArray(Change[]::new);
    write(source(), log);
    fix();

    if (letterFirst) {
      replay(writer());
    }
    write(source(), log);
    replay(writer());

    assertHolds("1", "3", "200");
  }
}
