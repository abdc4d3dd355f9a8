package io.cdcwriter.internal.transport;

import io.cdcwriter.clickhouse.ErrorClassifier;
import io.cdcwriter.internal.Threads;
import io.cdcwriter.internal.codec.NativeBlock;
import io.cdcwriter.internal.codec.NativeReader;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Watchdog.Watch;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sends every request to one endpoint, under a deadline, and moves to the next when it fails. */
final class HttpServer implements Server {
  private final Duration requestTimeout;
  private final List<Endpoint> endpoints;
  private final Reads reads;
  private final AtomicInteger current = new AtomicInteger();
  private final Semaphore connections = new Semaphore(Connection.MAX_REQUESTS, true);
  private final Watchdog watchdog = new Watchdog();
  private volatile boolean hasSucceeded;
  private volatile boolean closed;

  HttpServer(Connection connection) {
    requestTimeout = connection.requestTimeout();
    endpoints = connection.endpoints().stream().map(uri -> new Endpoint(uri, connection)).toList();
    reads = new Reads(connection);
  }

  @Override
  public void select(Statement query, Consumer<Row> rows) {
    ResultReader reader =
        (body, zone) ->
            NativeReader.read(
                body, zone, (List<@Nullable Object> values) -> hand(new Row(values), rows));
    Duration timeout = Objects.requireNonNullElse(query.timeout(), requestTimeout);
    send(timeout, (endpoint, watch) -> reads.query(endpoint.uri(), query, reader, watch));
  }

  private static void hand(Row row, Consumer<Row> rows) {
    try {
      rows.accept(row);
    } catch (RuntimeException e) {
      throw new ConsumerFailure(e);
    }
  }

  @Override
  public void execute(Statement statement) {
    Duration timeout = Objects.requireNonNullElse(statement.timeout(), requestTimeout);
    send(timeout, (endpoint, watch) -> endpoint.execute(statement, watch));
  }

  @Override
  public void insert(TableName table, NativeBlock block, Map<String, String> settings) {
    send(requestTimeout, (endpoint, watch) -> endpoint.insert(table, block, settings, watch));
  }

  private interface Request {
    void send(Endpoint endpoint, Watch watch) throws Exception;
  }

  /** Carries the caller's own exception past the code that would blame the server for it. */
  private static final class ConsumerFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final RuntimeException original;

    ConsumerFailure(RuntimeException original) {
      this.original = original;
    }
  }

  private void send(Duration timeout, Request request) {
    requireOpen();
    try {
      connections.acquire();
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
    int chosen = current.get();
    Endpoint endpoint = endpoints.get(chosen);
    try (Watch watch = watchdog.watch(timeout)) {
      try {
        request.send(endpoint, watch);
        hasSucceeded = true;
      } catch (ConsumerFailure e) {
        throw e.original;
      } catch (Exception e) {
        if (Thread.currentThread().isInterrupted()) {
          throw Threads.interrupted();
        }
        requireOpen();
        ServerFault fault = explain(endpoint, e, watch.expired(), timeout);
        if (fault.blamesEndpoint()) {
          current.compareAndSet(chosen, (chosen + 1) % endpoints.size());
        }
        throw fault;
      }
    } finally {
      connections.release();
    }
  }

  private ServerFault explain(
      Endpoint endpoint, Exception failure, boolean late, Duration timeout) {
    ServerFault fault = Faults.translate(endpoint.uri(), failure);
    if (fault.code() != 0 || !fault.mayHaveLanded()) {
      return fault;
    }
    if (late) {
      String message = "no reply from " + endpoint.uri() + " in " + timeout.toMillis() + " ms";
      return ServerFault.outside(message, ErrorClassifier.noReply(true), null);
    }
    // In TLS 1.3 the server's refusal comes after the handshake, and a reset can overtake it.
    boolean hungUp = fault.getCause() != null && endpoint.uri().getScheme().equals("https");
    return hungUp && !hasSucceeded
        ? ServerFault.outside(
            fault.getMessage() + " (does it want a client certificate?)",
            ErrorClassifier.noReply(true),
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
    reads.close();
    watchdog.close();
  }
}
