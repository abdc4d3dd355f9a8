package io.cdcwriter.clickhouse;

import io.cdcwriter.CdcListener;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.DeadLetterSink;
import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.Settings;
import io.cdcwriter.internal.deadletter.LetterPages;
import io.cdcwriter.internal.schema.Topology;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Connection;
import io.cdcwriter.internal.transport.HttpTransport;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.writer.DefaultCdcWriter;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * Builds a {@link CdcWriter} for ClickHouse.
 *
 * <pre>{@code
 * try (CdcWriter cdc = ClickHouseCdc.builder().url("http://localhost:8123").build()) {
 *   cdc.table("shop.orders").write(Change.upsert(41, Map.of("id", 1, "status", "new")));
 * }
 * }</pre>
 */
public final class ClickHouseCdc {
  private ClickHouseCdc() {}

  public static Builder builder() {
    return new Builder();
  }

  /** A writer's settings. Only the URL is required. A bad value is refused at once. */
  public static final class Builder {
    private static final long MIB = 1 << 20;
    private static final Duration LONGEST = Duration.ofDays(3650);

    private List<URI> endpoints = List.of();
    private @Nullable String user;
    private String password = "";
    private @Nullable String token;
    private @Nullable SSLContext tls;
    private @Nullable InetSocketAddress proxy;
    private boolean compress;
    private String cluster = "";
    private boolean allowDdl = true;
    private @Nullable DeadLetterSink deadLetters;
    private @Nullable TableName deadLetterTable;
    private double badShare = 0.5;
    private int badRowsTolerated = 1000;
    private int batchRows = 100_000;
    private long batchBytes;
    private Duration linger = Duration.ofSeconds(1);
    private long memoryBudget = Math.min(256 * MIB, Runtime.getRuntime().maxMemory() / 4);
    private Duration maxBlock = Duration.ofMinutes(1);
    private Duration requestTimeout = Duration.ofMinutes(1);
    private Duration retryFor = ServerFault.FOR_EVER;
    private @Nullable Duration openTimeout;
    private Duration firstBackoff = Duration.ofMillis(100);
    private Duration maxBackoff = Duration.ofSeconds(10);
    private Duration closeTimeout = Duration.ofMinutes(1);
    private CdcListener listener = new CdcListener() {};

    private Builder() {}

    /**
     * Sets the HTTP address, such as {@code http://localhost:8123}. With several, which must serve
     * the same data, requests go to one until it fails, and then to the next.
     */
    public Builder url(String... urls) {
      require(urls.length > 0, "Give at least one URL");
      endpoints = Arrays.stream(urls).map(Builder::endpoint).toList();
      return this;
    }

    /** The URL stays out of the message, as it may hold a password. */
    private static URI endpoint(String url) {
      require(
          url.matches("https?://([\\w.-]+|\\[[\\p{XDigit}:.]+])(:\\d{1,5})?(/[\\w./~-]*)?"),
          "A URL must look like http://localhost:8123, with no login and no parameters");
      URI uri = URI.create(url);
      require(uri.getPort() <= 65_535, "A URL's port cannot exceed 65535");
      int port = uri.getScheme().equals("https") ? 443 : 80;
      // client-v2 knows no default port.
      return url.matches(".*:\\d+(/.*)?")
          ? uri
          : URI.create(url.replaceFirst("(//[^/]+)", "$1:" + port));
    }

    /** Sets the login. The default is the user {@code default}, with no password. */
    public Builder credentials(String user, String password) {
      require(
          !user.isEmpty() && !user.contains(":"),
          "A user's name cannot be empty or hold a colon, which an HTTP login cannot carry");
      this.user = user;
      this.password = Objects.requireNonNull(password, "password");
      return this;
    }

    /** Logs in with a bearer token instead. */
    public Builder accessToken(String token) {
      require(token.matches("\\p{Graph}+"), "A token is printable ASCII without spaces");
      this.token = token;
      return this;
    }

    /** Sets the trust and the client certificate for https. The default is the JVM's. */
    public Builder sslContext(SSLContext context) {
      tls = Objects.requireNonNull(context, "context");
      return this;
    }

