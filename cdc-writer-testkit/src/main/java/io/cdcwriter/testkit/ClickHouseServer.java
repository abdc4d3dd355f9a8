package io.cdcwriter.testkit;

import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A real ClickHouse to test against. Thread-safe, and usable without JUnit. */
public sealed class ClickHouseServer permits KillableServer {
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

  ClickHouseServer(Engine engine) {
    this("http://" + ServerConfig.LOOPBACK + ":" + engine.port(), "default", "");
  }

  /**
   * Returns this JVM's server, starting it on first use. It is the one at {@code CLICKHOUSE_URL}
   * (with {@code CLICKHOUSE_USER} and {@code CLICKHOUSE_PASSWORD}) if that is set, else a container
   * if Docker answers, else chDB, which pip installs once into the user's cache. A server that is
   * started here listens on loopback only and ends with the JVM.
   *
   * @throws IllegalStateException no server could be had; the message says what to install
   */
  public static ClickHouseServer shared() {
    if (Shared.INSTANCE.server == null) {
      RuntimeException failure = Objects.requireNonNull(Shared.INSTANCE.failure);
      throw new IllegalStateException(failure.getMessage(), failure);
    }
    return Shared.INSTANCE.server;
  }

  /**
   * Starts a private server for crash tests, whatever {@code CLICKHOUSE_URL} says.
   *
   * @throws IllegalStateException no server could be started; the message says what to install
   */
  public static KillableServer startKillable() {
    Engine engine = Engines.launch();
    try {
      KillableServer server = new KillableServer(engine);
      server.prepare();
      return server;
    } catch (RuntimeException e) {
      engine.close();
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

  /** False on chDB, however it was reached. */
  public boolean isFullServer() {
    return has(Feature.FULL_SERVER);
  }

  /** Asks the server, once. A feature that this user may not see counts as missing. */
  public boolean has(Feature feature) {
    return features.computeIfAbsent(feature, this::probe);
  }

  /** Creates an empty database with a name of its own. */
  public TestDatabase createDatabase() {
    String name = "test_" + Long.toHexString(UUID.randomUUID().getLeastSignificantBits());
    client.query("CREATE DATABASE " + name);
    return new TestDatabase(this, name);
  }

  private boolean probe(Feature feature) {
    try {
      if (feature == Feature.QUERY_LOG) {
        client.query("SYSTEM FLUSH LOGS query_log"); // The first flush creates the table.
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
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(2);
    while (true) {
      try {
        client.query("SELECT 1");
        return;
      } catch (UncheckedIOException e) {
        if (System.nanoTime() - deadline > 0) {
          throw e;
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
      }
    }
  }

  /** Holds the failure too, so that each test reports it at once instead of trying again. */
  private record Shared(
      @Nullable ClickHouseServer server,
      // Keeps the supervisor's pipe from being collected, which would end the server.
      @Nullable Engine engine,
      @Nullable RuntimeException failure) {
    static final Shared INSTANCE = open();

    private static Shared open() {
      Map<String, String> env = System.getenv();
      String url = env.getOrDefault("CLICKHOUSE_URL", "");
      try {
        if (!url.isEmpty()) {
          return new Shared(connect(url, env), null, null);
        }
        Engine engine = Engines.launch();
        ClickHouseServer server = new ClickHouseServer(engine);
        server.prepare();
        return new Shared(server, engine, null);
      } catch (RuntimeException e) {
        return new Shared(null, null, e);
      }
    }

    private static ClickHouseServer connect(String url, Map<String, String> env) {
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
}
