package io.cdcwriter.testkit;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A loopback HTTP proxy in front of one server or several, which injects faults by rule.
 * Thread-safe.
 *
 * <pre>{@code
 * try (FaultProxy proxy = FaultProxy.to(db.url())) {
 *   FaultProxy.Rule lost = proxy.once(Request::isInsert, Fault.lostReply());
 *   write(proxy.url());
 *   assertEquals(1, lost.hits());
 * }
 * }</pre>
 *
 * <p>A request meets the oldest rule that matches it and has uses left, or else passes through. A
 * rule's predicate sees the first 64 KiB of the body. Every request is kept until {@link
 * #forgetRequests()}.
 */
public final class FaultProxy implements AutoCloseable {
  private final Upstream upstream;
  private final ServerSocket listener;
  private final Thread acceptor = daemon(this::accept);
  private final Map<Thread, Socket> connections = new ConcurrentHashMap<>();
  private final CountDownLatch closed = new CountDownLatch(1);
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
  private final List<Rule> rules = new ArrayList<>();
  private final List<Supplier<Request>> requests = new ArrayList<>();

  private FaultProxy(List<URI> servers) throws IOException {
    upstream = new Upstream(servers);
    listener = ServerConfig.listen();
  }

  /** Starts a proxy in front of one server. */
  public static FaultProxy to(String serverUrl) {
    return to(serverUrl, new String[0]);
  }

  /**
   * Starts a proxy for the server at this HTTP or HTTPS address. With more addresses it is a load
   * balancer: each request goes to the next server in turn that accepts a connection.
   */
  public static FaultProxy to(String serverUrl, String... moreUrls) {
    List<URI> servers =
        Stream.concat(Stream.of(serverUrl), Stream.of(moreUrls)).map(FaultProxy::parse).toList();
    try {
      FaultProxy proxy = new FaultProxy(servers);
      proxy.acceptor.start();
      return proxy;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static URI parse(String serverUrl) {
    URI server = URI.create(serverUrl);
    if (server.getHost() == null || !serverUrl.matches("https?://.*")) {
      throw new IllegalArgumentException("The server's URL must look like http://localhost:8123");
    }
    return server;
  }

  /** Matches every request. */
  public static Predicate<Request> any() {
    return request -> true;
  }

  /**
   * Matches inserts, but not those of the writer's receipts, which come before and after others.
   */
  public static Predicate<Request> inserts() {
    return request ->
        request.isInsert() && !"cdc-writer receipts".equals(request.parameter("log_comment"));
  }

  public static Predicate<Request> sqlContains(String text) {
    return request -> request.sql().contains(text);
  }

  public static Predicate<Request> parameterIs(String name, String value) {
    return request -> value.equals(request.parameter(name));
  }

  /** Returns the address to give the client. */
  public String url() {
    return "http://" + ServerConfig.LOOPBACK + ":" + listener.getLocalPort();
  }

  public Rule once(Predicate<Request> matches, Fault fault) {
    return times(1, matches, fault);
  }

  public Rule always(Predicate<Request> matches, Fault fault) {
    return times(Integer.MAX_VALUE, matches, fault);
  }

  public synchronized Rule times(int uses, Predicate<Request> matches, Fault fault) {
    Rule rule = new Rule(uses, matches, fault);
    rules.add(rule);
    return rule;
  }

  /** Removes every rule. */
  public synchronized void heal() {
    rules.clear();
  }

  /** Returns the requests in order of arrival, as the client sent them. */
  public synchronized List<Request> requests() {
    return requests.stream().map(Supplier::get).toList();
  }

  public List<Request> requests(Predicate<Request> matches) {
    return requests().stream().filter(matches).toList();
  }

  public synchronized void forgetRequests() {
    requests.clear();
  }

  /**
   * Closes every connection and waits for the proxy's threads to end.
   *
   * @throws IllegalStateException a rule's own code threw, so its fault was not the intended one
   */
  @Override
  public void close() {
    closed.countDown();
    closeQuietly(listener);
    try {
      acceptor.join();
      upstream.close();
      connections.values().forEach(FaultProxy::closeQuietly);
      for (Thread thread : connections.keySet()) {
        thread.interrupt();
        thread.join();
      }
    } catch (InterruptedException e) {
      upstream.close();
      connections.values().forEach(FaultProxy::closeQuietly);
      Thread.currentThread().interrupt();
    }
    Throwable cause = failure.getAndSet(null);
    if (cause != null) {
      throw new IllegalStateException("A rule of the fault proxy threw " + cause, cause);
    }
  }

  private void accept() {
    try {
      while (true) {
        Socket client = listener.accept();
        connections.keySet().removeIf(thread -> !thread.isAlive());
        Thread thread = daemon(() -> serve(client));
        connections.put(thread, client);
        thread.start();
      }
    } catch (IOException e) {
      closeQuietly(listener);
    }
  }

  private void serve(Socket client) {
    try {
      client.setTcpNoDelay(true);
      InputStream in = new BufferedInputStream(client.getInputStream());
      Exchange exchange;
      do {
        exchange = new Exchange(client, in, upstream, closed);
        faultFor(exchange).apply(exchange);
      } while (exchange.keepsConnection());
    } catch (IOException e) {
      // The client or the server went away, and the other side learns it as on a real network.
    } catch (RuntimeException | AssertionError e) {
      if (closed.getCount() > 0) {
        failure.compareAndSet(null, e);
      }
    } finally {
      closeQuietly(client);
    }
  }

  private synchronized Fault faultFor(Exchange exchange) {
    requests.add(exchange::readSoFar);
    for (Rule rule : rules) {
      if (rule.hits < rule.uses && rule.matches.test(exchange.readSoFar())) {
        rule.hits++;
        return rule.fault;
      }
    }
    return Fault.none();
  }

  private static Thread daemon(Runnable task) {
    Thread thread = new Thread(task, "fault-proxy");
    thread.setDaemon(true);
    return thread;
  }

  static void closeQuietly(Closeable socket) {
    try {
      socket.close();
    } catch (IOException e) {
      // It is unusable either way.
    }
  }

  /** A fault that is waiting for matching requests. */
  public final class Rule {
    private final int uses;
    private final Predicate<Request> matches;
    private final Fault fault;
    private int hits;

    private Rule(int uses, Predicate<Request> matches, Fault fault) {
      this.uses = uses;
      this.matches = matches;
      this.fault = fault;
    }

    /** Returns how many requests have met this rule. */
    public int hits() {
      synchronized (FaultProxy.this) {
        return hits;
      }
    }

    public void remove() {
      synchronized (FaultProxy.this) {
        rules.remove(this);
      }
    }
  }
}
