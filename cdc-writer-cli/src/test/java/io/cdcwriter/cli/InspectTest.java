package io.cdcwriter.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(ClickHouseExtension.class)
class InspectTest {
  @Test
  void onlyAnErrorFailsTheCommand(TestDatabase db) {
    db.execute(
        "CREATE TABLE unsafe (id UInt64) ENGINE = ReplacingMergeTree ORDER BY id",
        """
        CREATE TABLE safe (id UInt64, line UInt8, version UInt64, deleted UInt8)
        ENGINE = ReplacingMergeTree(version, deleted) ORDER BY id
        """);

    Run database = Run.of("inspect", db.name());
    Run safe = Run.of("inspect", db.table("safe"));
    Run widerKey = Run.of("inspect", db.table("safe"), "--key", "id,line");

    assertThat(database.out()).contains("ERROR NO_VERSION_COLUMN " + db.table("unsafe"));
    assertThat(database.exitCode()).isEqualTo(1);
    assertThat(
            Run.of("inspect", db.name(), "--format", "json").json().at("/findings/0/fix").asText())
        .isNotEmpty()
        .satisfies(fix -> assertThat(database.out()).containsIgnoringWhitespaces(fix));
    assertThat(safe.out()).contains("errors 0");
    assertThat(safe.exitCode()).isZero();
    assertThat(widerKey.out()).contains("ERROR KEY_NOT_IN_SORTING_KEY");
    assertThat(Run.of("inspect", db.table("missing")).exitCode()).isEqualTo(2);
  }
}
