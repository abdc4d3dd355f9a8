package io.cdcwriter.internal.writer;

import io.cdcwriter.CdcException;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.RowWriter;
import io.cdcwriter.Stats;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.TableWriter;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.Threads;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.TypedRow;
import io.cdcwriter.internal.codec.value.ValueCopier;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.Settings;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.receipt.ReceiptTable;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.writer.BatchQueue.Task;
import io.cdcwriter.internal.writer.Transitions.Moment;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * One open table. It takes changes from any thread, and runs the commands that its queue starts.
 */
final class DefaultTableWriter implements TableWriter {

  final String name;
  final TableConfig config;

  private final Services services;
  private final Settings settings;
  private final Dispatcher dispatcher;
  private final Backpressure backpressure;
  private final OffsetTracker offsets;
  private final TableEvents events;
  private final CommandRunner runner;

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition moved = lock.newCondition();
  private final BatchQueue queue;
  private final ValueCopier copier;
  private UUID run = UUID.randomUUID();
  private long opened;
  private long settled;
  private long bytes;
  private long sendThrough;
  private long settleThrough;
  private long movedAt;
  private boolean closing;
  private boolean edited;
  private boolean resumeAsked;
  private volatile boolean retrying;
  private @Nullable TableStoppedException failure;
  private @Nullable Future<?> timer;

  DefaultTableWriter(
      Services services,
      Dispatcher dispatcher,
      Backpressure backpressure,
      OffsetTracker offsets,
      Schema schema,
      TableConfig config,
      TableEvents events,
      ReceiptTable receipts) {
    this.services = services;
    this.dispatcher = dispatcher;
    this.backpressure = backpressure;
    this.offsets = offsets;
    this.config = config;
    this.events = events;
    name = schema.name().toString();
    settings = services.settings();
    runner = new CommandRunner(services, schema, config, events, receipts, dispatcher.background);
    Retry retry = settings.retry().within(settings.retryFor());
    queue =
        new BatchQueue(
            new Transitions(retry, schema.hasReplicas()), services.budget(), this::settle);
    copier = new ValueCopier(settings.memoryBudget() / 4, config::converts);
    movedAt = services.clock().nanos();
  }

  @Override
  public void write(Change change) {
    add(change, ChangeBuffer::add, change.operation() == Change.Operation.TRUNCATE);
  }

  @Override
  public void rewind() {
    update(
        () -> {
          run = UUID.randomUUID();
          queue.seal();
        });
  }

  @Override
  public RowWriter rowWriter(String... fields) {
    return new TypedRow(List.of(fields), row -> add(row, ChangeBuffer::add, false));
  }

  private <T> void add(T change, BiConsumer<ChangeBuffer, T> copy, boolean alone) {
    if (!backpressure.hasRoom(retrying)) {
      backpressure.awaitRoom(this);
    }
    lock.lock();
    try {
      requireOpen();
      if (failure != null) {
        throw Progress.again(failure);
      }
      QueuedBuffer open = alone ? null : queue.open();
      boolean opens = open == null;
      if (open != null) {
        copy.accept(open.changes, change);
      } else {
        ChangeBuffer changes = new ChangeBuffer(services.pool(), copier, settings.batchBytes());
        copy.accept(changes, change);
        open = new QueuedBuffer(++opened, changes, offsets.open(), services.clock().nanos(), run);
        queue.seal();
        queue.append(open);
      }
      offsets.wrote(name, open.ticket);
      if (charge(open) || alone) {
        queue.seal();
        advance();
      } else if (opens) {
        advance();
      }
    } finally {
      lock.unlock();
    }
  }

  /** Counts a buffer's memory, and returns whether it is full. */
  private boolean charge(QueuedBuffer open) {
    ChangeBuffer changes = open.changes;
    // A refused row is held as it came, and is of unknown size, so nothing joins it in memory.
    boolean holdsRefused = !changes.refused().isEmpty();
    long size = holdsRefused ? Math.max(changes.bytes(), settings.memoryBudget()) : changes.bytes();
    if (size != open.charged) {
      services.budget().add(size - open.charged);
      if (bytes == 0) {
        services.budget().countBusyTable(1);
      }
      bytes += size - open.charged;
      open.charged = size;
    }
    return changes.size() >= settings.batchRows() || holdsRefused || changes.isFull();
  }

