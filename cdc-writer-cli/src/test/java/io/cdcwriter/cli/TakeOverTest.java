package io.cdcwriter.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the command that inspect prints, as a shell reads it. */
@ExtendWith(ClickHouseExtension.class)
class TakeOverTest {
  private static final long HIGH = 1_790_000_000_000_000_000L;

  private final TestDatabase db;

  TakeOverTest(TestDatabase db) {
    this.db = db;
  }

  private Run runPrintedCommand() throws IOException {
    String findings = Run.of("inspect", db.name()).out();
    assertThat(findings).doesNotContain("NO_DEDUPLICATION");
    List<String> commands =
        findings.lines().filter(line -> line.contains("cdc-writer.jar")).toList();
    assertThat(commands).hasSize(1);
    Process shell = new ProcessBuilder("sh", "-c", "printf '%s\\0' " + commands.get(0)).start();
    List<String> words =
        List.of(new String(shell.getInputStream().readAllBytes(), UTF_8).split("\0"));
    return Run.of(words.subList(3, words.size()).toArray(String[]::new));
  }

  private CdcWriter writer() {
    return ClickHouseCdc.builder().url(db.url()).credentials(db.user(), db.password()).build();
  }

  private List<String> rows() {
    return db.rows("SELECT id, v FROM t FINAL ORDER BY id");
  }

