package io.cdcwriter.internal.transport;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.cdcwriter.internal.Threads;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.codec.column.NativeReader;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Watchdog.Watch;
import java.io.OutputStream;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Sends every request to one endpoint, under a deadline, and moves to the next when it fails. */
public final class HttpTransport implements Server {
  /** A balancer that picks one of two servers at random then goes unseen once in 128 times. */
  private static final int PROBES_PER_URL = 8;

  private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(3);

  private final Duration requestTimeout;
  private final List<Endpoint> endpoints;
  private final QueryClient queries;
  private final Map<Endpoint, PinnedSettings> pinned = new ConcurrentHashMap<>();
  private final AtomicInteger current = new AtomicInteger();
  private final Cache<UUID, Boolean> recentDelays =
      Caffeine.newBuilder()
          .maximumSize(100)
          .expireAfterWrite(Duration.ofMinutes(5))
          .executor(Runnable::run)
          .build();
  private final Semaphore connections = new Semaphore(Connection.MAX_REQUESTS, true);
  private final Watchdog watchdog = new Watchdog();
  private volatile boolean hasSucceeded;
  private volatile boolean closed;

  public HttpTransport(Connection connection) {
    requestTimeout = connection.requestTimeout();
    endpoints = connection.endpoints().stream().map(uri -> new Endpoint(uri, connection)).toList();
    queries = new QueryClient(connection);
  }

  @Override
  public void select(Statement query, Consumer<Row> rows) {
    Endpoint endpoint = endpoints.get(current.get());
    select(endpoint, query.only(settings(endpoint).forSelect(query)), rows);
  }

  @Override
  public void execute(Statement statement) {
    Endpoint endpoint = endpoints.get(current.get());
    Statement sent = statement.only(settings(endpoint).forStatement(statement));
    query(endpoint, sent, (body, zone) -> body.transferTo(OutputStream.nullOutputStream()));
  }

  @Override
  public void insert(TableName table, NativeBlock block, Map<String, String> own) {
    Endpoint endpoint = endpoints.get(current.get());
    PinnedSettings settings = settings(endpoint);
    settings.checkWrites();
    Map<String, String> all = settings.forInsert(block.rows(), own);
    String queryId = own.containsKey(QUERY_ID) ? own.get(QUERY_ID) : UUID.randomUUID().toString();
    send(endpoint, requestTimeout, watch -> endpoint.insert(table, block, queryId, all, watch));
  }

  @Override
  public ServerVersion version() {
    return settings(endpoints.get(current.get())).version();
  }

  @Override
  public Map<URI, Set<Row>> askEach(Statement query) {
    Map<URI, Set<Row>> answers = new HashMap<>();
    for (Endpoint endpoint : endpoints) {
      for (int probe = 0; probe < PROBES_PER_URL; probe++) {
        // Some balancers choose a server for each connection, and not for each request.
        queries.closeIdleConnections();
        Set<Row> rows = new HashSet<>();
        try {
          select(endpoint, query.withTimeout(PROBE_TIMEOUT), rows::add);
        } catch (ServerFault fault) {
          if (fault.code() == 0) {
            break;
          }
          if (!fault.isUnknownTable()) {
            throw fault;
          }
        }
        answers.computeIfAbsent(endpoint.uri(), uri -> new HashSet<>()).addAll(rows);
      }
    }
    return answers;
  }

  @Override
  public void failOver() {
    current.updateAndGet(index -> (index + 1) % endpoints.size());
    recentDelays.put(UUID.randomUUID(), true);
  }

  @Override
  public Duration catchUpLimit() {
    recentDelays.cleanUp();
    long rounds = Math.min(4, recentDelays.estimatedSize() / endpoints.size());
    return Collections.min(List.of(Duration.ofSeconds(5 << rounds), requestTimeout));
  }

  @Override
  public Set<String> serversMet() {
    return pinned.values().stream().map(PinnedSettings::serverId).collect(Collectors.toSet());
  }