  private void settle(QueuedBuffer buffered) {
    offsets.settle(buffered.ticket);
    settled = buffered.number;
    free(buffered);
  }

  private void free(QueuedBuffer buffered) {
    buffered.changes.release();
    bytes -= buffered.charged;
    if (bytes == 0 && buffered.charged > 0) {
      services.budget().countBusyTable(-1);
    }
    services.budget().release(buffered.charged);
  }

  /** Starts whatever may start, and sets the timer for what may start later. */
  private void advance() {
    advance(task -> false);
  }

  /** Returns the task that the calling thread has asked to run itself, if one has started. */
  private @Nullable Task advance(Predicate<Task> isOwn) {
    Task own = null;
    long now = services.clock().nanos();
    QueuedBuffer open = queue.open();
    long lingers = open == null ? 0 : open.openedAt + settings.linger().toNanos() - now;
    sendThrough = lingers > 0 ? sendThrough : opened;
    long latestCheck = services.fence().latest();
    BatchQueue.Demand demand = new BatchQueue.Demand(sendThrough, settleThrough, latestCheck);
    for (Task task = queue.poll(now, demand); task != null; task = queue.poll(now, demand)) {
      Task started = task;
      if (isOwn.test(task)) {
        own = task;
      } else {
        dispatcher.execute(() -> runFrom(started), task.callsSink());
      }
    }
    if (timer != null) {
      timer.cancel(false);
    }
    long due = queue.untilDue(now, latestCheck).orElse(Long.MAX_VALUE);
    due = lingers > 0 ? Math.min(due, lingers) : due;
    timer = due == Long.MAX_VALUE ? null : dispatcher.schedule(() -> update(() -> {}), due);
    moved.signalAll();
    return own;
  }

  /** A thread stays with its batch, which spares each step the wait for another thread. */
  private void runFrom(Task first) {
    for (Task task = first; task != null && !dispatcher.isShutDown(); ) {
      task = run(task);
      // As the pool does, or a sink's own interrupt would fail the next request.
      Thread.interrupted();
    }
  }

  private @Nullable Task run(Task task) {
    Stop stop = locked(queue::cause);
    try {
      boolean serverIsAway =
          stop != null && stop.getCause() instanceof CdcException e && e.isRetriable();
      if (task.command() == Command.STOP) {
        runner.stopping();
      }
      if (task.command() != Command.STOP || !serverIsAway) {
        runner.run(task, event -> report(task, event));
      }
    } catch (Throwable e) {
      if (!dispatcher.isShutDown() && task.command() != Command.STOP) {
        report(task, new Event.Failed(e));
      }
    }
    TableStoppedException stopped =
        stop != null && task.command() == Command.STOP ? stop.of(name) : null;
    if (stopped != null) {
      events.stopped(stopped);
    }
    Task following =
        locked(
            () -> {
              queue.finish(task);
              if (stopped != null) {
                failure = stopped;
                if (resumeAsked && Objects.requireNonNull(queue.cause()).isResumable()) {
                  restart();
                }
              }
              return advance(
                  next -> next.entry() == task.entry() && next.callsSink() == task.callsSink());
            });
    backpressure.settleIfNeeded();
    return following;
  }

  /** The listener is told outside the lock, and before anything else can start for the batch. */
  private void report(Task task, Event event) {
    ServerFault retried =
        locked(
            () -> {
              long now = services.clock().nanos();
              long sent = queue.sentBytes();
              ServerFault fault =
                  queue.apply(
                      task, event, new Moment(now, ThreadLocalRandom.current().nextDouble()));
              backpressure.sent(queue.sentBytes() - sent);
              retrying = queue.fault().isPresent();
              movedAt = retrying ? movedAt : now;
              return fault;
            });
    if (retried != null) {
      events.retrying(retried);
    }
  }

  /** Has all changes so far sent without waiting to fill a batch, and returns the last number. */
  long sendAll() {
    return locked(
        () -> {
          sendThrough = opened;
          advance();
          return opened;
        });
  }

