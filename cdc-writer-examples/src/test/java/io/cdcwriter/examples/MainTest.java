package io.cdcwriter.examples;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MainTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "load",
        "replay",
        "postgres",
        "inspect",
        "verify",
        "explain",
        "migrate",
        "bench",
        "jmh",
        "server"
      })
  void theScriptHasEachCommand(String command) {
    Run run = Run.of(command, "--help");
    assertThat(run.exitCode()).isZero();
    assertThat(run.out()).startsWith("Usage: run " + command);
  }

  @Test
  void aReplayNeedsNoServerOfTheUsers() {
    Run run = Run.of("replay", "-", "--database", "unused");
    assertThat(run.exitCode()).as(run.err()).isZero();
    assertThat(run.err()).contains("That server has ended with its data");
  }
}
