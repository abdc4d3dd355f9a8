package io.cdcwriter.internal.writer;

import io.cdcwriter.Change;
import io.cdcwriter.Change.Operation;
import io.cdcwriter.Version;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.codec.value.ValueCopier;
import io.cdcwriter.internal.memory.ArrayPool;
import io.cdcwriter.internal.memory.Budget;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.writer.BatchQueue.Task;
import io.cdcwriter.internal.writer.BatchState.Acknowledged;
import io.cdcwriter.internal.writer.BatchState.Sending;
import io.cdcwriter.internal.writer.ModelServer.Source;
import io.cdcwriter.internal.writer.ModelServer.Stored;
import io.cdcwriter.internal.writer.Transitions.Moment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;

/**
 * Plays one seeded schedule against a queue and a {@link ModelServer}. A source writes, commands
 * take effect and report in any order, time passes, DDL runs, and stopped tables are resumed.
 */
final class Simulation {
  private static final long MILLI = TimeUnit.MILLISECONDS.toNanos(1);

  private static final class Running {
    final Task task;
    Deque<Event> events;

    Running(Task task) {
      this.task = task;
    }
  }

  private final Random random;
  private final Budget budget = new Budget(Long.MAX_VALUE);
  private final OffsetTracker offsets = new OffsetTracker();
  private final Map<QueuedBuffer, List<Source>> sources = new HashMap<>();
  private final Map<Integer, Stored> wanted = new TreeMap<>();
  private final List<Running> running = new ArrayList<>();
  private final ModelServer server;
  private final BatchQueue queue;
  private long now;
  private long latestCheck;
  private long opened;
  private long settled;
  private boolean stopped;
  private long sendThrough;
  private long settleThrough;
  private int written;
  private long version;
  private Operation lastOperation;

  Simulation(long seed, BiFunction<Retry, Boolean, Transitions> transitions) {
    random = new Random(new SplittableRandom(seed).nextLong());
    server = new ModelServer(random, sources);
    Duration limit = random.nextBoolean() ? ServerFault.FOR_EVER : Duration.ofMillis(300);
    Retry retry = new Retry(limit, Duration.ofMillis(100), Duration.ofSeconds(2), 1, fault -> {});
    queue = new BatchQueue(transitions.apply(retry, random.nextBoolean()), budget, this::onSettled);
  }

  /** Returns whether every change has settled. The only other end is a stop in doubt. */
  boolean play() {
    for (int step = 0; step < 150; step++) {
      switch (random.nextInt(24)) {
        case 0, 1, 2, 3 -> write();
        case 4 -> queue.seal();
        case 5 -> sendThrough = opened;
        case 6 -> settleThrough = sendThrough;
        case 7 -> now += random.nextInt(700) * MILLI;
        case 8 -> alterOrResume();
        default -> work();
      }
      startAndCheck();
    }
    server.faultRate = 0;
    sendThrough = opened;
    startAndCheck();
    for (int step = 0; settled < opened; step++) {
      require(step < 10_000, "it never settles");
      if (stopped && !queue.cause().isResumable()) {
        require(server.appendOnly, "a versioned table has stopped for good");
        return false;
      } else if (stopped) {
        resume();
      } else if (running.isEmpty()) {
        OptionalLong due = queue.untilDue(now, latestCheck);
        require(due.isPresent(), "nothing runs, and no timer is set");
        now += due.getAsLong();
      }
      work();
      startAndCheck();
    }
    require(server.appendOnly || server.rows.equals(wanted), "the table differs from the source");
    return true;
  }

  private void resume() {
    queue.resume();
    stopped = false;
  }

  private void alterOrResume() {
    if (stopped && queue.cause().isResumable()) {
      resume();
    } else if (random.nextInt(3) == 0) {
      server.alter(random.nextInt(server.appendOnly ? 6 : 2) == 0);
    }
  }