    /** Sends every request through this HTTP proxy. */
    public Builder proxy(String host, int port) {
      require(
          host.matches("[\\w.-]+|\\[?[\\p{XDigit}:.]+]?"),
          "A proxy's host is a name or an address, not a URL");
      proxy = InetSocketAddress.createUnresolved(host, port);
      return this;
    }

    /** Compresses inserts with LZ4, which pays on a slow network. Off by default. */
    public Builder compress(boolean compress) {
      this.compress = compress;
      return this;
    }

    /**
     * Runs the writer's DDL ON CLUSTER, and creates its tables as Replicated ones. Without it, the
     * writer looks for the cluster when it finds that a new table needs replicas.
     */
    public Builder cluster(String name) {
      cluster = Objects.requireNonNull(name, "name");
      return this;
    }

    /** With false, a table that needs DDL stops and prints the statement. True by default. */
    public Builder allowDdl(boolean allow) {
      allowDdl = allow;
      return this;
    }

    /**
     * Sets bad rows aside here, such as in a {@link DeadLetterFile}. Without a sink, a bad row
     * stops its table.
     */
    public Builder deadLetters(DeadLetterSink sink) {
      deadLetters = Objects.requireNonNull(sink, "sink");
      return this;
    }

    /**
     * Sets bad rows aside in this table of the same server, which is created with its first letter.
     *
     * @param name {@code database.table}
     */
    public Builder deadLetterTable(String name) {
      deadLetterTable = TableName.parse(name);
      return this;
    }

    /**
     * Connects with these settings, and hands over the letters that a {@linkplain #deadLetterTable
     * dead-letter table} holds now, oldest first. They stay in the table. What the consumer throws
     * ends the reading and is passed on.
     *
     * @throws io.cdcwriter.CdcException the table is missing, denied or unreachable, or a row is no
     *     letter
     */
    public void readDeadLetterTable(String name, Consumer<? super DeadLetter> consumer) {
      TableName table = TableName.parse(name);
      Settings settings = settings();
      try (Server server = new HttpTransport(settings.connection())) {
        Topology topology = new Topology(server, settings.cluster(), endpoints.size());
        new LetterPages(table, server, topology, settings.unstored())
            .read(consumer, settings.openRetry(), settings.retry());
      }
    }

    /**
     * Stops a table, despite a sink, once some stretch of its changes has {@code tolerated} bad
     * rows more than the share allows. The defaults are 0.5 and 1,000. A share of 1 never stops it.
     */
    public Builder badRowCeiling(double share, int tolerated) {
      require(share >= 0 && share <= 1, "The share of bad rows must be from 0 to 1");
      require(tolerated >= 0, "The number of tolerated rows cannot be negative");
      badShare = share;
      badRowsTolerated = tolerated;
      return this;
    }

    /** Sends a table's batch when it has this many changes. The default is 100,000. */
    public Builder batchRows(int rows) {
      require(rows > 0 && rows <= 10_000_000, "batchRows must be from 1 to 10,000,000");
      batchRows = rows;
      return this;
    }

    /**
     * Sends a table's batch when it takes this much heap. The default is 32 MiB, or a quarter of
     * the memory budget if that is less.
     */
    public Builder batchBytes(long bytes) {
      require(bytes > 0 && bytes <= 512 * MIB, "batchBytes must be from 1 byte to 512 MiB");
      batchBytes = bytes;
      return this;
    }

    /** Sends a table's batch when its first change is this old. The default is 1 second. */
    public Builder linger(Duration linger) {
      this.linger = notNegative(linger, "linger");
      return this;
    }

    /**
     * Limits the heap that unsettled changes take, in all tables together. One row may take a
     * quarter of it. The default is 256 MiB, or a quarter of the heap if that is less.
     */
    public Builder memoryBudget(long bytes) {
      require(bytes >= 1 << 16, "memoryBudget must be at least 64 KiB");
      memoryBudget = bytes;
      return this;
    }