  private PinnedSettings settings(Endpoint endpoint) {
    PinnedSettings settings = pinned.get(endpoint);
    if (settings == null) {
      try {
        settings = new PinnedSettings(endpoint.uri(), query -> ask(endpoint, query));
      } catch (ServerFault fault) {
        throw failOver(endpoint, fault);
      }
      pinned.put(endpoint, settings);
    }
    return settings;
  }

  /** Sends a query of the transport's own, whose failure says that the caller's was not sent. */
  private Row ask(Endpoint endpoint, Statement query) {
    List<Row> rows = new ArrayList<>();
    try {
      select(endpoint, query, rows::add);
    } catch (ServerFault fault) {
      throw fault.beforeSending();
    }
    return rows.get(0);
  }

  private void select(Endpoint endpoint, Statement query, Consumer<Row> rows) {
    query(
        endpoint,
        query,
        (body, zone) ->
            NativeReader.read(
                body, zone, (List<@Nullable Object> values) -> hand(new Row(values), rows)));
  }

  private void query(Endpoint endpoint, Statement query, ResultReader reader) {
    Duration timeout = Objects.requireNonNullElse(query.timeout(), requestTimeout);
    send(endpoint, timeout, watch -> queries.query(endpoint.uri(), query, reader, watch));
  }

  private static void hand(Row row, Consumer<Row> rows) {
    try {
      rows.accept(row);
    } catch (RuntimeException e) {
      throw new ConsumerFailure(e);
    }
  }

  private interface Request {
    void send(Watch watch) throws Exception;
  }

  /** Carries the caller's own exception past the code that would blame the server for it. */
  private static final class ConsumerFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final RuntimeException original;

    ConsumerFailure(RuntimeException original) {
      this.original = original;
    }
  }

  private void send(Endpoint endpoint, Duration timeout, Request request) {
    requireOpen();
    try {
      connections.acquire();
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }

    try (Watch watch = watchdog.watch(timeout)) {
      try {
        request.send(watch);
        hasSucceeded = true;
      } catch (ConsumerFailure e) {
        throw e.original;
      } catch (Exception e) {
        if (Thread.currentThread().isInterrupted()) {
          throw Threads.interrupted();
        }
        requireOpen();
        throw failOver(endpoint, explain(endpoint, e, watch.expired(), timeout));
      }
    } finally {
      connections.release();
    }
  }

  private ServerFault failOver(Endpoint endpoint, ServerFault fault) {
    if (fault.isTimeout()) {
      recentDelays.put(UUID.randomUUID(), true);
    }
    if (fault.code() == Session.NOT_FOUND) {
      // A balancer that picks a server for each connection would otherwise repeat its choice.
      queries.closeIdleConnections();
      endpoint.closeNextConnection();
    }
    if (fault.blamesEndpoint()) {
      int failed = endpoints.indexOf(endpoint);
      current.compareAndSet(failed, (failed + 1) % endpoints.size());
    }
    return fault;
  }

  private ServerFault explain(
      Endpoint endpoint, Exception failure, boolean late, Duration timeout) {
    ServerFault fault = Faults.translate(endpoint.uri(), failure);
    if (fault.code() != 0 || !fault.mayHaveLanded()) {
      return fault;
    }
    if (late) {
      String message = "no reply from " + endpoint.uri() + " in " + timeout.toMillis() + " ms";
      return ServerFault.outside(message, ErrorRules.noReply(true), null);
    }
    // In TLS 1.3 the server's refusal comes after the handshake, and a reset can overtake it.
    boolean hungUp = fault.getCause() != null && endpoint.uri().getScheme().equals("https");
    return hungUp && !hasSucceeded
        ? ServerFault.outside(
            fault.getMessage() + " (does it want a client certificate?)",
            ErrorRules.noReply(true),
            fault.getCause())
        : fault;
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("The writer is closed");
    }
  }

  @Override
  public void close() {
    closed = true;
    endpoints.forEach(Endpoint::close);
    queries.close();
    watchdog.close();
  }
}