  private void write() {
    int kind = server.appendOnly ? 9 : random.nextInt(16);
    Operation operation =
        kind == 0 ? Operation.TRUNCATE : kind < 4 ? Operation.PATCH : Operation.UPSERT;
    boolean ties =
        operation == Operation.UPSERT && operation == lastOperation && random.nextBoolean();
    version += ties ? 0 : 1;
    lastOperation = operation;
    boolean bad = operation == Operation.UPSERT && random.nextInt(10) == 0;
    Source source = new Source(++written, operation, random.nextInt(3), version, bad);
    if (operation == Operation.TRUNCATE || queue.open() == null) {
      queue.seal();
      ChangeBuffer changes = new ChangeBuffer(new ArrayPool(0), new ValueCopier(1 << 20), 1 << 20);
      queue.append(new QueuedBuffer(++opened, changes, offsets.open(), now, new UUID(0, 0)));
    }
    sources.computeIfAbsent(queue.open(), unused -> new ArrayList<>()).add(source);
    Map<String, Object> row =
        operation == Operation.TRUNCATE ? Map.of() : Map.of("id", source.key());
    queue.open().changes.add(Change.of(operation, Version.of(version), null, row));
    if (operation == Operation.TRUNCATE) {
      queue.seal();
      wanted.clear();
    } else if (!bad) {
      wanted.put(source.key(), ModelServer.apply(source, wanted.get(source.key())));
    }
  }

  /** Lets one command take effect, report one event, or end. */
  private void work() {
    if (running.isEmpty()) {
      return;
    }
    now += MILLI;
    Running one = running.get(random.nextInt(running.size()));
    if (one.events == null) {
      latestCheck = one.task.command().isCheck() ? now : latestCheck;
      one.events = new ArrayDeque<>(server.run(one.task, now));
    } else if (!one.events.isEmpty()) {
      queue.apply(one.task, one.events.removeFirst(), new Moment(now, random.nextDouble()));
    } else {
      queue.finish(one.task);
      stopped |= one.task.command() == Command.STOP;
      running.remove(one);
    }
  }

  private void startAndCheck() {
    BatchQueue.Demand demand = new BatchQueue.Demand(sendThrough, settleThrough, latestCheck);
    for (Task task = queue.poll(now, demand); task != null; task = queue.poll(now, demand)) {
      checkStart(task);
      running.add(new Running(task));
    }
    List<Batch> batches = queue.batches();
    require(
        budget.used() == batches.stream().mapToLong(Batch::bytes).sum(),
        "the budget differs from what the batches hold");
    for (int i = 1; i < batches.size(); i++) {
      Batch before = batches.get(i - 1);
      Batch batch = batches.get(i);
      require(
          batch.source() == before.source()
              ? batch.from() == before.to()
              : batch.from() == 0 && batch.source().number == before.source().number + 1,
          "the batches have a gap");
      boolean sent = batch.state() instanceof Acknowledged || batch.state() instanceof Sending;
      require(!sent || before.state() instanceof Acknowledged, "a batch has overtaken another");
    }
    require(
        !server.appendOnly || server.copies.values().stream().allMatch(copies -> copies == 1),
        "a row is stored twice");
  }

  private void checkStart(Task task) {
    Command command = task.command();
    Batch batch = task.batch();
    require(queue.cause() == null || command == Command.STOP, "a stopped table goes on");
    require(
        command == Command.STOP || batch.backoff() == null || batch.backoff().until() <= now,
        "an attempt comes before its backoff is over");
    require(
        running.stream()
            .allMatch(
                other ->
                    other.task.entry() != task.entry()
                        && other.task.command() == Command.SEND
                        && command == Command.ENCODE_AHEAD),
        "two commands run that must not");
    require(
        (command != Command.ENCODE && command != Command.TRUNCATE)
            || !batch.buildsOnEarlierRows()
            || !task.unsettled(),
        "a batch builds on rows that have not settled");
  }

  private void onSettled(QueuedBuffer buffered) {
    require(buffered.number == ++settled, "batches settle out of order");
    for (Source source : sources.get(buffered)) {
      require(
          source.bad()
              ? Collections.frequency(server.letters, source.id()) == 1
              : server.intact.contains(source.id()),
          "a change has settled without being stored");
    }
  }

  private static void require(boolean condition, String violation) {
    if (!condition) {
      throw new AssertionError(violation);
    }
  }
}
