package io.cdcwriter.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Requires;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(ClickHouseExtension.class)
class DemoTest {
  private static String output;

  @BeforeAll
  static void play() {
    Run run = Run.of();
    assertThat(run.exitCode()).as(run.err()).isZero();
    output = run.out().replace(System.lineSeparator(), "\n");
  }

  /** Returns the lines of one part of a story, with single spaces. */
  private static List<String> part(String title, String part) {
    int start = output.indexOf("\n  " + part, output.indexOf("== " + title));
    return output.substring(start).split("\n\n", 2)[0].lines().map(DemoTest::squeeze).toList();
  }

  private static String squeeze(String line) {
    return line.strip().replaceAll(" +", " ");
  }

  @Test
  void aReplayChangesNoOrder() {
    for (String part : List.of("After the six changes", "After a restart")) {
      assertThat(part("A change stream", part))
          .filteredOn(line -> line.startsWith("order"))
          .containsExactly("order 1: Ada, paid, 19.90", "order 30: Cy, shipped, 120.25");
    }
  }

  @Test
  @Requires(Feature.QUERY_LOG)
  void theStormIsAvoidedAndTheSourcesFeesAreStored() {
    assertThat(part("The metadata storm", "Plain inserts"))
        .contains(
            "Of those, with fees unlike the source's: 20",
            "Metadata queries, by system.query_log: 200");
    assertThat(part("The metadata storm", "cdc-writer"))
        .contains("Invoices stored: 200", "Of those, with fees unlike the source's: 0")
        .anyMatch(line -> line.matches("Metadata queries.*: ([1-9]|1\\d)"));
  }

  @Test
  void aNanNeitherStallsTheStreamNorBecomesZero() {
    assertThat(part("The NaN deadlock", "Plain inserts, tried"))
        .contains("Offset that is safe to commit: none");
    assertThat(part("The NaN deadlock", "Plain inserts, after"))
        .contains("4 2026-03-01 10:03:00 {\"temp\":0,\"rpm\":950}");
    assertThat(part("The NaN deadlock", "cdc-writer"))
        .contains(
            "Offset that is safe to commit: 4",
            "Their average temperature: 22.5",
            "2 2026-03-01 10:01:00 {\"temp\":22.5}",
            "3 2026-03-01 10:02:00 {\"temp\":23.5,\"site\":\"NaNo lab\"}")
        .anyMatch(line -> line.startsWith("Dead letter, reading 4"));
  }
}
