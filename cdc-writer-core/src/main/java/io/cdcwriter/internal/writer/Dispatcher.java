package io.cdcwriter.internal.writer;

import io.cdcwriter.internal.Threads;
import io.cdcwriter.internal.losing.Background;
import io.cdcwriter.internal.transport.Connection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The threads that all tables share: bounded pools for commands, and one timer. */
final class Dispatcher {
  private final ExecutorService workers = Threads.pool("table", Connection.MAX_REQUESTS);
  private final ScheduledExecutorService timer = Threads.timer("timer");

  /** Dead-letter sinks are the caller's code, and must not hold up the tables that need none. */
  private final ExecutorService sinks = Threads.pool("dead-letters", 16);

  final Background background = new Background();

  void execute(Runnable work, boolean callsSink) {
    try {
      (callsSink ? sinks : workers).execute(work);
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

  void shutDown() {
    Threads.stop(timer);
    sinks.shutdownNow();
    Threads.stop(workers);
    Threads.stop(sinks);
    background.shutDown();
  }
}
