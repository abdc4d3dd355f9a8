package io.cdcwriter.testkit;

import java.util.List;

/**
 * Full servers that are the replicas of one shard, and their coordinator. Thread-safe.
 *
 * <p>They form the cluster {@code main}, with the macros {@code cluster}, {@code shard} (1) and
 * {@code replica} (r0, r1 and so on). In a second cluster, {@code shards}, each is a shard of its
 * own. They have the users and the query log of a single server.
 */
public final class ClickHouseCluster implements AutoCloseable {
  private static final Once<ClickHouseCluster> SHARED =
      new Once<>(() -> start(Engines.fullVersion(), 2));

  private final Engine coordinator;
  private final List<KillableServer> replicas;

  private ClickHouseCluster(List<Engine> engines) {
    coordinator = engines.get(0);
    replicas = engines.stream().skip(1).map(KillableServer::new).toList();
  }

  /**
   * Returns this JVM's two replicas, starting them on first use. Their version is {@code
   * clickhouse.version} if that can be had as a full server, and otherwise 25.8. A test must undo
   * its kills and lags, for which there is {@link #restore()}, and must not close them.
   */
  public static ClickHouseCluster shared() {
    return SHARED.get();
  }

  /**
   * Starts a private cluster.
   *
   * @param version 24.8, 25.5 or 25.8; with Docker, any tag of the official image
   * @throws IllegalStateException it could not be started; the message says what to install
   */
  public static ClickHouseCluster start(String version, int replicas) {
    if (replicas < 1) {
      throw new IllegalArgumentException("A cluster needs at least one replica");
    }
    ClickHouseCluster cluster =
        new ClickHouseCluster(Engines.startCluster(Engines.host(), version, replicas));
    try {
      cluster.replicas.forEach(KillableServer::prepare);
      cluster.awaitWritable();
      return cluster;
    } catch (RuntimeException e) {
      cluster.close();
      throw e;
    }
  }

  /** Returns the name for {@code ON CLUSTER}. */
  public String name() {
    return "main";
  }

  public List<KillableServer> replicas() {
    return replicas;
  }

  /** Returns a replica, counted from 0. */
  public KillableServer replica(int index) {
    return replicas.get(index);
  }

  public List<String> urls() {
    return replicas.stream().map(KillableServer::url).toList();
  }

  /**
   * Creates an empty database on every replica, and returns it as replica 0 sees it. Closing it
   * drops it on those that are running, for which the coordinator must be up.
   */
  public TestDatabase createDatabase() {
    return create(TestDatabase.newName(), "");
  }

  /** Is like {@link #createDatabase()}, with {@code ENGINE = Replicated}. */
  public TestDatabase createReplicatedDatabase() {
    String name = TestDatabase.newName();
    return create(name, " ENGINE = Replicated('/databases/" + name + "', '{shard}', '{replica}')");
  }

  private TestDatabase create(String name, String engine) {
    replicas.forEach(replica -> replica.client.query("CREATE DATABASE " + name + engine));
    return new TestDatabase(
        replica(0), name, () -> running().forEach(replica -> replica.dropDatabase(name)));
  }

  /**
   * Stops a replica from fetching parts, until {@link #catchUp} or its restart. This holds for the
   * tables that it has now, in all databases, and not for tables created later.
   */
  public void lag(int replica) {
    replica(replica).client.query("SYSTEM STOP FETCHES");
  }

  /** Lets a replica fetch parts again. {@link #sync} waits until it has them. */
  public void catchUp(int replica) {
    replica(replica).client.query("SYSTEM START FETCHES");
  }

  /** Waits until each running replica has every part of the database's tables. None may lag. */
  public void sync(TestDatabase db) {
    for (KillableServer replica : running()) {
      TestDatabase there = db.on(replica);
      for (String table :
          there.rows("SELECT hex(table) FROM system.replicas WHERE database = currentDatabase()")) {
        // A table is read-only for a moment after it was created or attached.
        Await.until("the tables at " + replica.url() + " are writable", () -> isWritable(there));
        there.execute("SYSTEM SYNC REPLICA `" + table.replaceAll("..", "\\\\x$0") + "`");
      }
    }
  }

  private static boolean isWritable(TestDatabase db) {
    return db.rows(
            "SELECT 1 FROM system.replicas WHERE database = currentDatabase() AND is_readonly")
        .isEmpty();
  }

  /** Sends SIGKILL to the coordinator, which makes Replicated tables read-only. */
  public void killCoordinator() {
    coordinator.kill();
  }

  /** Starts the coordinator on its old data, and waits until the tables are writable again. */
  public void startCoordinator() {
    coordinator.start();
    awaitWritable();
  }

  /** Waits until each running replica reaches the coordinator and has no read-only table. */
  public void awaitWritable() {
    for (KillableServer replica : running()) {
      Await.until(
          "the tables at " + replica.url() + " are writable",
          () -> {
            replica.client.query("SELECT name FROM system.zookeeper WHERE path = '/'");
            return replica
                .client
                .query("SELECT 1 FROM system.replicas WHERE is_readonly OR is_session_expired")
                .isEmpty();
          });
    }
  }

  /** Starts whatever was killed, ends every lag, and waits until the tables are writable. */
  public void restore() {
    coordinator.start();
    for (int index = 0; index < replicas.size(); index++) {
      replica(index).start();
      catchUp(index);
    }
    awaitWritable();
  }

  private List<KillableServer> running() {
    return replicas.stream().filter(KillableServer::isRunning).toList();
  }

  /** Ends the servers and removes their data. */
  @Override
  public void close() {
    replicas.forEach(KillableServer::close);
    coordinator.close();
  }
}
