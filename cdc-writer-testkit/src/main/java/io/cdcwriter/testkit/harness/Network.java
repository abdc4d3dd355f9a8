package io.cdcwriter.testkit.harness;

import io.cdcwriter.testkit.Exchange;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.Request;
import io.cdcwriter.testkit.harness.Step.Ddl;
import io.cdcwriter.testkit.harness.Step.Disruption;
import io.cdcwriter.testkit.harness.Step.Mishap;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;

/**
 * All that lies between a pipeline and its table. Requests and outside DDL take turns under this
 * object's lock, or a table's copy could miss rows that the pipeline had every right to settle.
 */
final class Network {
  private static final long QUIET_MILLIS = 4;

  private record Held(Exchange exchange, Request request) {}

  private final Servers servers;
  private final Table table;
  private final Story story;
  private final Deque<Fault> forInserts = new ArrayDeque<>();
  private final Deque<Fault> forQueries = new ArrayDeque<>();
  private final Deque<Held> held = new ArrayDeque<>();
  private long requests;
  private int faults;
  private boolean down;
  private boolean mayStop;

  Network(Servers servers, Table table, Story story) {
    this.servers = servers;
    this.table = table;
    this.story = story;
  }

  /** Returns the proxy for a new pipeline. The proxy of the one before must be closed. */
  synchronized FaultProxy connect() {
    table.mend();
    down = false;
    mayStop = false;
    FaultProxy proxy = servers.newProxy();
    proxy.always(FaultProxy.any(), exchange -> serve(exchange, exchange.request()));
    return proxy;
  }

  private synchronized void serve(Exchange exchange, Request request) throws IOException {
    requests++;
    if (down) {
      refuse(exchange);
      return;
    }
    servers.routed(routed -> pass(routed, request)).apply(exchange);
  }

  private void pass(Exchange exchange, Request request) throws IOException {
    boolean isInsert = FaultProxy.inserts().test(request);
    Fault fault = (isInsert ? forInserts : forQueries).poll();
    if (fault == null && isInsert) {
      story.tell("  an insert passes" + servers.place());
    }
    (fault == null ? Fault.none() : fault).apply(exchange);
  }

  synchronized void inject(Step.Inject step) {
    (step.onInsert() ? forInserts : forQueries)
        .add(
            exchange -> {
              faults++;
              story.tell(
                  "  "
                      + (step.onInsert() ? "an insert" : "a query")
                      + servers.place()
                      + ": "
                      + step.mishap());
              fault(step.mishap()).apply(exchange);
            });
  }

  synchronized void alter(Step.Alter step) {
    switch (step.moment()) {
      case NOW -> alter(step.ddl(), "");
      case DURING_INSERT ->
          forInserts.add(
              exchange -> {
                deliverHeld();
                Fault.runDuring(() -> alter(step.ddl(), " during an insert")).apply(exchange);
              });
      case AFTER_INSERT ->
          forInserts.add(Fault.runAfter(() -> alter(step.ddl(), " right after an insert")));
    }
  }

  private void alter(Ddl ddl, String moment) {
    deliverHeld(); // No writer could guard against a request that outlives its table.
    faults++;
    mayStop |= table.mayStopAt(ddl);
    story.tell("outside DDL" + moment + ": " + ddl);
    table.alter(ddl);
  }

  synchronized void route(Step.Route step) {
    story.tell("routing: " + step.routing());
    replicas().route(step.routing());
  }

  synchronized void disrupt(Step.Disrupt step) {
    Replicas replicas = replicas();
    Disruption disruption = step.disruption();
    Runnable prepare =
        () -> {
          if (disruption == Disruption.KILL) {
            deliverHeld(); // It would find no server.
          }
          replicas.prepare(disruption);
        };
    Runnable disrupt =
        () -> {
          faults++;
          story.tell(disruption + " " + step.moment() + servers.place());
          replicas.disrupt(disruption);
        };
    if (step.moment() == Step.Moment.NOW) {
      prepare.run();
      disrupt.run();
      return;
    }
    forInserts.add(
        exchange -> {
          prepare.run();
          if (step.moment() == Step.Moment.AFTER_INSERT) {
            Fault.runAfter(disrupt).apply(exchange);
          } else if (disruption == Disruption.UNREACHABLE) {
            Fault.lostReply().apply(exchange);
            disrupt.run();
          } else {
            Fault.runDuring(disrupt).apply(exchange);
          }
        });
  }

