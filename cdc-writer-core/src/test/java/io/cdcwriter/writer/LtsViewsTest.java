package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.ClickHouseCluster;
import io.cdcwriter.testkit.ClickHouseServer;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.KillableServer;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The faults that views have on 24.8. */
class LtsViewsTest {
  private static CdcWriter writer(String... urls) {
    return ClickHouseCdc.builder()
        .url(urls)
        .backoff(Duration.ofMillis(1), Duration.ofMillis(5))
        .build();
  }

  private static void write(CdcWriter cdc, TestDatabase db, int id) {
    cdc.table(db.table("t")).write(Change.upsert(id, Map.of("id", id)));
    cdc.flush();
  }

  @Test
  void anInsertJustAfterARestartReachesTheViews() {
    try (KillableServer server = ClickHouseServer.startKillable("24.8");
        FaultProxy proxy = FaultProxy.to(server.url());
        CdcWriter cdc = writer(proxy.url())) {
      TestDatabase db = server.createDatabase();
      // The server loads tables in the background, so these hold the view back.
      for (int i = 0; i < 150; i++) {
        db.execute("CREATE TABLE a" + i + " (id UInt64) ENGINE = MergeTree ORDER BY id");
      }
      db.execute(
          "CREATE TABLE t (id UInt64) ENGINE = ReplacingMergeTree(id) ORDER BY id",
          "CREATE TABLE z AS t",
          "CREATE MATERIALIZED VIEW zv TO z AS SELECT id FROM t");
      write(cdc, db, 1);
      proxy.once(
          FaultProxy.inserts(),
          Fault.runBefore(
              () -> {
                server.kill();
                server.start();
              }));
      write(cdc, db, 2);
      assertThat(db.rows("SELECT id FROM z FINAL ORDER BY id")).containsExactly("1", "2");
    }
  }

  @Test
  void aRetryCountsOnceWhereReplicasGiveAViewDifferentUuids() throws IOException {
    try (ClickHouseCluster cluster = ClickHouseCluster.start("24.8", 2);
        FaultProxy balancer = FaultProxy.to(cluster.urls().get(0), cluster.urls().get(1));
        CdcWriter cdc = writer(balancer.url())) {
      TestDatabase db = cluster.createDatabase();
      for (KillableServer replica : cluster.replicas()) {
        db.on(replica)
            .execute(
                "CREATE TABLE t (id UInt64) ENGINE = ReplicatedMergeTree('/t', '{replica}') ORDER BY id",
                "CREATE TABLE sums AS t ENGINE = ReplicatedMergeTree('/sums', '{replica}') ORDER BY id",
                "CREATE MATERIALIZED VIEW v TO sums AS SELECT sum(id) AS id FROM t");
      }
      for (int id = 1; id <= 6; id++) {
        AtomicInteger toLose = new AtomicInteger(id % 3 + 1);
        balancer.heal();
        balancer.always(
            FaultProxy.inserts(),
            exchange -> {
              Reply reply = exchange.forward(exchange.request());
              if (reply.status() != 200 || toLose.getAndDecrement() <= 0) {
                exchange.reply(reply);
              }
            });
        write(cdc, db, id);
      }
      // The session is opened on one connection, and the insert goes on another.
      try (ConnectionBalancer byConnection = new ConnectionBalancer(cluster.urls())) {
        for (int id = 7; id <= 9; id++) {
          try (CdcWriter other = writer(byConnection.url())) {
            write(other, db, id);
            assertThat(other.stats().tables().get(db.table("t")).retries()).isEmpty();
          }
        }
      }
      cluster.sync(db);
      assertThat(db.rows("SELECT id FROM sums ORDER BY id"))
          .containsExactly("1", "2", "3", "4", "5", "6", "7", "8", "9");
    }
  }
}
