package io.cdcwriter.connect;

import java.time.Duration;
import java.util.concurrent.Callable;

/** Waits for what another process or thread brings about. */
final class Await {
  private static final Duration LIMIT = Duration.ofMinutes(3);

  private Await() {}

  /** An exception counts as "not yet", and the last one is reported. */
  static void until(String what, Callable<Boolean> condition) {
    long deadline = System.nanoTime() + LIMIT.toNanos();
    Exception last = null;
    while (System.nanoTime() - deadline < 0) {
      try {
        if (condition.call()) {
          return;
        }
      } catch (Exception e) {
        last = e;
      }
      try {
        Thread.sleep(25);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        break;
      }
    }
    throw new AssertionError("Gave up waiting until " + what, last);
  }
}
