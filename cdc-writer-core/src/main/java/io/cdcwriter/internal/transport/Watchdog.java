package io.cdcwriter.internal.transport;

import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.Threads;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Aborts a request at its deadline, or when its thread is interrupted. Neither a socket timeout nor
 * an interrupt frees a thread that writes to a peer that has stopped reading.
 */
final class Watchdog implements AutoCloseable {
  private static final long PERIOD_MILLIS = 50;

  private final ScheduledExecutorService timer = Threads.timer("watchdog");

  /** Watches the calling thread's request until it is closed. */
  final class Watch implements AutoCloseable {
    private final Thread thread = Thread.currentThread();
    private final long deadline;
    private volatile Runnable abort = () -> {};
    private final Future<?> checks;

    private Watch(Duration timeout) {
      deadline = Clock.SYSTEM.nanos() + timeout.toNanos();
      // It repeats, because an abort that comes before the request has started is lost.
      checks =
          timer.scheduleWithFixedDelay(
              this::check, PERIOD_MILLIS, PERIOD_MILLIS, TimeUnit.MILLISECONDS);
    }

    void abortWith(Runnable abort) {
      this.abort = abort;
    }

    boolean expired() {
      return Clock.SYSTEM.nanos() - deadline >= 0;
    }

    private void check() {
      if (expired() || thread.isInterrupted()) {
        abort.run();
      }
    }

    @Override
    public void close() {
      checks.cancel(false);
    }
  }

  Watch watch(Duration timeout) {
    return new Watch(timeout);
  }

  @Override
  public void close() {
    Threads.stop(timer);
  }
}
