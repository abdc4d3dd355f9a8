package io.cdcwriter.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(ClickHouseExtension.class)
class AuditCommandsTest {
  private static final String SOURCE = "{\"id\":1,\"a\":\"one\"}\n{\"id\":2,\"a\":\"two\"}\n";

  private TestDatabase db;
  private String table;

  @BeforeEach
  void create(TestDatabase db) {
    this.db = db;
    table = db.table("t");
    db.execute(
        "CREATE TABLE t (id UInt64, a Nullable(String), v UInt64, d UInt8) ENGINE = ReplacingMergeTree(v, d) ORDER BY id",
        "INSERT INTO t VALUES (1, 'one', 5, 0), (2, NULL, 5, 0), (3, 'line\\nbreak', 9, 0)");
  }

  private List<String> visible() {
    return db.rows("SELECT id, a FROM t FINAL ORDER BY id");
  }

  @Test
  void verifyPrintsTheKeysAndRepairsOnlyWhenAsked(@TempDir Path directory) throws IOException {
    String file =
        Files.writeString(directory.resolve("rows"), "\uFEFF" + SOURCE.replace("\n", "\r\n\r\n"))
            .toString();

    Run found = Run.of("verify", file, "--table", table);
    assertThat(found.exitCode()).isOne();
    assertThat(found.out().lines()).startsWith("DIFFERING {id=2} in a", "EXTRA {id=3}");

    Run preview = Run.of("verify", file, "--table", table, "--preview");
    assertThat(preview.exitCode()).isOne();
    assertThat(preview.out()).contains("rows written 1, deleted 1", "writers must be stopped");
    assertThat(visible()).contains("2\t\\N");

    assertThat(Run.of("verify", file, "--table", table, "--repair", "--as-of", "8").exitCode())
        .isOne();
    assertThat(visible()).containsExactly("1\tone", "2\ttwo", "3\tline\\nbreak");

    assertThat(Run.withInput(SOURCE, "verify", "-", "--table", table, "--repair").exitCode())
        .isZero();
    assertThat(visible()).containsExactly("1\tone", "2\ttwo");
  }

  @Test
  void repairWritesOnlyWithApply() {
    assertThat(Run.withInput(SOURCE, "repair", "-", "--table", table).exitCode()).isOne();
    assertThat(visible()).contains("2\t\\N");

    assertThat(Run.withInput(SOURCE, "repair", "-", "--table", table, "--apply").exitCode())
        .isZero();
    assertThat(visible()).containsExactly("1\tone", "2\ttwo");
  }

  @Test
  void aNameThatMatchesNothingRepairsNothing() {
    db.execute("ALTER TABLE t ADD COLUMN source_b String COMMENT 'cdc-writer field: b'");
    List<String> before = visible();

    for (String option : List.of("--exclude", "--columns", "--key", "--json", "--round")) {
      Run typo = Run.withInput(SOURCE, "repair", "-", "--table", table, "--apply", option, "a,aa");
      assertThat(typo.err()).contains(option + " aa matches no");
      assertThat(typo.exitCode()).isEqualTo(2);
    }
    // That column's field has another name, so it would still be written.
    assertThat(Run.withInput(SOURCE, "verify", "-", "--table", table, "--exclude=source_b").err())
        .contains("--exclude source_b matches no");
    assertThat(visible()).isEqualTo(before);

    String wider = "{\"id\":1,\"a\":\"x\",\"secret\":1}";
    assertThat(Run.withInput(wider, "verify", "-", "--table", table).err()).contains("--exclude");
    assertThat(Run.withInput(wider, "verify", "-", "--table", table, "--exclude=A,b,secret").out())
        .contains("differing 0");
  }

  @Test
  void aBadOrEmptyFileRepairsNothing() {
    List<String> before = visible();

    Run cut = Run.withInput(SOURCE + "{\"id\":3,", "verify", "-", "--table", table, "--repair");
    Run empty = Run.withInput("", "verify", "-", "--table", table, "--repair");

    assertThat(List.of(cut.exitCode(), empty.exitCode())).containsExactly(2, 2);
    assertThat(cut.err()).contains("line 3: it is not valid JSON");
    assertThat(empty.err()).contains("delete 3 of 3 rows");
    assertThat(visible()).isEqualTo(before);
  }

  @Test
  void explainTakesJsonOrPairs() {
    Run wrong = Run.of("explain", "--table", table, "{\"id\":2,\"a\":\"two\"}", "--merge-test");
    Run right = Run.of("explain", "--table", table, "id=3");

    assertThat(List.of(wrong.exitCode(), right.exitCode())).containsExactly(1, 0);
    assertThat(wrong.out())
        .contains("version 5: a=NULL", "Verdict NOT_STORED a", "the sentinel won");
    assertThat(right.out().lines()).contains("  FINAL: a='line\\x0abreak'");
    assertThat(
            Run.of("explain", "--table", table, "id=3", "--format=json")
                .json()
                .at("/explanations/0/visible/0/a")
                .asText())
        .isEqualTo("line\nbreak");
  }

  @Test
  void migrateOnlyPlansUntilItIsApplied() {
    db.execute(
        "CREATE TABLE u (id UInt64) ENGINE = ReplacingMergeTree ORDER BY id",
        "INSERT INTO u VALUES (7)");

    assertThat(Run.of("migrate", "--table", db.table("u")).out()).contains("EXCHANGE TABLES");
    assertThat(db.rows("SELECT * FROM u")).containsExactly("7");

    assertThat(Run.of("migrate", "--table", db.table("u"), "--apply").exitCode()).isZero();
    assertThat(db.rows("SELECT id, _version FROM u")).containsExactly("7\t0");
  }
}
