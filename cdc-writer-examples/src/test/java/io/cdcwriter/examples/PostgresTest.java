package io.cdcwriter.examples;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PostgresTest {
  @Test
  void bothSidesAgreeAfterEachChange() {
    Run run = Run.of("postgres");
    assertThat(run.exitCode()).as(run.out() + run.err()).isZero();
    assertThat(run.out())
        .contains(
            "ClickHouse | 10 | paid | 19.90 | 12000 characters | basic",
            "ClickHouse | 2 | reloaded | 1.50 | NULL | basic",
            "Both sides agree");
  }
}
