package io.cdcwriter.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.UncheckedIOException;
import java.util.EnumSet;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class KillableServerTest {
  private KillableServer server;

  @BeforeAll
  void start() {
    server = ClickHouseServer.startKillable();
  }

  @AfterAll
  void stop() {
    server.close();
  }

  @Test
  void comesBackOnTheSamePortWithItsData() {
    TestDatabase db = server.createDatabase();
    db.execute(
        "CREATE TABLE t (id Int32) ENGINE = MergeTree ORDER BY id", "INSERT INTO t VALUES (7)");

    server.kill();
    assertThatThrownBy(() -> db.rows("SELECT id FROM t")).isInstanceOf(UncheckedIOException.class);
    server.start();

    assertThat(db.rows("SELECT id FROM t")).containsExactly("7");
  }

  @Test
  void hasEveryFeatureThatItsEngineAllows() {
    assertThat(EnumSet.complementOf(EnumSet.of(Feature.FULL_SERVER))).allMatch(server::has);
    TestDatabase db = server.createDatabase();
    db.execute(
        "CREATE TABLE r (id Int32) ENGINE = ReplicatedMergeTree('/{shard}/{database}/r', '{replica}')"
            + " ORDER BY id");
    assertThat(db.rows("SHOW TABLES")).containsExactly("r");
    db.close();
  }

  @Test
  void restrictedUsersAreRestricted() {
    server.client.query("CREATE TABLE partial.t (id Int32, s String) ENGINE = Memory");

    assertThatThrownBy(() -> as("inserter").query("DROP TABLE partial.t"))
        .hasMessageContaining("ACCESS_DENIED");
    assertThatThrownBy(() -> as("pinned").query("SELECT 1 SETTINGS async_insert = 0"))
        .hasMessageContaining("SETTING_CONSTRAINT_VIOLATION");
    assertThat(as("partial").query("SELECT name FROM system.columns WHERE database = 'partial'"))
        .isEqualTo("id\n");
  }

  @Test
  void withoutPythonTheFailureSaysWhatToInstall() {
    assertThatThrownBy(() -> Engines.startSingle(new ChdbHost("no-such-python"), "25.8"))
        .hasMessageContainingAll("Install Docker", "Python", "CLICKHOUSE_URL");
  }

  @Test
  void anUnknownVersionIsRefusedWithTheKnownOnes() {
    assertThatThrownBy(() -> Engines.startSingle(new ChdbHost("python3"), "23.3"))
        .hasMessageContainingAll("24.8, 25.5 or 25.8", "23.3");
  }

  private SqlClient as(String user) {
    return new SqlClient(server.url(), user, "pw");
  }
}
