package io.cdcwriter.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Version;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.clickhouse.DeadLetterFile;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(ClickHouseExtension.class)
class DeadLettersTest {
  private final TestDatabase db;

  @TempDir Path directory;

  DeadLettersTest(TestDatabase db) {
    this.db = db;
  }

  /** Makes one letter of {@code u} and two of {@code t}, of which one fits after the mending. */
  private void setAsideAndMend(UnaryOperator<ClickHouseCdc.Builder> store) {
    db.execute(
        "CREATE TABLE t (id UInt8, n UInt8, v UInt64) ENGINE = ReplacingMergeTree(v) ORDER BY id",
        "CREATE TABLE u AS t");
    ClickHouseCdc.Builder builder =
        ClickHouseCdc.builder().url(db.url()).credentials(db.user(), db.password());
    try (CdcWriter cdc = store.apply(builder).build()) {
      cdc.table(db.table("u")).write(Change.upsert(5, Map.of("id", 1, "n", -777)));
      cdc.flush();
      cdc.table(db.table("t"))
          .write(Change.upsert(6, Map.of("id", 1, "n", 31_000)).withPosition("orders-2", 41));
      cdc.table(db.table("t"))
          .write(
              Change.upsert(7, Map.of("id", 2, "n", 99_000))
                  .withPosition("orders-3", new Version(0, 1_800_000_000_000L))
                  .withOrigin("line 9"));
    }
    db.execute("ALTER TABLE t MODIFY COLUMN n UInt16");
  }

  @Test
  void theTablesLettersAreListedWithoutValuesUnlessTheyAreAskedFor() {
    String store = db.table("letters");
    setAsideAndMend(builder -> builder.deadLetterTable(store));

    Run text = Run.of("dead-letters", "list", "--from-table", store);
    JsonNode json =
        Run.of("dead-letters", "list", "--from-table", store, "--values", "--format=json").json();

    assertThat(text.exitCode()).isOne();
    assertThat(text.out())
        .contains(db.table("t") + ": UPSERT at version 6 (stream orders-2, position 41)")
        .contains("(stream orders-3, position 0:1800000000000)")
        .doesNotContain("31000", "line 9");
    assertThat(json.findValuesAsText("stream")).endsWith("orders-2", "orders-3");
    assertThat(json.at("/letters/1/position").asText()).isEqualTo("41");
    assertThat(json.at("/letters/2/origin").asText()).isEqualTo("line 9");
    assertThat(json.findValuesAsText("version")).containsExactly("5", "6", "7");
    assertThat(json.findValuesAsText("n")).containsExactly("-777", "31000", "99000");
    assertThat(Run.of("dead-letters", "list", "--from-table", store, "--table=a.b").exitCode())
        .isZero();

    Run clamped =
        Run.of(
            "dead-letters", "replay", "--from-table", store, "--table", db.table("t"), "--clamp=n");
    assertThat(clamped.exitCode()).as(clamped.err()).isZero();
    assertThat(db.rows("SELECT * FROM t FINAL ORDER BY id"))
        .containsExactly("1\t31000\t6", "2\t65535\t7");
  }

  @Test
  void eachChangeCountsOnceHoweverOftenItWasSavedOrIsReplayed() {
    db.execute(
        "CREATE TABLE t (n UInt8) ENGINE = MergeTree ORDER BY tuple() SETTINGS non_replicated_deduplication_window = 100");
    Path file = directory.resolve("letters");
    ClickHouseCdc.Builder builder =
        ClickHouseCdc.builder().url(db.url()).credentials(db.user(), db.password());
    try (CdcWriter cdc = builder.deadLetters(new DeadLetterFile(file)).build()) {
      for (int pass = 0; pass < 2; pass++) {
        cdc.table(db.table("t")).write(Change.upsert(Map.of("n", 300)).withPosition("p", 1));
        cdc.table(db.table("t")).write(Change.upsert(Map.of("n", 300)).withPosition("p", 2));
        cdc.table(db.table("t")).rewind();
      }
    }
    db.execute("ALTER TABLE t MODIFY COLUMN n UInt16");

    for (int replay = 0; replay < 2; replay++) {
      Run run = Run.of("dead-letters", "replay", "--from-file", file.toString());
      assertThat(run.exitCode()).as(run.err()).isZero();
      assertThat(db.rows("SELECT n FROM t")).containsExactly("300", "300");
    }
  }

  @Test
  void aReplayKeepsWhatIsStillRefusedAndGoesOnAfterATableFails() {
    String file = directory.resolve("letters").toString();
    String rest = directory.resolve("rest").toString();
    setAsideAndMend(builder -> builder.deadLetters(new DeadLetterFile(Path.of(file))));

    assertThat(Run.of("dead-letters", "list", "--from-file", rest).err())
        .contains("no letters yet");
    assertThat(Run.of("dead-letters", "replay", "--from-table", db.table("none")).err())
        .contains("no letters yet");
    assertThat(Run.of("dead-letters", "replay", "--from-file", file).err())
        .contains("saved nowhere else");

    Run replayed = Run.of("dead-letters", "replay", "--from-file", file, "--refused", rest);
    assertThat(replayed.exitCode()).isOne();
    assertThat(db.rows("SELECT * FROM t FINAL")).containsExactly("1\t31000\t6");
    assertThat(Run.of("dead-letters", "list", "--from-file", rest, "--values").out())
        .contains("n=-777", "n=99000", "origin: 'line 9'")
        .doesNotContain("n=31000");
    assertThat(Run.of("dead-letters", "replay", "--from-file", file, "--refused", file).exitCode())
        .isEqualTo(2);

    for (String damage : List.of("ALTER TABLE u DROP COLUMN n", "DROP TABLE u")) {
      db.execute(damage, "TRUNCATE TABLE t", "ALTER TABLE t MODIFY COLUMN n UInt32");
      Run failed = Run.of("dead-letters", "replay", "--from-file", rest, "--format=json");
      assertThat(failed.exitCode()).isEqualTo(2);
      assertThat(failed.json().get("failedTables"))
          .extracting(JsonNode::asText)
          .containsExactly(db.table("u"));
      assertThat(db.rows("SELECT * FROM t FINAL")).containsExactly("2\t99000\t7");
    }
  }
}
