package io.cdcwriter.internal.transport;

import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.Threads;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Repeats a request while waiting can mend it, with exponential backoff and jitter.
 *
 * @param limit how long after the first failure a request may still be repeated
 * @param endpoints how many there are; where one is to blame, each is tried whatever the limit
 * @param onRetry hears each failure that {@link #call} answers with another attempt
 */
public record Retry(
    Duration limit, Duration first, Duration max, int endpoints, Consumer<ServerFault> onRetry) {
  public Retry within(Duration other) {
    return new Retry(other, first, max, endpoints, onRetry);
  }

  public Retry observedBy(Consumer<ServerFault> observer) {
    return new Retry(limit, first, max, endpoints, observer);
  }

  /**
   * Returns when to try again, or nothing to give up. A pure function.
   *
   * @param jitter a random number from 0 to 1
   */
  public Optional<Backoff> after(
      @Nullable Backoff earlier, ServerFault fault, long now, double jitter) {
    Backoff last = earlier != null ? earlier : new Backoff(fault, 0, 0, now, now, now);
    long limitedSince =
        last.fault().patience().equals(fault.patience()) ? last.limitedSince() : now;
    long left =
        Math.min(
            limit.toNanos() - (now - last.since()),
            fault.patience().toNanos() - (now - limitedSince));
    int blamed = last.blamed() + (fault.blamesEndpoint() ? 1 : 0);
    // An endpoint that cannot be used is no reason to give up on one that is only away.
    boolean anotherMayReturn = endpoints > 1 && last.fault().isRetriable() && left > 0;
    boolean failsOver = fault.blamesEndpoint() && (blamed < endpoints || anotherMayReturn);
    if (!failsOver && (!fault.isRetriable() || left <= 0)) {
      return Optional.empty();
    }
    long until = now + Math.min(delayNanos(last.failures(), jitter), Math.max(0, left));
    return Optional.of(
        new Backoff(fault, last.failures() + 1, blamed, last.since(), limitedSince, until));
  }

  public long delayNanos(int failures, double jitter) {
    double ceiling =
        Math.min((double) max.toNanos(), Math.scalb((double) first.toNanos(), failures));
    return (long) (ceiling * (1 + jitter) / 2);
  }

  public void run(Runnable request) {
    call(
        () -> {
          request.run();
          return true;
        });
  }

  /**
   * Returns the first success, or throws the last {@link ServerFault}. It sleeps in between, so it
   * is for a caller's thread and never for one of the writer's.
   */
  public <T> T call(Supplier<T> request) {
    Backoff backoff = null;
    while (true) {
      try {
        return request.get();
      } catch (ServerFault fault) {
        long now = Clock.SYSTEM.nanos();
        backoff =
            after(backoff, fault, now, ThreadLocalRandom.current().nextDouble())
                .orElseThrow(() -> fault);
        onRetry.accept(fault);
        Threads.sleep(backoff.until() - now);
      }
    }
  }
}
