package io.cdcwriter.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(ClickHouseExtension.class)
class StaleOverwriteTest {
  @Test
  void theDemoShowsTheFaultsAndMendsThem(TestDatabase db) {
    StringWriter out = new StringWriter();

    new StaleOverwrite().play(db, new Narrator(new PrintWriter(out)));

    assertThat(out.toString().replaceAll(" +", " "))
        .containsSubsequence(
            "NULL only in the table: 13",
            "Key 1 after fresh, stale, fresh: stale owner",
            "NO_VERSION_COLUMN",
            "owner=14",
            "Verdict INSERT_ORDER owner",
            "Verdict NOT_STORED owner",
            "the sentinel won",
            "Key 2 after fresh, stale, fresh: owner 2",
            "still NULL: 13",
            "Rows written: 14",
            "still NULL: 0",
            "equals the source: true");
  }
}
