package io.cdcwriter.internal.transport;

import io.cdcwriter.clickhouse.ErrorClassifier.Action;
import io.cdcwriter.internal.Threads;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Repeats a request while waiting can mend it, with exponential backoff and jitter.
 *
 * @param limit how long after the first failure a request may still be repeated
 * @param briefLimit the same for a caller who is opening or inspecting a table
 * @param endpoints how many there are; where one is to blame, each is tried whatever the limit
 * @param onRetry hears each failure that leads to another attempt
 */
public record Retry(
    Duration limit,
    Duration briefLimit,
    Duration first,
    Duration max,
    int endpoints,
    Consumer<ServerFault> onRetry) {
  /** Returns a policy for a caller who is waiting, and wants to hear soon of a wrong address. */
  public Retry brief() {
    return new Retry(briefLimit, briefLimit, first, max, endpoints, onRetry);
  }

  public Retry observedBy(Consumer<ServerFault> observer) {
    return new Retry(limit, briefLimit, first, max, endpoints, observer);
  }

  public void run(Runnable request) {
    call(
        () -> {
          request.run();
          return true;
        });
  }

  /** Returns the first success, or throws the last {@link ServerFault}. */
  public <T> T call(Supplier<T> request) {
    long deadline = 0;
    int blamed = 0;
    for (int failures = 0; ; failures++) {
      try {
        return request.get();
      } catch (ServerFault fault) {
        long now = System.nanoTime();
        deadline = failures == 0 ? now + limit.toNanos() : deadline;
        boolean failsOver = fault.blamesEndpoint() && ++blamed < endpoints;
        if (!failsOver && (fault.action() != Action.WAIT || now - deadline >= 0)) {
          throw fault;
        }
        onRetry.accept(fault);
        Threads.sleep(Math.min(delayNanos(failures), deadline - now));
      }
    }
  }

  /** Whether the limit has not passed since the given {@link System#nanoTime()}. */
  public boolean lasts(long since) {
    return System.nanoTime() - since < limit.toNanos();
  }

  /** Waits as after that many earlier failures. */
  public void pause(int failures) {
    Threads.sleep(delayNanos(failures));
  }

  long delayNanos(int failures) {
    double ceiling =
        Math.min((double) max.toNanos(), Math.scalb((double) first.toNanos(), failures));
    return (long) (ceiling * ThreadLocalRandom.current().nextDouble(0.5, 1));
  }
}
