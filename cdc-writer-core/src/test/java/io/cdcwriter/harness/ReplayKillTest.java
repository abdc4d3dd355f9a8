package io.cdcwriter.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseCluster;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** After each SIGKILL, another writer replays from an older offset in batches of another size. */
@ExtendWith(ClickHouseExtension.class)
@Timeout(value = 2, unit = TimeUnit.HOURS) // Room for a long run on a busy machine.
class ReplayKillTest {
  private static final int KILLS = Integer.getInteger("harness.kills", 4);

  private final Random random = new Random(1);
  @TempDir private Path directory;
  private Load load = new Load(20, 200, 200, CountedStream.TABLES);

  /** Batches and replays are up to {@code spread} changes longer than their least. */
  private record Load(int leastBatch, int spread, int flushes, List<String> tables) {}

  @Test
  void everyRowAndSumIsExactOnOneServer(TestDatabase db) throws Exception {
    create(db, "", "", " SETTINGS non_replicated_deduplication_window = 1000");
    assertExact(db, killAndReplay(db.url(), db));
  }

  @Test
  void everyRowAndSumIsExactOnTwoReplicas(ClickHouseCluster cluster) throws Exception {
    try (TestDatabase db = cluster.createDatabase();
        FaultProxy balancer = FaultProxy.to(cluster.replica(0).url(), cluster.replica(1).url())) {
      create(db, " ON CLUSTER main", "Replicated", "");
      long last = killAndReplay(balancer.url(), db);
      cluster.sync(db);
      cluster.replicas().forEach(replica -> assertExact(db.on(replica), last));
    }
  }

  /** Only a writer with a backlog of large batches announces several at once. */
  @Test
  void everyRowIsExactAtFullSpeed(TestDatabase db) throws Exception {
    db.execute(
        "CREATE TABLE events (id Int64, amount Int64) ENGINE = MergeTree ORDER BY amount"
            + " SETTINGS non_replicated_deduplication_window = 1000");
    load = new Load(10_000, 10_000, 300_000, List.of("events"));

    long last = killAndReplay(db.url(), db);

    String sums = "SELECT count(), sum(cityHash64(toInt64(id), toInt64(amount))) FROM ";
    String source =
        "(SELECT number %% %s AS id, intDiv(number, 50) + 1 AS amount FROM numbers(1, %s))";
    assertThat(db.value(sums + "events"))
        .isEqualTo(db.value(sums + source.formatted(CountedStream.IDS, last)));
  }

  private static void create(TestDatabase db, String cluster, String kind, String settings) {
    String columns =
        cluster + " (id Int64, amount Int64%s) ENGINE = " + kind + "%s ORDER BY id" + settings;
    db.execute(
        "CREATE TABLE events" + columns.formatted("", "MergeTree"),
        "CREATE TABLE accounts"
            + columns.formatted(", _v UInt64, _d UInt8", "ReplacingMergeTree(_v, _d)"));
    for (String table : CountedStream.TABLES) {
      db.execute(
          "CREATE TABLE "
              + table
              + "_totals"
              + columns.formatted(", copies Int64", "SummingMergeTree"),
          "CREATE MATERIALIZED VIEW %1$s_view%2$s TO %1$s_totals AS SELECT id, amount, toInt64(1) AS copies FROM %1$s"
              .formatted(db.table(table), cluster));
    }
  }

  /** Returns the last offset. */
  private long killAndReplay(String url, TestDatabase db) throws Exception {
    long safe = 0;
    long sent = 0;
    for (int i = 0; i < KILLS; i++) {
      try (ChildJvm writer = start(url, db, safe, sent)) {
        // Every fourth dies early, while it is still recovering.
        writer.awaitAbove(i % 4 == 3 ? "sending" : "safe", i % 4 == 3 ? 0 : safe);
        Thread.sleep(random.nextInt(700));
        writer.kill();
        safe = Math.max(safe, writer.highest("safe"));
        sent = Math.max(sent, writer.highest("sending"));
      }
    }
    try (ChildJvm writer = start(url, db, safe, sent)) {
      writer.signal();
      writer.awaitSuccess();
      return writer.highest("sending");
    }
  }

  private ChildJvm start(String url, TestDatabase db, long safe, long sent) throws IOException {
    long older = Math.max(0, safe - random.nextInt(load.spread));
    return new ChildJvm(
        directory,
        CountedStream.class,
        url,
        db.name(),
        load.leastBatch + random.nextInt(load.spread),
        older,
        sent,
        load.flushes,
        String.join(",", load.tables));
  }

  private static void assertExact(TestDatabase db, long last) {
    Map<String, Long> copies = new TreeMap<>();
    Map<Long, String> newest = new TreeMap<>();
    Map<Long, LongSummaryStatistics> totals = new TreeMap<>();
    for (long offset = 1; offset <= last; offset++) {
      long id = offset % CountedStream.IDS;
      long amount = CountedStream.amount(offset);
      copies.merge(id + "\t" + amount, 1L, Long::sum);
      newest.put(id, id + "\t" + amount + "\t" + offset);
      totals.computeIfAbsent(id, unused -> new LongSummaryStatistics()).accept(amount);
    }
    assertThat(new TreeSet<>(db.rows("SELECT id, amount, count() FROM events GROUP BY id, amount")))
        .isEqualTo(
            copies.entrySet().stream()
                .map(row -> row.getKey() + "\t" + row.getValue())
                .collect(Collectors.toSet()));
    assertThat(db.rows("SELECT id, amount, _v FROM accounts FINAL ORDER BY id"))
        .containsExactlyElementsOf(newest.values());
    for (String table : CountedStream.TABLES) {
      assertThat(
              db.rows(
                  "SELECT sum(copies), sum(amount) FROM "
                      + table
                      + "_totals GROUP BY id ORDER BY id"))
          .isEqualTo(
              totals.values().stream()
                  .map(sums -> sums.getCount() + "\t" + sums.getSum())
                  .toList());
    }
  }
}
