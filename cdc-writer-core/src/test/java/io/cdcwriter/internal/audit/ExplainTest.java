package io.cdcwriter.internal.audit;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.audit.Explanation;
import io.cdcwriter.audit.Explanation.Cause;
import io.cdcwriter.audit.Explanation.Verdict;
import io.cdcwriter.audit.MergeTest;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ExplainTest extends AuditTestBase {
  private List<String> causes(Map<String, Object> row) {
    return audit().explain(List.of(row)).get(0).verdicts().stream()
        .map(verdict -> verdict.cause() + " " + verdict.columns())
        .toList();
  }

  @Test
  void showsThePhysicalRowsBesideTheVisibleOne() {
    create("a String", "ORDER BY id", "(1, 'new', 9, 0)", "(1, 'old', 5, 0)", "(1, '', 7, 1)");

    Explanation found = audit().explain(List.of(row("id", "1"))).get(0);

    assertThat(found.visible()).containsExactly(row("a", "new"));
    assertThat(found.stored())
        .extracting(
            row ->
                row.part().substring(0, 7)
                    + " "
                    + row.version()
                    + " "
                    + row.deleted()
                    + " "
                    + row.values())
        .containsExactly(
            "all_2_2 5 false {a=old}", "all_3_3 7 true {a=}", "all_1_1 9 false {a=new}");
  }

  @Test
  void givesEachCause() {
    create(
        "a String, m UInt64 MATERIALIZED id",
        "ORDER BY id",
        "(1, 'x', 5, 0), (2, 'x', 5, 0), (3, 'x', 5, 0), (4, 'x', 5, 0)",
        "(2, 'y', 6, 0), (3, 'y', 5, 0), (4, '', 6, 1)");

    assertThat(causes(row("id", 1, "a", "x"))).containsExactly("NONE []");
    assertThat(causes(row("id", 1, "a", "y", "m", 9)))
        .containsExactly("NOT_STORED [a]", "SHADOWED [m]");
    assertThat(causes(row("id", 2, "a", "x"))).containsExactly("LOST_TO_HIGHER_VERSION [a]");
    assertThat(causes(row("id", 3, "a", "x"))).containsExactly("INSERT_ORDER [a]");
    assertThat(causes(row("id", 3))).containsExactly("INSERT_ORDER []");
    assertThat(causes(row("id", 4, "a", "x"))).containsExactly("DELETED []");
    assertThat(causes(row("id", 5))).containsExactly("NOT_STORED []");
  }

  @Test
  void afterAMergeItDoesNotClaimThatAValueNeverArrived() {
    create("a String", "ORDER BY id", "(1, 'x', 5, 0)", "(1, 'y', 6, 0)");
    db.execute("SYSTEM START MERGES t", "OPTIMIZE TABLE t FINAL");

    Verdict verdict = audit().explain(List.of(row("id", 1, "a", "x"))).get(0).verdicts().get(0);

    assertThat(verdict.cause()).isEqualTo(Cause.NOT_STORED);
    assertThat(verdict.evidence())
        .contains("a merge may have dropped others")
        .doesNotContain("never");
    assertThat(verdict.inference()).contains("cannot be proven");
  }

  @Test
  void aSentinelWinsATieAndLosesToAHigherVersionInTheCopyAlone() {
    create(
        "a String",
        "PARTITION BY id % 2 ORDER BY id",
        "(1, 'x', 5, 0), (2, '', 5, 1)",
        "(1, 'y', 4, 0)");
    db.execute("CREATE MATERIALIZED VIEW v ENGINE = MergeTree ORDER BY id AS SELECT id FROM t");
    String state =
        "SELECT name, total_rows FROM system.tables WHERE database = currentDatabase() ORDER BY ALL";
    List<String> before = select(state);

    List<MergeTest> tests =
        audit()
            .columns("a")
            .mergeTest(
                List.of(row("id", 1), row("id", 1, "_v", 4), row("id", 2, "_v", 4), row("id", 2)));

    assertThat(tests).extracting(MergeTest::sentinelWon).containsExactly(true, false, false, true);
    assertThat(tests.get(1).winners()).isEqualTo(select("SELECT _part FROM t WHERE a = 'x'"));
    assertThat(tests.get(2).winners()).isEmpty();
    assertThat(select(state)).isEqualTo(before);
  }
}
