package io.cdcwriter.testkit.harness;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.cdcwriter.testkit.ClickHouseCluster;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.TestDatabase;
import io.cdcwriter.testkit.harness.Step.Disruption;
import io.cdcwriter.testkit.harness.Step.Routing;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.regex.Pattern;

/**
 * Replicas behind a load balancer, and their disruptions. Lags and kills end on other threads,
 * because a request that waits for their end holds the {@link Network}'s lock. One thread uses this
 * at a time.
 */
final class Replicas implements Servers {
  private static final long LONGEST_LAG_MILLIS = 1000;
  private static final long WAITING_REQUEST_MILLIS = 60;
  private static final int UNREACHABLE_REQUESTS = 8;
  private static final int READ_ONLY_WRITES = 3;
  private static final Pattern WRITE =
      Pattern.compile("(?i)\\s*(INSERT|ALTER|TRUNCATE|SYSTEM SYNC)\\b");

  /** Turns a number of requests away from one replica. */
  private static final class Outage {
    private int replica;
    private int requests;

    void begin(int replica, int requests) {
      this.replica = replica;
      this.requests = requests;
    }

    boolean turnsAway(int asked) {
      if (asked != replica || requests == 0) {
        return false;
      }
      requests--;
      return true;
    }

    void end() {
      requests = 0;
    }
  }

  private final ClickHouseCluster cluster;
  private final TestDatabase db;
  private final Lag lag;
  private final Outage unreachable = new Outage();
  private final Outage readOnly = new Outage();
  private final Random random = new Random(1);
  private final ScheduledExecutorService timers = Executors.newScheduledThreadPool(2);
  private Future<?> lagEnd = CompletableFuture.completedFuture(null);
  private CompletableFuture<?> restart = CompletableFuture.completedFuture(null);
  private Routing routing = Routing.STICKY;
  private int current;

  Replicas(ClickHouseCluster cluster, Story story) {
    this.cluster = cluster;
    db = cluster.createDatabase();
    lag = new Lag(cluster, story);
  }

  @Override
  public List<TestDatabase> databases() {
    return cluster.replicas().stream().map(db::on).toList();
  }

  @Override
  public boolean areReplicas() {
    return true;
  }

  /** A lag goes on, since a new pipeline has to read what the one before it stored. */
  @Override
  public FaultProxy newProxy() {
    endOutages();
    return FaultProxy.to(db.url(), cluster.urls().stream().skip(1).toArray(String[]::new));
  }

  @Override
  public Fault routed(Fault fault) {
    return exchange -> {
      int replica = choose();
      exchange.routeTo(replica);
      if (WRITE.matcher(exchange.request().sql()).lookingAt() && readOnly.turnsAway(replica)) {
        exchange.reply(Reply.error(242, "Table is in readonly mode"));
        return;
      }
      Future<?> waiting =
          timers.schedule(() -> lag.endAt(replica), WAITING_REQUEST_MILLIS, MILLISECONDS);
      try {
        fault.apply(exchange);
      } finally {
        waiting.cancel(false);
      }
    };
  }

  private int choose() {
    int count = cluster.replicas().size();
    current =
        switch (routing) {
          case STICKY -> current;
          case SWITCH, ROUND_ROBIN -> (current + 1) % count;
          case RANDOM -> random.nextInt(count);
        };
    if (routing == Routing.SWITCH) {
      routing = Routing.STICKY;
    }
    if (unreachable.turnsAway(current) || !cluster.replica(current).isRunning()) {
      current = (current + 1) % count;
    }
    return current;
  }

  @Override
  public String place() {
    return " at r" + current;
  }

  void route(Routing routing) {
    this.routing = routing;
  }

  /**
   * Starts the lag that every disruption brings. It comes before the insert that the disruption is
   * tied to, whose rows then stay on one replica.
   */
  void prepare(Disruption disruption) {
    if (disruption != Disruption.LAG) {
      endOutages(); // One at a time, so that some replica always answers.
    }
    lagEnd.cancel(false);
    lag.begin();
    lagEnd = timers.schedule(lag::end, LONGEST_LAG_MILLIS, MILLISECONDS);
  }

  void disrupt(Disruption disruption) {
    switch (disruption) {
      case LAG -> {}
      case READ_ONLY -> readOnly.begin(current, READ_ONLY_WRITES);
      case UNREACHABLE -> unreachable.begin(current, UNREACHABLE_REQUESTS);
      case KILL -> {
        lag.forget(current);
        cluster.replica(current).kill();
        restart =
            CompletableFuture.runAsync(cluster.replica(current)::start, timers)
                .thenRun(cluster::awaitWritable);
      }
      case KILL_COORDINATOR -> {
        cluster.killCoordinator();
        restart = CompletableFuture.runAsync(cluster::startCoordinator, timers);
      }
    }
  }

  private void endOutages() {
    unreachable.end();
    readOnly.end();
    restart.join();
  }

  @Override
  public void sync() {
    endOutages();
    lag.end();
    cluster.sync(db);
  }

  @Override
  public void close() {
    try (db) {
      endOutages();
      lag.end();
    } finally {
      timers.shutdownNow();
    }
  }
}
