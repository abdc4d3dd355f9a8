package io.cdcwriter.internal.writer;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.insert.Insert;
import io.cdcwriter.internal.memory.Budget;
import io.cdcwriter.internal.transport.Backoff;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.writer.Batch.Delivery;
import io.cdcwriter.internal.writer.Batch.History;
import io.cdcwriter.internal.writer.BatchState.Acknowledged;
import io.cdcwriter.internal.writer.BatchState.Open;
import io.cdcwriter.internal.writer.BatchState.Ready;
import io.cdcwriter.internal.writer.BatchState.Sending;
import io.cdcwriter.internal.writer.BatchState.SettingAside;
import io.cdcwriter.internal.writer.BatchState.Splitting;
import io.cdcwriter.internal.writer.Transitions.Moment;
import io.cdcwriter.internal.writer.Transitions.Step;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One table's batches, in order: first those that are acknowledged, then the head, which is being
 * written, then the rest. It says which commands may start, and applies their events. It does no
 * I/O, reads no clock and is not thread-safe.
 */
final class BatchQueue {
  static final long CHECK_INTERVAL = TimeUnit.SECONDS.toNanos(1);

  /** After a crash, each batch that was announced with another has to be looked into. */
  private static final int MAX_FOLLOWING = 7;

  /** A place in the queue. */
  static final class Entry {
    private Batch batch;
    private @Nullable Entry next;

    private Entry(Batch batch) {
      this.batch = batch;
    }
  }

  /**
   * A command that has started.
   *
   * @param notBefore how recent a check has to be
   * @param unsettled whether any batch is acknowledged
   * @param acknowledged those batches, if it is a check
   * @param following the next few batches that could be encoded ahead, if this one is
   */
  record Task(
      Entry entry,
      Batch batch,
      Command command,
      long notBefore,
      boolean unsettled,
      List<Batch> acknowledged,
      List<Batch> following) {
    boolean callsSink() {
      return batch.state() instanceof SettingAside state
          && !state.encoding().changes().bad().isEmpty();
    }
  }

  private final Transitions transitions;
  private final Budget budget;
  private final Consumer<QueuedBuffer> onSettled;

  private @Nullable Entry first;
  private @Nullable Entry head;
  private @Nullable Entry last;
  private final List<Task> running = new ArrayList<>();
  private long lastAcknowledgedAt;
  private long sentBytes;

  /** When the last check ended; null if the table has to be checked before anything else. */
  private @Nullable Long checkedAt;

  private @Nullable Stop stop;
  private boolean stopReported;
  private boolean resumed;

  BatchQueue(Transitions transitions, Budget budget, Consumer<QueuedBuffer> onSettled) {
    this.transitions = transitions;
    this.budget = budget;
    this.onSettled = onSettled;
  }

  /** Returns the changes that more can be added to. */
  @Nullable QueuedBuffer open() {
    return last != null && last.batch.state() instanceof Open ? last.batch.source() : null;
  }

  void append(QueuedBuffer changes) {
    Entry entry = new Entry(new Batch(changes, 0, 0, new Open(), History.NONE, null));
    if (last != null) {
      last.next = entry;
    }
    first = first == null ? entry : first;
    head = head == null ? entry : head;
    last = entry;
  }

  void seal() {
    if (last != null && open() != null) {
      last.batch = transitions.seal(last.batch);
    }
  }

  /**
   * What callers and other tables are asking for.
   *
   * @param sendThrough the last changes that go without waiting to fill a batch
   * @param settleThrough the last changes that are checked as soon as they are sent
   * @param latestCheck when any table's check last began, which may serve this one too
   */
  record Demand(long sendThrough, long settleThrough, long latestCheck) {}

  /** Starts a command, if one may. Call it until none does. */
  @Nullable Task poll(long now, Demand demand) {
    if (!running.isEmpty()) {
      return pollBeside(running.get(0), now);
    }
    if (first == null || stop != null) {
      return first == null || stopReported ? null : start(first, Command.STOP, now);
    }
    if (head != null && isUnderWay(head.batch)) {
      return isWaiting(head, now) ? null : start(head, head.batch.state().command(), now);
    }
    if (isWaiting(first, now)) {
      return null;
    }
    if (first.batch.state() instanceof Acknowledged oldest) {
      boolean urgent =
          first.batch.source().number <= demand.settleThrough
              && (head == null || head.batch.source().number > demand.settleThrough);
      if (urgent || checkedAt == null || first.batch.backoff() != null) {
        return start(first, Command.CHECK, checkedAt == null ? now : lastAcknowledgedAt);
      }
      if (now - demand.latestCheck >= CHECK_INTERVAL || demand.latestCheck - oldest.at() >= 0) {
        return start(first, Command.CHECK, oldest.at());
      }
    }
    if (head != null && head.batch.state() instanceof Open) {
      // It has gone on filling until now, so a slow server gets large batches.
      if (head.batch.source().number > demand.sendThrough) {
        return null;
      }
      seal();
    }
    return head == null || isWaiting(head, now) ? null : startHead(head, now);
  }