  /** Key 1 is updated, 2 is as it came, 7 is deleted, 8 is deleted and back, and 9 stays. */
  private void fill(String marker, int live, int deleted, String version, boolean cancels) {
    String insert = "INSERT INTO t (id, v, %s, %s) VALUES ".formatted(marker, version);
    long next = cancels ? HIGH : HIGH + 1;
    db.execute(
        "SYSTEM STOP MERGES t",
        insert
            + "(1, 'stale', %1$s, %2$s), (2, 'b', %1$s, %2$s), (7, 'gone', %1$s, %2$s), (8, 'gone', %1$s, %2$s), (9, 'kept', %1$s, %2$s)"
                .formatted(live, HIGH),
        insert
            + "(1, 'stale', %1$s, %2$s), (7, 'gone', %1$s, %2$s), (8, 'gone', %1$s, %2$s), (6, 'never', %1$s, %2$s)"
                .formatted(deleted, next),
        insert + "(1, 'a', %1$s, %2$s), (8, 'back', %1$s, %2$s)".formatted(live, HIGH + 2));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          _version UInt64       | is_deleted UInt8         | 0 | 1  | ReplacingMergeTree(_version, is_deleted) PRIMARY KEY id ORDER BY id
          _version UInt64       | _sign Int8               | 1 | -1 | ReplacingMergeTree(_version) PRIMARY KEY id ORDER BY id
          _peerdb_version Int64 | _peerdb_is_deleted Int8  | 0 | 1  | ReplacingMergeTree(_peerdb_version) PRIMARY KEY id ORDER BY id
          _version UInt64       | sign Int8                | 1 | -1 | CollapsingMergeTree(sign) PARTITION BY id % 2 ORDER BY id
          ver UInt64            | sign Int8                | 1 | -1 | VersionedCollapsingMergeTree(sign, ver) ORDER BY id
          ver UInt64            | sign Int8                | 1 | -1 | VersionedCollapsingMergeTree(sign, ver) ORDER BY (id, ver)
          """)
  void keepsTheRowsAndLetsSmallVersionsWin(
      String version, String marker, int live, int deleted, String engine) throws IOException {
    String markerName = marker.substring(0, marker.indexOf(' '));
    db.execute(
        "CREATE TABLE t (id Int32, v Nullable(String), _peerdb_synced_at DateTime64(9) DEFAULT now64(), %s, %s) ENGINE = %s"
            .formatted(marker, version, engine));
    fill(
        markerName,
        live,
        deleted,
        version.substring(0, version.indexOf(' ')),
        engine.contains("Collapsing"));
    String oldQuery =
        "SELECT id, v, _peerdb_synced_at FROM t FINAL WHERE %s = %s ORDER BY id"
            .formatted(markerName, live);
    List<String> before = db.rows(oldQuery);

    Run migration = runPrintedCommand();

    assertThat(migration.exitCode()).as(migration.err()).isZero();
    assertThat(rows()).containsExactly("1\ta", "2\tb", "8\tback", "9\tkept");
    assertThat(db.rows(oldQuery)).isEqualTo(before);
    assertThat(Run.of("inspect", db.name()).out()).contains("errors 0, warnings 0");
    try (CdcWriter cdc = writer()) {
      TableWriter table = cdc.table(db.table("t"));
      table.write(Change.upsert(1, Map.of("id", 1, "v", "ours")));
      table.write(Change.delete(2, Map.of("id", 8)));
      table.write(Change.patch(3, Map.of("id", 9)));
      cdc.flush();
      assertThat(table.findings()).isEmpty();
    }
    assertThat(rows()).containsExactly("1\tours", "2\tb", "9\tkept");
    assertThat(db.rows(oldQuery)).extracting(row -> row.charAt(0)).containsExactly('1', '2', '9');
    assertThat(Run.of("migrate", "--table", db.table("t"), "--take-over", "--apply").out())
        .contains("needs no migration");

    String firstSnapshotAndUpdates =
        String.join("\n", ReplayTest.capture("pg-resnapshot").lines().limit(5).toList());
    Run replay = Run.withInput(firstSnapshotAndUpdates, "replay", "-", "--database", db.name());
    assertThat(replay.exitCode()).as(replay.err()).isZero();
    assertThat(rows()).containsExactly("1\ts2", "2\told", "3\told", "9\tkept");
  }

  @Test
  void theCommandIsSafeWhateverTheName() throws IOException {
    String table = "`it's $(echo x) \\`echo y\\`; \"a.b\" \\\\ \\n*`";
    db.execute(
        "CREATE TABLE "
            + table
            + " (id Int32, `the sign` Int8) ENGINE = CollapsingMergeTree(`the sign`) ORDER BY id",
        "INSERT INTO " + table + " VALUES (1, 1), (2, -1)");

    Run migration = runPrintedCommand();

    assertThat(migration.exitCode()).as(migration.err()).isZero();
    assertThat(db.rows("SELECT id, _version, _deleted FROM " + table)).containsExactly("1\t0\t0");
  }

  @Test
  void aTableWithSuchColumnsIsStillWrittenAndTheWriterIsWarned() {
    db.execute(
        "CREATE TABLE t (id Int32, v String, _version UInt64, is_deleted UInt8) ENGINE = ReplacingMergeTree(_version, is_deleted) ORDER BY id");
    try (CdcWriter cdc = writer()) {
      TableWriter table = cdc.table(db.table("t"));
      assertThat(table.findings())
          .extracting(Finding::code)
          .containsExactly(Finding.Code.OTHER_WRITER);
      table.write(Change.upsert(HIGH, Map.of("id", 1, "v", "a")));
    }
    assertThat(rows()).containsExactly("1\ta");
    assertThat(Run.of("inspect", db.table("t")).exitCode()).isZero();
  }

  @Test
  void aStreamThatTheOldTableRefusedIsStoredAfterwards() throws IOException {
    db.execute(
        "CREATE TABLE t (id Int32, v String, _version UInt64, is_deleted UInt8) ENGINE = ReplacingMergeTree(_version, is_deleted) ORDER BY id",
        "INSERT INTO t VALUES (1, 'theirs', %s, 0)".formatted(HIGH));
    String events = ReplayTest.capture("pg-resnapshot");

    assertThat(Run.withInput(events, "replay", "-", "--database", db.name()).err())
        .contains("--take-over")
        .doesNotContain("clamp");
    runPrintedCommand();
    Run replay = Run.withInput(events, "replay", "-", "--database", db.name());

    assertThat(replay.exitCode()).as(replay.err()).isZero();
    assertThat(rows())
        .containsExactly(
            "1\twhile down",
            "2\tstraddles 2nd snapshot",
            "3\tcommitted before snapshot",
            "5\tlater");
  }
}
