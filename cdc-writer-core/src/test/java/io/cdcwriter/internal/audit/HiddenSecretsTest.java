package io.cdcwriter.internal.audit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.audit.Migration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** No DDL is built from a definition in which the server has hidden a secret. */
@Tag("lts")
class HiddenSecretsTest extends AuditTestBase {
  private static final String SEALED = "encrypt('aes-128-ecb', s, '0123456789abcdef')";

  private void createVersionless(String more, String clauses) {
    db.execute(
        "CREATE TABLE t (id UInt64, s String, ver UInt64%s) ENGINE = ReplacingMergeTree %s"
            .formatted(more, clauses)
            .replace("$", SEALED),
        "INSERT INTO t (id, s, ver) VALUES (1, 'a', 1)");
  }

  @Test
  void aMigrationKeepsTheSecretsOfColumnsIndexesAndConstraints() {
    createVersionless(
        ", c String MATERIALIZED $, INDEX i $ TYPE bloom_filter, CONSTRAINT short CHECK length($) = 16",
        "ORDER BY id SETTINGS index_granularity = 64 COMMENT 'kept'");
    String show =
        "SELECT create_table_query FROM system.tables WHERE database = currentDatabase() AND name = 't'";
    String before = db.value(show);

    audit().migrate(Migration.toVersion("ver").apply());
    db.execute("INSERT INTO t (id, s, ver) VALUES (2, 'b', 1)");

    assertThat(db.value(show)).isEqualTo(before.replace("MergeTree", "MergeTree(ver)"));
    assertThat(finalRows("s, c = " + SEALED)).containsExactly("a 1", "b 1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ver | ORDER BY (id, $)
          ver | ORDER BY id TTL toDate(40000 + id) WHERE length($) = 1
          _v  | ORDER BY id
          """)
  void aMigrationThatWouldHaveToSpellASecretIsRefused(String version, String clauses) {
    createVersionless(", c String MATERIALIZED $", clauses);

    assertThatThrownBy(() -> audit().migrate(Migration.toVersion(version).apply()))
        .hasMessageContaining("a secret that the server hides");
    assertThat(select("SHOW TABLES")).containsExactly("t");
  }

  @Test
  void aKeyWithASecretIsNeitherTestedNorRepaired() {
    createVersionless("", "ORDER BY (id, $)");

    assertThatThrownBy(() -> audit().mergeTest(List.of(row("id", 1, "s", "a"))))
        .hasMessageContaining("a secret that the server hides");
    assertThatThrownBy(() -> audit().repair(source(row("id", 1, "s", "a")), APPLY))
        .hasMessageContaining("a secret that the server hides");
  }

  @Test
  void noPrintedFixRunsWithTheMask() {
    createVersionless(", c String MATERIALIZED $", "ORDER BY id");

    assertThat(cdc.schemaGuard().inspect(db.table("t")))
        .hasSize(2)
        .allSatisfy(
            finding ->
                assertThat(finding.fix())
                    .contains("<the hidden arguments>")
                    .doesNotContain("[HIDDEN]"));
  }
}