  private Task startHead(Entry head, long now) {
    Command command = head.batch.state().command();
    if (command.isCheck()) {
      return start(head, command, now);
    }
    if (first != head && (head.batch.buildsOnEarlierRows() || command == Command.ALTER)) {
      return start(head, Command.CHECK, lastAcknowledgedAt);
    }
    boolean encodes = head.batch.state() instanceof Ready;
    // Bytes that the server has turned away may have waited for long.
    boolean mayBeStale = encodes || (command == Command.SEND && head.batch.backoff() != null);
    if (checkedAt == null || (mayBeStale && now - checkedAt > CHECK_INTERVAL)) {
      return start(head, Command.CHECK, checkedAt == null && resumed ? now : now - CHECK_INTERVAL);
    }
    Command work = head.batch.isTruncate() ? Command.TRUNCATE : Command.ENCODE;
    return start(head, encodes ? work : command, now);
  }

  /** Says what may run at the same time: the next batch is encoded while the head is sent. */
  private @Nullable Task pollBeside(Task other, long now) {
    Entry next = other.entry.next;
    return running.size() == 1
            && other.command == Command.SEND
            && stop == null
            && next != null
            && next.batch.state().command() == Command.ENCODE_AHEAD
            && !isWaiting(next, now)
        ? start(next, Command.ENCODE_AHEAD, now)
        : null;
  }

  private static List<Batch> after(Entry entry) {
    return Stream.iterate(entry.next, Objects::nonNull, next -> next.next)
        .map(next -> next.batch)
        .takeWhile(batch -> batch.state().command() == Command.ENCODE_AHEAD)
        .limit(MAX_FOLLOWING)
        .toList();
  }

  /** The schema stays as it is until such a batch is acknowledged. */
  private static boolean isUnderWay(Batch batch) {
    BatchState state = batch.state();
    return state instanceof Sending || state instanceof Splitting || state instanceof SettingAside;
  }

  private static boolean isWaiting(Entry entry, long now) {
    Backoff backoff = entry.batch.backoff();
    return backoff != null && backoff.until() - now > 0;
  }

  private Task start(Entry entry, Command command, long notBefore) {
    List<Batch> acknowledged = new ArrayList<>();
    for (Entry at = first; command.isCheck() && at != null && at != head; at = at.next) {
      acknowledged.add(at.batch);
    }
    List<Batch> following = command == Command.ENCODE_AHEAD ? after(entry) : List.of();
    Task task =
        new Task(entry, entry.batch, command, notBefore, first != head, acknowledged, following);
    running.add(task);
    return task;
  }

  /** Returns how long it is until {@link #poll} may start something unasked, if it ever will. */
  OptionalLong untilDue(long now, long latestCheck) {
    if (first == null || stop != null || !running.isEmpty()) {
      return OptionalLong.empty();
    }
    LongStream.Builder times = LongStream.builder();
    for (Entry entry : new Entry[] {first, head}) {
      Backoff backoff = entry == null ? null : entry.batch.backoff();
      if (backoff != null && backoff.until() - now > 0) {
        times.add(backoff.until() - now);
      }
    }
    if (first != head && latestCheck + CHECK_INTERVAL - now > 0) {
      times.add(latestCheck + CHECK_INTERVAL - now);
    }
    return times.build().min();
  }

  /** Applies an event of a running task, and returns the fault that it retries, if any. */
  @Nullable ServerFault apply(Task task, Event event, Moment moment) {
    if (event instanceof Event.Changed change) {
      changed(change);
      return null;
    }
    if (event instanceof Event.Confirmed confirmed) {
      settle(confirmed.since());
      checkedAt = moment.now();
    }
    Entry entry = task.entry;
    Step step = transitions.next(entry.batch, task.command, event, moment);
    replace(entry, step.batches());
    if (event instanceof Event.Delivered) {
      head = entry.next;
      lastAcknowledgedAt = moment.now();
      sentBytes += bytesEndingWith(entry.batch);
    }
    stop(step.stop());
    return step.retried();
  }

  void finish(Task task) {
    running.removeIf(other -> other.entry == task.entry);
    if (task.command == Command.STOP) {
      stopReported = true;
      for (Entry entry = first; entry != null; entry = entry.next) {
        replace(entry, List.of(transitions.stopped(entry.batch)));
      }
    }
  }