  /** Has the changes up to this number checked as soon as they are sent. */
  void settleThrough(long number) {
    update(() -> settleThrough = Math.max(settleThrough, number));
  }

  @Override
  public void resume() {
    update(
        () -> {
          Stop stop = queue.cause();
          requireOpen();
          if (stop != null && !stop.isResumable()) {
            throw stop.of(name);
          }
          // The listener hears of a stop before it is complete.
          resumeAsked = stop != null;
          if (failure != null) {
            restart();
          }
        });
  }

  private void restart() {
    queue.resume();
    failure = null;
    retrying = false;
    resumeAsked = false;
    movedAt = services.clock().nanos();
  }

  /** Frees a stopped table's memory. Its tickets stay open, so no offset passes its changes. */
  void discard() {
    update(
        () -> {
          Stop stop = queue.cause();
          if (failure != null && stop != null) {
            failWith(stop.needingReplay());
            backpressure.sent(-queue.sentBytes());
            List<QueuedBuffer> held =
                queue.batches().stream().map(Batch::source).distinct().toList();
            queue.clear();
            held.forEach(this::free);
          }
        });
  }

  private void failWith(Stop stop) {
    queue.stop(stop);
    failure = Objects.requireNonNull(queue.cause()).of(name);
  }

  private void requireOpen() {
    if (closing) {
      throw DefaultCdcWriter.closedError();
    }
    if (edited) {
      throw new IllegalStateException(
          "The writer of " + name + " was closed to change the table. Open the table again.");
    }
  }

  /** Refuses changes from now on, unless those so far fail to settle. */
  void closeForEdit(Runnable flush) {
    update(() -> edited = true);
    try {
      flush.run();
    } catch (RuntimeException e) {
      update(() -> edited = false);
      throw e;
    }
    runner.ended();
  }

  void refuseChanges() {
    update(() -> closing = true);
  }

  /** Stops the table if the writer has closed with its changes unsettled. */
  void abandon() {
    runner.ended();
    TableStoppedException stop =
        locked(
            () -> {
              if (failure != null || settled == opened) {
                return null;
              }
              failWith(
                  new Stop("the writer was closed before its changes were known to be stored"));
              moved.signalAll();
              return failure;
            });
    if (stop != null) {
      events.stopped(stop);
    }
  }

  Progress progress() {
    return locked(
        () -> {
          QueuedBuffer unsent = queue.oldestUnsent();
          QueuedBuffer open = queue.open();
          QueuedBuffer oldest = queue.oldest();
          return new Progress(
              unsent == null ? opened : unsent.number - 1,
              settled,
              bytes,
              queue.sentBytes(),
              open != null && open.number > sendThrough ? open.charged : 0,
              movedAt,
              oldest == null ? null : oldest.openedAt,
              retrying ? queue.fault().orElse(null) : null,
              failure);
        });
  }

  /** Waits until the condition holds or the table stops, or else until the deadline. */
  Progress await(Predicate<Progress> condition, ToLongFunction<Progress> deadline) {
    lock.lock();
    try {
      while (true) {
        Progress now = progress();
        long left = deadline.applyAsLong(now) - services.clock().nanos();
        if (now.failure() != null || condition.test(now) || left <= 0) {
          return now;
        }
        long unused = moved.awaitNanos(Math.min(left, BatchQueue.CHECK_INTERVAL));
      }
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    } finally {
      lock.unlock();
    }
  }

  long unsettledChanges() {
    return locked(
        () ->
            queue.batches().stream()
                .map(Batch::changes)
                .distinct()
                .mapToLong(ChangeBuffer::size)
                .sum());
  }

  Stats.Table stats() {
    return locked(() -> progress().stats(events, services.clock().nanos(), settings.linger()));
  }

  @Override
  public List<Finding> findings() {
    return events.findings();
  }

  private void update(Runnable change) {
    lock.lock();
    try {
      change.run();
      advance();
    } finally {
      lock.unlock();
    }
  }

  private <T extends @Nullable Object> T locked(Supplier<T> read) {
    lock.lock();
    try {
      return read.get();
    } finally {
      lock.unlock();
    }
  }
}
