package io.cdcwriter.internal.writer;

import io.cdcwriter.BufferFullException;
import io.cdcwriter.Stats;
import io.cdcwriter.internal.Threads;
import io.cdcwriter.internal.memory.Budget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Shares threads and the memory budget among the tables, and keeps that memory moving. */
final class Traffic {
  private static final long RELIEF_INTERVAL = TimeUnit.MILLISECONDS.toNanos(20);
  private static final long RELIEF_PAUSE_PER_TABLE = TimeUnit.MICROSECONDS.toNanos(100);

  private final Collection<Lane> lanes;
  private final Budget budget;
  private final Duration maxBlock;
  private final ExecutorService workers = Threads.pool("table");
  private final ScheduledExecutorService timer = Threads.timer("timer");
  private final AtomicLong awaitingFence = new AtomicLong();
  private final AtomicLong relievedAt = new AtomicLong(System.nanoTime());

  /** The collection is a live view of the open tables. */
  Traffic(Collection<Lane> lanes, Budget budget, Duration maxBlock) {
    this.lanes = lanes;
    this.budget = budget;
    this.maxBlock = maxBlock;
  }

  /** Returns the pool itself, which rejects work after the shutdown. */
  Executor workers() {
    return workers;
  }

  void execute(Runnable work) {
    try {
      workers.execute(work);
    } catch (RejectedExecutionException e) {
      requireShutDown(e);
    }
  }

  Future<?> schedule(Runnable task, long nanos) {
    try {
      return timer.schedule(task, nanos, TimeUnit.NANOSECONDS);
    } catch (RejectedExecutionException e) {
      requireShutDown(e);
      return CompletableFuture.completedFuture(null);
    }
  }

  /** Closing has reported the work that is left, so there is nobody to tell. */
  private void requireShutDown(RejectedExecutionException rejection) {
    if (!isShutDown()) {
      throw rejection;
    }
  }

  boolean isShutDown() {
    return timer.isShutdown();
  }

  /** Counts sent chunks. At speed they would fill the budget well within the fence's interval. */
  void awaitingFence(long change) {
    if (awaitingFence.addAndGet(change) > budget.limit() / 4 && change > 0) {
      confirmSent();
    }
  }

  private void confirmSent() {
    lanes.forEach(lane -> lane.hurry(lane.progress.sent()));
  }

  /** Returns when there is room, or when the lane will refuse the change anyway. */
  void awaitRoom(Lane waiting) {
    long deadline = System.nanoTime() + maxBlock.toNanos();
    while (!budget.hasRoom() && waiting.progress.failure() == null && !isShutDown()) {
      if (isReliefDue()) {
        relieve();
      }
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        throw new BufferFullException(describeShortage(waiting));
      }
      try {
        budget.awaitRelease(Math.min(left, RELIEF_INTERVAL));
      } catch (InterruptedException e) {
        throw Threads.interrupted();
      }
    }
  }

  /** Relief visits every table, so with many it must not run each time that one of them settles. */
  private boolean isReliefDue() {
    long now = System.nanoTime();
    long last = relievedAt.get();
    return now - last >= (lanes.size() - 1) * RELIEF_PAUSE_PER_TABLE
        && relievedAt.compareAndSet(last, now);
  }

  /** Sends the largest of the batches that are still filling, unless enough is on its way. */
  private void relieve() {
    List<Map.Entry<Lane, Long>> filling = new ArrayList<>();
    long fillingBytes = 0;
    long moving = 0;
    for (Lane lane : lanes) {
      Inbox.Load load = lane.inbox.load();
      if (!lane.isRetrying()) {
        filling.add(Map.entry(lane, load.openBytes()));
        fillingBytes += load.openBytes();
        moving += load.bytes() - load.openBytes();
      }
    }
    if (moving > 0 && moving == awaitingFence.get()) {
      confirmSent();
    }
    long wanted = (fillingBytes + moving) / 2;
    filling.sort(Map.Entry.<Lane, Long>comparingByValue().reversed());
    for (Map.Entry<Lane, Long> batch : filling) {
      if (moving < wanted) {
        batch.getKey().inbox.release(Long.MAX_VALUE);
        moving += batch.getValue();
      }
    }
  }

  private String describeShortage(Lane waiting) {
    Lane largest =
        lanes.stream()
            .max(Comparator.comparingLong(lane -> lane.inbox.load().bytes()))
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

  void shutDown() {
    Threads.stop(timer);
    Threads.stop(workers);
  }
}
