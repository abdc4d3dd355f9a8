package io.cdcwriter.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.ClickHouseCluster;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.KillableServer;
import io.cdcwriter.testkit.TestDatabase;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/** SIGKILL of the replica being written leaves a table and its view exact on both replicas. */
@ExtendWith(ClickHouseExtension.class)
@Timeout(value = 30, unit = TimeUnit.MINUTES) // Room for a busy machine.
class ReplicaKillTest {
  private static final int KILLS = Integer.getInteger("harness.kills", 5);
  private static final int BURST = 30;
  private static final int BUCKETS = 7;

  private final ClickHouseCluster cluster;
  private final Random random = new Random(1);

  ReplicaKillTest(ClickHouseCluster cluster) {
    this.cluster = cluster;
  }

  /** Inserts of one row keep the replica near a commit, in the table or in the view. */
  @Test
  void anAppendOnlyTableAndItsViewCountEachRowOnce() throws InterruptedException {
    try (TestDatabase db = cluster.createDatabase()) {
      createTables(db);
      long rows = 0;
      try (CdcWriter cdc =
          ClickHouseCdc.builder()
              .url(cluster.urls().toArray(String[]::new))
              .batchRows(1)
              .backoff(Duration.ofMillis(20), Duration.ofMillis(100))
              .build()) {
        TableWriter table = cdc.table(db.table("events"));
        for (int kill = 0; kill < KILLS; kill++) {
          for (int i = 0; i < BURST; i++) {
            table.write(Change.upsert(Map.of("id", ++rows)));
          }
          KillableServer written = replicaThatStores(db, rows - BURST + 3);
          Thread.sleep(random.nextInt(20));
          written.kill();
          // Every other time, the writer has to finish on one replica.
          if (kill % 2 == 0) {
            cdc.flush();
          }
          written.start();
          cdc.flush();
          cluster.awaitWritable();
        }
        assertThat(cdc.stats().tables().get(db.table("events")).retries()).isNotEmpty();
      }

      cluster.sync(db);
      for (KillableServer replica : cluster.replicas()) {
        assertHolds(db.on(replica), rows);
      }
    }
  }

  private static void createTables(TestDatabase db) {
    db.execute(
        """
        CREATE TABLE events ON CLUSTER main (id Int64, via String DEFAULT getMacro('replica'))
        ENGINE = ReplicatedMergeTree('/{database}/events', '{replica}') ORDER BY id""",
        """
        CREATE TABLE totals ON CLUSTER main (bucket Int64, copies UInt64, total Int64)
        ENGINE = ReplicatedSummingMergeTree('/{database}/totals', '{replica}') ORDER BY bucket""",
        """
        CREATE MATERIALIZED VIEW summing ON CLUSTER main TO %s AS
        SELECT modulo(id, %s) AS bucket, count() AS copies, sum(id) AS total FROM %s GROUP BY bucket"""
            .formatted(db.table("totals"), BUCKETS, db.table("events")));
  }

  /** Waits until a replica has taken this row from the writer. */
  private KillableServer replicaThatStores(TestDatabase db, long id) throws InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
    while (System.nanoTime() - deadline < 0) {
      for (KillableServer replica : cluster.replicas()) {
        String sql = "SELECT 1 FROM events WHERE via = getMacro('replica') AND id = " + id;
        if (!db.on(replica).rows(sql).isEmpty()) {
          return replica;
        }
      }
      Thread.sleep(2);
    }
    throw new AssertionError("No replica stored row " + id);
  }

  private static void assertHolds(TestDatabase db, long rows) {
    assertThat(db.rows("SELECT id FROM events ORDER BY id"))
        .isEqualTo(LongStream.rangeClosed(1, rows).mapToObj(String::valueOf).toList());
    List<String> totals =
        IntStream.range(0, BUCKETS)
            .mapToObj(b -> LongStream.rangeClosed(1, rows).filter(id -> id % BUCKETS == b))
            .map(LongStream::summaryStatistics)
            .map(bucket -> bucket.getCount() + "\t" + bucket.getSum())
            .toList();
    assertThat(
            db.rows("SELECT sum(copies), sum(total) FROM totals GROUP BY bucket ORDER BY bucket"))
        .isEqualTo(totals);
  }
}