    /** Limits how long a write waits for room in the budget. The default is 1 minute. */
    public Builder maxBlock(Duration limit) {
      maxBlock = notNegative(limit, "maxBlock");
      return this;
    }

    /** Limits one request, from connecting to the end of its reply. The default is 1 minute. */
    public Builder requestTimeout(Duration limit) {
      requestTimeout = positive(limit, "requestTimeout");
      return this;
    }

    /**
     * Limits how long a failing request is repeated before its table stops. By default a table
     * outlasts any outage, and a call that waits for the server gives up after some minutes.
     */
    public Builder retryFor(Duration limit) {
      retryFor = notNegative(limit, "retryFor");
      return this;
    }

    /**
     * Limits how long opening or inspecting a table waits for a server that is away, such as an
     * idle ClickHouse Cloud service that has to wake. The default is 3 seconds.
     */
    public Builder openTimeout(Duration limit) {
      openTimeout = notNegative(limit, "openTimeout");
      return this;
    }

    /** Sets the pause between attempts, which doubles. The defaults are 100 ms and 10 seconds. */
    public Builder backoff(Duration first, Duration max) {
      require(first.compareTo(max) <= 0, "The first backoff cannot exceed the longest");
      firstBackoff = positive(first, "backoff");
      maxBackoff = positive(max, "backoff");
      return this;
    }

    /** Limits how long closing waits for changes to settle. The default is 1 minute. */
    public Builder closeTimeout(Duration limit) {
      closeTimeout = notNegative(limit, "closeTimeout");
      return this;
    }

    public Builder listener(CdcListener listener) {
      this.listener = Objects.requireNonNull(listener, "listener");
      return this;
    }

    /**
     * Returns a new writer, which the caller must close. It does not contact the server yet.
     *
     * @throws IllegalArgumentException the URL is missing, or settings conflict
     */
    public CdcWriter build() {
      return build(Clock.SYSTEM);
    }

    CdcWriter build(Clock clock) {
      return new DefaultCdcWriter(Services.start(settings(), clock));
    }

    Settings settings() {
      require(!endpoints.isEmpty(), "Set the URL, such as url(\"http://localhost:8123\")");
      require(user == null || token == null, "Set credentials or an access token, not both");
      require(
          tls == null || endpoints.stream().allMatch(uri -> uri.getScheme().equals("https")),
          "An SSL context is set, but a URL is not https");
      require(
          batchBytes <= memoryBudget,
          "batchBytes cannot exceed the memory budget of " + memoryBudget);
      require(
          deadLetters == null || deadLetterTable == null,
          "Set a dead-letter sink or a dead-letter table, not both");
      String login = Objects.requireNonNullElse(user, "default");
      Duration callerLimit =
          retryFor.equals(ServerFault.FOR_EVER) ? Duration.ofMinutes(5) : retryFor;
      return new Settings(
          new Connection(endpoints, login, password, token, tls, proxy, compress, requestTimeout),
          cluster,
          allowDdl,
          deadLetters,
          deadLetterTable,
          new UnstoredValueAdapter(),
          badShare,
          badRowsTolerated,
          batchRows,
          batchBytes > 0 ? batchBytes : Math.min(32 * MIB, memoryBudget / 4),
          linger,
          memoryBudget,
          maxBlock,
          new Retry(callerLimit, firstBackoff, maxBackoff, endpoints.size(), fault -> {}),
          retryFor,
          Objects.requireNonNullElse(
              openTimeout, Collections.min(List.of(retryFor, Duration.ofSeconds(3)))),
          closeTimeout,
          listener);
    }

    private static Duration positive(Duration duration, String name) {
      require(duration.compareTo(Duration.ofMillis(1)) >= 0, name + " must be at least 1 ms");
      return notNegative(duration, name);
    }

    private static Duration notNegative(Duration duration, String name) {
      require(
          !duration.isNegative() && duration.compareTo(LONGEST) <= 0,
          name + " must be from zero to ten years");
      return duration;
    }

    private static void require(boolean condition, String message) {
      if (!condition) {
        throw new IllegalArgumentException(message);
      }
    }
  }
}
