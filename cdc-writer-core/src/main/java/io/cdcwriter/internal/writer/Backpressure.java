package io.cdcwriter.internal.writer;

import io.cdcwriter.BufferFullException;
import io.cdcwriter.Stats;
import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.Threads;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.memory.Budget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Makes writes wait for room in the memory budget, and keeps that memory moving. Thread-safe. */
final class Backpressure {
  private static final long RECLAIM_INTERVAL = TimeUnit.MILLISECONDS.toNanos(20);
  private static final long RECLAIM_PAUSE_PER_TABLE = TimeUnit.MICROSECONDS.toNanos(100);

  private final Collection<DefaultTableWriter> tables;
  private final Dispatcher dispatcher;
  private final Budget budget;
  private final Clock clock;
  private final Duration maxBlock;
  private final AtomicLong sent = new AtomicLong();
  private final AtomicBoolean sentTooMuch = new AtomicBoolean();
  private final AtomicLong reclaimedAt;

  /** The collection is a live view of the open tables. */
  Backpressure(Collection<DefaultTableWriter> tables, Dispatcher dispatcher, Services services) {
    this.tables = tables;
    this.dispatcher = dispatcher;
    budget = services.budget();
    clock = services.clock();
    maxBlock = services.settings().maxBlock();
    reclaimedAt = new AtomicLong(clock.nanos());
  }

  /** Counts changes that await a check. At speed they would fill the budget before one is due. */
  void sent(long bytes) {
    if (sent.addAndGet(bytes) > budget.limit() / 4 && bytes > 0) {
      sentTooMuch.set(true);
    }
  }

  /** It visits every table, so the caller must not hold one's lock. */
  void settleIfNeeded() {
    if (sentTooMuch.getAndSet(false)) {
      settleSent();
    }
  }

  private void settleSent() {
    tables.forEach(table -> table.settleThrough(table.progress().sent()));
  }

  boolean hasRoom(boolean retrying) {
    return budget.used() < share(retrying);
  }

  /** A table that waits out a fault leaves half of the budget to the others. */
  private long share(boolean retrying) {
    return (retrying && tables.size() > 1) ? budget.limit() / 2 : budget.limit();
  }

  /** Returns when there is room, or when the table will refuse the change anyway. */
  void awaitRoom(DefaultTableWriter waiting) {
    long deadline = clock.nanos() + maxBlock.toNanos();
    for (Progress now = waiting.progress();
        !hasRoom(now.retrying()) && now.failure() == null && !dispatcher.isShutDown();
        now = waiting.progress()) {
      if (isReclaimDue()) {
        reclaim();
      }
      long left = deadline - clock.nanos();
      if (left <= 0 && !hasRoom(now.retrying())) {
        throw new BufferFullException(describeShortage(waiting));
      }
      try {
        budget.awaitRelease(share(now.retrying()), Math.min(left, RECLAIM_INTERVAL));
      } catch (InterruptedException e) {
        throw Threads.interrupted();
      }
    }
  }

  /**
   * Reclaiming visits every table, so with many it must not run each time that one of them settles.
   */
  private boolean isReclaimDue() {
    long now = clock.nanos();
    long last = reclaimedAt.get();
    return now - last >= (tables.size() - 1) * RECLAIM_PAUSE_PER_TABLE
        && reclaimedAt.compareAndSet(last, now);
  }

  /** Sends the largest of the batches that are still filling, unless enough is on its way. */
  private void reclaim() {
    List<Map.Entry<DefaultTableWriter, Long>> filling = new ArrayList<>();
    List<Map.Entry<DefaultTableWriter, Long>> stopped = new ArrayList<>();
    long moving = 0;
    long awaitingCheck = 0;
    for (DefaultTableWriter table : tables) {
      Progress progress = table.progress();
      if (progress.failure() != null) {
        stopped.add(Map.entry(table, progress.bytes()));
      } else if (!progress.retrying()) {
        filling.add(Map.entry(table, progress.openBytes()));
        moving += progress.bytes() - progress.openBytes();
        awaitingCheck += progress.sentBytes();
      }
    }
    if (moving > 0 && moving == awaitingCheck) {
      settleSent();
    }
    takeLargest(filling, (total(filling) - moving) / 2, DefaultTableWriter::sendAll);
    // Stopped tables keep their changes for a resume, but not at the cost of the others.
    takeLargest(stopped, total(stopped) - budget.limit() / 4 * 3, DefaultTableWriter::discard);
  }

  private static long total(List<Map.Entry<DefaultTableWriter, Long>> sizes) {
    return sizes.stream().mapToLong(Map.Entry::getValue).sum();
  }

  private static void takeLargest(
      List<Map.Entry<DefaultTableWriter, Long>> sizes,
      long bytes,
      Consumer<DefaultTableWriter> action) {
    sizes.sort(Map.Entry.<DefaultTableWriter, Long>comparingByValue().reversed());
    long taken = 0;
    for (int i = 0; i < sizes.size() && taken < bytes; i++) {
      action.accept(sizes.get(i).getKey());
      taken += sizes.get(i).getValue();
    }
  }

  private String describeShortage(DefaultTableWriter waiting) {
    DefaultTableWriter largest =
        tables.stream()
            .max(Comparator.comparingLong(table -> table.progress().bytes()))
            .orElse(waiting);
    Stats.Table stats = largest.stats();
    return "%s: no buffer space after %s ms (%s of %s KiB used; %s holds %s%s). The change was not accepted."
        .formatted(
            waiting.name,
            maxBlock.toMillis(),
            budget.used() / 1024,
            budget.limit() / 1024,
            largest.name,
            stats.bufferedBytes() / 1024,
            stats.problem() == null ? "" : " and is waiting on: " + stats.problem());
  }
}
