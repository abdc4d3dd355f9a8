package io.cdcwriter.testkit;

import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A real ClickHouse to test against. Thread-safe, and usable without JUnit. */
public sealed class ClickHouseServer permits KillableServer {
  private static final Once<ClickHouseServer> GIVEN = new Once<>(ClickHouseServer::connect);
  private static final Map<String, Once<KillableServer>> STARTED = new ConcurrentHashMap<>();

  private final String url;
  private final String user;
  private final String password;
  private final Map<Feature, Boolean> features = new ConcurrentHashMap<>();
  final SqlClient client;

  ClickHouseServer(String url, String user, String password) {
    this.url = url.endsWith("/") ? url.substring(0, url.length() - 1) : url;
    this.user = user;
    this.password = password;
    this.client = new SqlClient(this.url, user, password);
  }

  /**
   * Returns this JVM's server, starting it on first use. It has the version in the system property
   * {@code clickhouse.version}. Without that, it is the one at {@code CLICKHOUSE_URL} (with {@code
   * CLICKHOUSE_USER} and {@code CLICKHOUSE_PASSWORD}) if that is set, and otherwise 26.11.
   *
   * @throws IllegalStateException no server could be had; the message says what to install
   */
  public static ClickHouseServer shared() {
    boolean given = !System.getenv().getOrDefault("CLICKHOUSE_URL", "").isEmpty();
    return given && Engines.askedVersion().isEmpty() ? GIVEN.get() : shared(Engines.version());
  }

  /**
   * Returns this JVM's single server of a version, starting it on first use. It is a container if
   * Docker answers, and otherwise chDB, which pip installs once into the user's cache. It listens
   * on loopback only and ends with the JVM.
   *
   * @param version 24.8, 25.5, 25.8 or 26.11; with Docker, any tag of the official image
   * @throws IllegalStateException no server could be started; the message says what to install
   */
  public static ClickHouseServer shared(String version) {
    return STARTED.computeIfAbsent(version, v -> new Once<>(() -> startKillable(v))).get();
  }

  /**
   * Starts a private server for crash tests, of the version in {@code clickhouse.version} or else
   * 26.11, whatever {@code CLICKHOUSE_URL} says.
   *
   * @throws IllegalStateException no server could be started; the message says what to install
   */
  public static KillableServer startKillable() {
    return startKillable(Engines.version());
  }

  /** Starts a private server of a version that {@link #shared(String)} takes. */
  public static KillableServer startKillable(String version) {
    KillableServer server = new KillableServer(Engines.startSingle(Engines.host(), version));
    try {
      server.prepare();
      return server;
    } catch (RuntimeException e) {
      server.close();
      throw e;
    }
  }

  /** Returns the HTTP address, with no trailing slash. */
  public String url() {
    return url;
  }

  public String user() {
    return user;
  }

  public String password() {
    return password;
  }

  /** Asks the server for its version, such as {@code 25.8.2.1}. */
  public String version() {
    return client.query("SELECT version()").strip();
  }

  /** Whether the server's version is this one, such as {@code 25.8}, or later. */
  public boolean isAtLeast(String version) {
    return Arrays.compare(numbers(version()), numbers(version)) >= 0;
  }

  private static int[] numbers(String version) {
    return Arrays.stream(version.split("\\.")).mapToInt(Integer::parseInt).toArray();
  }

  /** False on chDB's 26.11, however it was reached. */
  public boolean isFullServer() {
    return has(Feature.FULL_SERVER);
  }

  /** Asks the server, once. A feature that this user may not see counts as missing. */
  public boolean has(Feature feature) {
    return features.computeIfAbsent(feature, this::probe);
  }

  /** Creates an empty database with a name of its own. */
  public TestDatabase createDatabase() {
    String name = TestDatabase.newName();
    client.query("CREATE DATABASE " + name);
    return new TestDatabase(this, name, () -> dropDatabase(name));
  }

  final void dropDatabase(String name) {
    client.query("DROP DATABASE IF EXISTS " + name + " SYNC");
  }

  private boolean probe(Feature feature) {
    try {
      if (feature == Feature.QUERY_LOG) {
        // The first flush creates the table.
        client.query(isAtLeast("25.5") ? "SYSTEM FLUSH LOGS query_log" : "SYSTEM FLUSH LOGS");
      }
      return client.query(feature.probe).strip().equals("1");
    } catch (IllegalStateException refused) {
      return false;
    }
  }

  final void prepare() {
    awaitReady();
    for (String database : new String[] {"s1", "s2", "partial"}) {
      client.query("CREATE DATABASE " + database);
    }
  }

  final void awaitReady() {
    Await.until(url + " answers", () -> client.query("SELECT 1").strip().equals("1"));
  }

  private static ClickHouseServer connect() {
    Map<String, String> env = System.getenv();
    String url = env.getOrDefault("CLICKHOUSE_URL", "");
    if (!url.matches("https?://[^\\s@?#]+")) {
      throw new IllegalStateException(
          "CLICKHOUSE_URL must look like http://localhost:8123. Give the login in"
              + " CLICKHOUSE_USER and CLICKHOUSE_PASSWORD.");
    }
    ClickHouseServer server =
        new ClickHouseServer(
            url,
            env.getOrDefault("CLICKHOUSE_USER", "default"),
            env.getOrDefault("CLICKHOUSE_PASSWORD", ""));
    try {
      server.client.query("SELECT 1");
      return server;
    } catch (RuntimeException e) {
      throw new IllegalStateException(
          "Check CLICKHOUSE_URL, CLICKHOUSE_USER and CLICKHOUSE_PASSWORD: " + e.getMessage(), e);
    }
  }
}
