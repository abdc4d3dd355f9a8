package io.cdcwriter.internal.writer;

import io.cdcwriter.CdcException;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.RowWriter;
import io.cdcwriter.Stats;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.ErrorClassifier.Action;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.deliver.Courier;
import io.cdcwriter.internal.deliver.Journal;
import io.cdcwriter.internal.deliver.Services;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.stage.Chunk;
import io.cdcwriter.internal.stage.TypedRow;
import io.cdcwriter.internal.transport.ServerFault;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One open table: it takes changes from any thread, and runs its courier while there is work. */
final class Lane implements TableWriter {
  private static final long STALL = TimeUnit.SECONDS.toNanos(10);

  final String name;
  final TableConfig config;
  final Inbox inbox;
  final Progress progress = new Progress();

  private final Services services;
  private final Traffic traffic;
  private final Journal journal;
  private final Courier courier;
  private final AtomicInteger wakeUps = new AtomicInteger();
  private final AtomicLong urgentThrough = new AtomicLong();
  private volatile @Nullable Future<?> lingerTimer;

  // Only the worker touches these.
  private final Deque<Chunk> taken = new ArrayDeque<>();
  private long awaitingFenceBytes;
  private @Nullable Future<?> fenceTimer;

  Lane(
      Services services,
      Traffic traffic,
      Ledger ledger,
      Schema schema,
      TableConfig config,
      Journal journal) {
    this.services = services;
    this.traffic = traffic;
    this.config = config;
    this.journal = journal;
    name = schema.name().toString();
    inbox = new Inbox(services, ledger, this::startLinger, this::wake);
    courier = new Courier(services, schema, config, journal, new Host());
  }

  @Override
  public void write(Change change) {
    awaitRoom();
    inbox.add(change);
  }

  @Override
  public RowWriter rowWriter(String... fields) {
    return new TypedRow(
        List.of(fields),
        row -> {
          awaitRoom();
          inbox.add(row);
        });
  }

  private void awaitRoom() {
    if (!services.budget().hasRoom()) {
      traffic.awaitRoom(this);
    }
  }

  @Override
  public List<Finding> findings() {
    return journal.findings();
  }

  private void startLinger(long chunk) {
    cancel(lingerTimer);
    lingerTimer =
        traffic.schedule(() -> inbox.release(chunk), services.settings().linger().toNanos());
  }

  /** Has the chunks up to this one confirmed as soon as they are sent. */
  void hurry(long chunk) {
    if (progress.settled() < chunk) {
      urgentThrough.accumulateAndGet(chunk, Math::max);
      wake();
    }
  }

  private void wake() {
    if (wakeUps.getAndIncrement() == 0) {
      traffic.execute(this::work);
    }
  }

  private void work() {
    for (int seen = wakeUps.get(); seen > 0; seen = wakeUps.addAndGet(-seen)) {
      try {
        while (progress.failure() == null && advance()) {
          account();
        }
      } catch (RuntimeException | Error e) {
        stop(e);
      }
    }
  }

  /** Takes one step, or returns false if there is nothing to do yet. */
  private boolean advance() {
    OptionalLong oldest = courier.oldestUnconfirmed();
    long latestFence = services.fence().latest();
    long untilFence = latestFence + Courier.FENCE_INTERVAL - System.nanoTime();
    long urgent = urgentThrough.get();
    if (oldest.isPresent() && progress.settled() < urgent && progress.sent() >= urgent) {
      courier.confirmAll();
    } else if (oldest.isPresent() && (untilFence <= 0 || latestFence - oldest.getAsLong() >= 0)) {
      courier.confirmOldest();
    } else if (courier.unsent().isPresent() || takeChunk(false)) {
      courier.step();
    } else {
      cancel(fenceTimer);
      fenceTimer = oldest.isPresent() ? traffic.schedule(this::wake, untilFence) : null;
      return false;
    }
    return true;
  }

  private boolean takeChunk(boolean onlyFull) {
    Chunk chunk = inbox.take(onlyFull);
    if (chunk != null) {
      taken.addLast(chunk);
      courier.accept(chunk);
    }
    return chunk != null;
  }

  private final class Host implements Courier.Host {
    @Override
    public void settleOldest() {
      taken.removeFirst();
      inbox.settleOldest();
      progress.settledOne();
    }

    @Override
    public void offerFullChunk() {
      takeChunk(true);
    }

    @Override
    public void execute(Runnable task) {
      traffic.workers().execute(task);
    }
  }

  private void account() {
    Chunk unsent = courier.unsent().orElse(null);
    long chunks = 0;
    long bytes = 0;
    for (Chunk chunk : taken) {
      if (chunk == unsent) {
        break;
      }
      chunks++;
      bytes += chunk.bytes() + (chunk.refused().isEmpty() ? 0 : services.budget().limit());
    }
    progress.stepped(progress.settled() + chunks);
    traffic.awaitingFence(bytes - awaitingFenceBytes);
    awaitingFenceBytes = bytes;
  }

  private void stop(Throwable cause) {
    TableStoppedException failure = courier.withDoubts(explain(cause)).of(name);
    inbox.refuse(() -> again(failure));
    try {
      if (!(cause instanceof ServerFault fault && fault.action() == Action.WAIT)) {
        courier.salvage();
      }
    } catch (CdcException e) {
      failure.addSuppressed(e);
    } finally {
      courier.abandon();
      taken.clear();
      inbox.discard();
      traffic.awaitingFence(-awaitingFenceBytes);
      journal.stopped(failure);
      progress.failed(failure);
    }
  }

  private Stop explain(Throwable cause) {
    if (cause instanceof Stop stop) {
      return stop;
    }
    if (traffic.isShutDown()) {
      return new Stop("the writer was closed before its changes had settled");
    }
    if (cause instanceof ServerFault fault && fault.action() == Action.WAIT) {
      return new Stop(
          "retries for %s ms did not get past: %s"
              .formatted(services.settings().retry().limit().toMillis(), fault.getMessage()),
          fault);
    }
    return new Stop(
        cause instanceof CdcException
            ? String.valueOf(cause.getMessage())
            : "an unexpected " + cause.getClass().getName(),
        cause);
  }

  /** Returns a copy with the caller's own stack, which the caller may add to. */
  static TableStoppedException again(TableStoppedException failure) {
    return new TableStoppedException(
        failure.table(),
        String.valueOf(failure.getMessage()),
        failure.inDoubt(),
        failure.badRow().orElse(null),
        failure.getCause());
  }

  boolean isRetrying() {
    return journal.problem() != null;
  }

  Stats.Table stats() {
    Inbox.Load load = inbox.load();
    long now = System.nanoTime();
    long age = load.changes() == 0 ? 0 : now - load.oldestSince();
    long idle = Math.min(age - services.settings().linger().toNanos(), now - progress.movedAt());
    TableStoppedException failure = progress.failure();
    String problem =
        failure != null ? failure.getMessage() : load.changes() == 0 ? null : journal.problem();
    if (problem == null && idle > STALL) {
      problem =
          "a request or the dead-letter sink has been silent for "
              + TimeUnit.NANOSECONDS.toSeconds(idle)
              + " s";
    }
    Stats.State busy = load.changes() == 0 ? Stats.State.IDLE : Stats.State.WRITING;
    Stats.State state =
        failure != null ? Stats.State.STOPPED : problem != null ? Stats.State.STALLED : busy;
    return journal.stats(state, problem, load.bytes(), Duration.ofNanos(age));
  }

  private static void cancel(@Nullable Future<?> timer) {
    if (timer != null) {
      timer.cancel(false);
    }
  }
}
