package io.cdcwriter.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(ClickHouseExtension.class)
class ClickHouseClusterTest {
  private final ClickHouseCluster cluster;
  private final TestDatabase r0;
  private final TestDatabase r1;

  ClickHouseClusterTest(ClickHouseCluster cluster) {
    this.cluster = cluster;
    r0 = cluster.createDatabase();
    r1 = r0.on(cluster.replica(1));
    r0.execute(
        "CREATE TABLE t ON CLUSTER main (id Int32)"
            + " ENGINE = ReplicatedMergeTree('/{shard}/{database}/t', '{replica}') ORDER BY id");
  }

  @AfterEach
  void drop() {
    r0.close();
  }

  @Test
  void aLaggingReplicaLacksRowsUntilItCatchesUp() {
    cluster.lag(1);
    r0.execute("INSERT INTO t VALUES (7)");
    assertThatThrownBy(
            () -> r1.insert("SYSTEM SYNC REPLICA t", Map.of("receive_timeout", "1"), new byte[0]))
        .hasMessageContaining("TIMEOUT_EXCEEDED");
    assertThat(r1.rows("SELECT id FROM t")).isEmpty();

    cluster.catchUp(1);
    cluster.sync(r0);
    assertThat(r1.rows("SELECT id FROM t")).containsExactly("7");
  }

  @Test
  void withoutTheCoordinatorNothingCanBeWritten() {
    cluster.killCoordinator();
    assertThatThrownBy(
            () -> r0.execute("INSERT INTO t SETTINGS insert_keeper_max_retries = 0 VALUES (1)"))
        .hasMessageMatching("(?s).*(KEEPER_EXCEPTION|TABLE_IS_READ_ONLY|NO_ZOOKEEPER).*");

    cluster.startCoordinator();
    r1.execute("INSERT INTO t SETTINGS insert_keeper_max_retries = 0 VALUES (2)");
    cluster.sync(r0);
    assertThat(r0.rows("SELECT id FROM t")).containsExactly("2");
  }

  @Test
  void aBalancerSkipsAKilledReplicaWhichLaterCatchesUp() {
    try (FaultProxy balancer = FaultProxy.to(r0.url(), r1.url())) {
      assertThat(fourAnswers(balancer)).containsExactly("r0", "r1", "r0", "r1");
      cluster.replica(1).kill();
      assertThat(fourAnswers(balancer)).containsExactly("r0", "r0", "r0", "r0");
    }
    r0.execute("INSERT INTO t VALUES (7)");

    cluster.restore();
    cluster.sync(r0);
    assertThat(r1.rows("SELECT id FROM t")).containsExactly("7");
  }

  private static List<String> fourAnswers(FaultProxy balancer) {
    SqlClient client = new SqlClient(balancer.url(), "default", "");
    return Stream.generate(() -> client.query("SELECT getMacro('replica')").strip())
        .limit(4)
        .toList();
  }

  @Test
  void aReplicatedDatabaseSpreadsItsTablesAndIsDroppedEverywhere() {
    TestDatabase db = cluster.createReplicatedDatabase();
    db.execute("CREATE TABLE u (id Int32) ENGINE = ReplicatedMergeTree ORDER BY id");
    assertThat(db.on(cluster.replica(1)).rows("SHOW TABLES")).containsExactly("u");

    db.close();
    assertThat(List.of(r0, r1)).map(r -> r.value("EXISTS DATABASE " + db)).containsOnly("0");
  }

  @Test
  void eachServerIsAlsoAShard() {
    assertThat(
            r1.rows(
                "SELECT cluster, shard_num, replica_num, is_local FROM system.clusters"
                    + " WHERE cluster IN ('main', 'shards') ORDER BY ALL"))
        .containsExactly("main\t1\t1\t0", "main\t1\t2\t1", "shards\t1\t1\t0", "shards\t2\t1\t1");
  }
}
