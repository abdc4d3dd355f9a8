package io.cdcwriter.testkit;

import java.io.UncheckedIOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits for a server to reach a state. */
final class Await {
  private Await() {}

  /** Asks for two minutes. An error counts as "not yet", and the last is the failure's cause. */
  static void until(String state, BooleanSupplier reached) {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(2);
    RuntimeException last = null;
    while (System.nanoTime() - deadline < 0 && !Thread.currentThread().isInterrupted()) {
      try {
        if (reached.getAsBoolean()) {
          return;
        }
      } catch (UncheckedIOException | IllegalStateException e) {
        last = e;
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
    }
    throw new IllegalStateException("Gave up waiting until " + state, last);
  }
}
