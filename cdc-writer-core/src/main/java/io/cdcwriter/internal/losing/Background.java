package io.cdcwriter.internal.losing;

import io.cdcwriter.internal.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;

/** Runs work that writing can do without, so that a slow server holds no table up for long. */
public final class Background {
  private static final int THREADS = 4;
  private static final long WAIT_SECONDS = 3;

  private final ExecutorService pool = Threads.pool("background", THREADS);
  private final AtomicInteger overdue = new AtomicInteger();

  /** Waits a moment for the work to end, unless earlier work is overdue. */
  void run(Runnable work) {
    CompletableFuture<Void> done = CompletableFuture.runAsync(work, pool);
    try {
      if (overdue.get() == 0) {
        done.get(WAIT_SECONDS, TimeUnit.SECONDS);
      }
    } catch (TimeoutException e) {
      overdue.incrementAndGet();
      var unused = done.whenComplete((result, failure) -> overdue.decrementAndGet());
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    } catch (ExecutionException e) {
      throw new IllegalStateException("Background work handles its own failures", e);
    }
  }

  public void shutDown() {
    Threads.stop(pool);
  }
}