  private void replace(Entry entry, List<Batch> batches) {
    Batch old = entry.batch;
    Set<UUID> kept = new HashSet<>();
    for (Batch batch : batches) {
      budget.add(batch.bytes());
      batch.state().inserts().forEach(insert -> kept.add(insert.id()));
    }
    for (Insert insert : old.state().inserts()) {
      if (!kept.contains(insert.id())) {
        insert.block().release();
      }
    }
    budget.release(old.bytes());
    if (!batches.isEmpty()) {
      entry.batch = batches.get(0);
    }
    if (batches.size() > 1) {
      Entry second = new Entry(batches.get(1));
      second.next = entry.next;
      entry.next = second;
      last = last == entry ? second : last;
    }
  }

  private void settle(long since) {
    while (first != null
        && first.batch.state() instanceof Acknowledged acknowledged
        && since - acknowledged.at() >= 0) {
      Batch settled = first.batch;
      replace(first, List.of(settled.with(History.NONE)));
      sentBytes -= bytesEndingWith(settled);
      first = first.next;
      last = first == null ? null : last;
      if (settled.to() == settled.changes().size()) {
        onSettled.accept(settled.source());
      }
    }
  }

  private static long bytesEndingWith(Batch batch) {
    return batch.to() == batch.changes().size() ? batch.source().charged : 0;
  }

  private void changed(Event.Changed change) {
    checkedAt = null;
    for (Entry entry = head; entry != null; entry = entry.next) {
      replace(entry, List.of(transitions.afterChange(entry.batch)));
    }
    for (Entry entry = first; entry != null && entry != head; entry = entry.next) {
      Delivery delivery = Objects.requireNonNull(entry.batch.history().delivery());
      Optional<String> damage = change.damage().apply(delivery.usage());
      if (damage.isPresent()) {
        rewriteFrom(entry, change, damage.get());
        return;
      }
    }
  }

  /** Later batches go again too, because of equal versions the last one written wins. */
  private void rewriteFrom(Entry damaged, Event.Changed change, String damage) {
    long count = 0;
    Batch end = damaged.batch;
    for (Entry entry = damaged; entry != null && entry != head; entry = entry.next) {
      end = entry.batch;
      count += end.size();
      sentBytes -= bytesEndingWith(end);
      replace(entry, List.of(transitions.rewrite(end, change, entry.next == head)));
    }
    head = damaged;
    Batch start = damaged.batch;
    String rows =
        ChangeRange.describe(
            count, start.changes().version(start.from()), end.changes().version(end.to() - 1));
    stop(transitions.refuseRewrite(start, change, rows, damage).orElse(null));
  }

  /** Keeps the first cause, unless a later one rules out resuming. */
  void stop(@Nullable Stop cause) {
    if (cause == null || (stop != null && cause.isResumable())) {
      return;
    }
    // A replay would build on a damaged patched row, so one that awaits its rewrite is in doubt.
    stop =
        head == null || head.batch.builtOn() == null
            ? cause
            : cause.doubting(
                head.batch.toString(),
                "DDL ran while they were written, and they were not written again");
  }

  /** Returns why the table is stopping or has stopped. */
  @Nullable Stop cause() {
    return stop;
  }

  /** Goes on after a stop. */
  void resume() {
    stop = null;
    stopReported = false;
    resumed = true;
    checkedAt = null;
  }

  /** Forgets the batches of a table that has stopped. */
  void clear() {
    for (; first != null; first = first.next) {
      replace(first, List.of());
    }
    head = null;
    last = null;
    sentBytes = 0;
  }

  /** Returns the oldest changes that are not settled. */
  @Nullable QueuedBuffer oldest() {
    return first == null ? null : first.batch.source();
  }

  /** Returns the oldest changes that are not wholly acknowledged. */
  @Nullable QueuedBuffer oldestUnsent() {
    return head == null ? null : head.batch.source();
  }

  /** Returns the memory of the changes that are only waiting for a check. */
  long sentBytes() {
    return sentBytes;
  }

  /** Returns the fault that is being waited out. */
  Optional<ServerFault> fault() {
    return Stream.of(first, head)
        .map(entry -> entry == null ? null : entry.batch.backoff())
        .filter(Objects::nonNull)
        .map(Backoff::fault)
        .findFirst();
  }

  List<Batch> batches() {
    List<Batch> batches = new ArrayList<>();
    for (Entry entry = first; entry != null; entry = entry.next) {
      batches.add(entry.batch);
    }
    return batches;
  }
}