  private Replicas replicas() {
    if (servers instanceof Replicas replicas) {
      return replicas;
    }
    throw new IllegalArgumentException("This schedule needs Harness.replicas(…)");
  }

  synchronized void merge() {
    story.tell("merge");
    table.merge();
  }

  private Fault fault(Mishap mishap) {
    return switch (mishap) {
      case LOST_REPLY -> Fault.lostReply();
      case RESET -> Fault.reset();
      case RESET_AFTER_COMMIT -> Fault.resetAfterCommit();
      case CUT_BODY -> Fault.cutBody();
      case CUT_REPLY -> Fault.cutReply();
      case LATE_ARRIVAL -> exchange -> held.add(new Held(exchange, exchange.request()));
      case HTTP_429 -> Fault.beforeCommit(Reply.page(429));
      case HTTP_503 -> Fault.beforeCommit(Reply.page(503));
      case HTTP_502_AFTER_COMMIT -> Fault.afterCommit(Reply.page(502));
      case HTTP_504_AFTER_COMMIT -> Fault.afterCommit(Reply.page(504));
      case FOREIGN_200 -> Fault.notClickHouse();
      case TOO_MANY_PARTS -> Fault.beforeCommit(Reply.error(252, "Too many parts (3000)"));
      case MEMORY_LIMIT -> Fault.beforeCommit(Reply.error(241, "(total) memory limit exceeded"));
      case READ_ONLY -> Fault.beforeCommit(Reply.error(242, "Table is in readonly mode"));
      case TIMEOUT_AFTER_COMMIT -> Fault.afterCommit(Reply.error(159, "Timeout exceeded"));
      case UNKNOWN_STATUS_AFTER_COMMIT -> Fault.afterCommit(Reply.error(319, "Unknown status"));
      case ACCESS_DENIED ->
          exchange -> {
            mayStop = true;
            exchange.reply(Reply.error(497, "Not enough privileges").withStatus(403));
          };
      case CRASH_BEFORE_COMMIT ->
          exchange -> {
            cut();
            refuse(exchange);
          };
      case CRASH_AFTER_COMMIT ->
          exchange -> {
            exchange.forward(exchange.request());
            cut();
            refuse(exchange);
          };
    };
  }

  /** An error that nobody retries, so that a pipeline which counts as dead ends quickly. */
  private static void refuse(Exchange exchange) throws IOException {
    exchange.reply(Reply.error(516, "Authentication failed").withStatus(403));
  }

  /** From now on nothing that the pipeline does has any effect. */
  synchronized void cut() {
    down = true;
  }

  synchronized void deliverHeld() {
    for (Held late = held.poll(); late != null; late = held.poll()) {
      story.tell("  the late request arrives");
      try {
        late.exchange().forward(late.request());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  synchronized void disarm() {
    forInserts.clear();
    forQueries.clear();
  }

  /** Lets full batches go out first, so that a story mostly plays the same way twice. */
  void awaitQuiet() throws InterruptedException {
    long seen;
    do {
      seen = requests();
      TimeUnit.MILLISECONDS.sleep(QUIET_MILLIS);
    } while (seen != requests());
  }

  private synchronized long requests() {
    return requests;
  }

  synchronized boolean isDown() {
    return down;
  }

  /** Whether this pipeline has met something that no retry overcomes. */
  synchronized boolean mayStop() {
    return mayStop;
  }

  synchronized int faults() {
    return faults;
  }
}
