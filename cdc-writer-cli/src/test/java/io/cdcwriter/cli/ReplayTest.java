package io.cdcwriter.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(ClickHouseExtension.class)
class ReplayTest {
  private final TestDatabase db;

  ReplayTest(TestDatabase db) {
    this.db = db;
  }

  static String capture(String name) throws IOException {
    Path file = Path.of("../cdc-writer-connect/src/test/resources/captures", name + ".jsonl.gz");
    try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  private Run replay(String events) {
    return Run.withInput(events, "replay", "-", "--database", db.name());
  }

  private List<String> rows() {
    return db.rows("SELECT id, v FROM t FINAL ORDER BY id");
  }

  @Test
  void aFileSavedOnWindowsGivesTheSourcesRowsHoweverOftenItIsApplied(@TempDir Path directory)
      throws IOException {
    Path file = directory.resolve("events.jsonl");
    Files.writeString(file, "\uFEFF" + capture("pg-resnapshot").replace("\n", "\r\n\r\n"));
    for (int i = 0; i < 2; i++) {
      Run run = Run.of("replay", file.toString(), "--database", db.name());
      assertThat(run.exitCode()).as(run.err()).isZero();
      assertThat(run.out()).contains("0 refused", db.table("t") + ": 4 rows");
      assertThat(rows())
          .containsExactly(
              "1\twhile down",
              "2\tstraddles 2nd snapshot",
              "3\tcommitted before snapshot",
              "5\tlater");
    }
  }

  @Test
  void rowsThatDoNotFitAreNamedByLineAndTheRestIsStored() throws IOException {
    Run run = replay(capture("pg-types"));
    assertThat(run.exitCode()).isEqualTo(1);
    assertThat(run.err()).containsPattern("line 7 was refused: .*c_date");
    // Rows 2 and 3 hold the years 1 and 9999.
    assertThat(String.join(" ", db.rows("SELECT id FROM samples FINAL ORDER BY id")))
        .isEqualTo(
            db.server().isAtLeast("26.9")
                ? "1 2 3 4 5 6 101 102 103 104 105 106"
                : "1 4 5 6 101 104 105 106");
  }

  @Test
  void aDamagedLineStopsTheReplayAndKeepsWhatCameBefore() throws IOException {
    List<String> lines = capture("pg-resnapshot").lines().toList();
    Run run = replay(String.join("\n", lines.get(0), lines.get(1).substring(0, 99), lines.get(2)));
    assertThat(run.exitCode()).isEqualTo(2);
    assertThat(run.err()).contains("Stopped at line 2", "malformed");
    assertThat(db.rows("SELECT id FROM t FINAL")).containsExactly("1");
  }

  @Test
  void aStoppedTableLetsOthersFinishAndNamesTheCommandThatEndsIt() throws IOException {
    String events =
        capture("pg-key-changed") + capture("mysql-drop-create").replace("\"src", "\"other");
    Run stopped = replay(events);
    assertThat(stopped.exitCode()).isEqualTo(2);
    assertThat(stopped.out()).contains("not written");
    assertThat(db.rows("SELECT id FROM sessions FINAL ORDER BY id")).containsExactly("2", "5");
    String command = stopped.err().replaceAll("(?s).*the command \"([^\"]+)\".*", "$1");
    assertThat(Run.of(command.split(" ", -1)).exitCode()).isZero();
    assertThat(replay(events).exitCode()).isZero();
    assertThat(db.rows("SELECT * EXCEPT (_version, _deleted) FROM stock FINAL ORDER BY ALL"))
        .containsExactly("a\t1\t11", "a\t2\t5", "b\t1\t21");
  }

  @Test
  void aFailoverNamesTheEpochThatLetsItPass() throws IOException {
    String events = capture("mysql-failover");
    Run stopped = replay(events);
    assertThat(stopped.exitCode()).isEqualTo(2);
    String epoch = stopped.err().replaceAll("(?s).* add (\\S+) to .*", "$1");
    Run run = Run.withInput(events, "replay", "-", "--database", db.name(), "--epoch", epoch);
    assertThat(run.exitCode()).as(run.err()).isZero();
    assertThat(rows()).containsExactly("1\tnew primary", "2\tprimary, read from replica", "3\told");
  }
}
