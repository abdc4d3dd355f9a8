package io.cdcwriter.internal;

/** A monotonic time in nanoseconds, which only compares by difference. Tests can replace it. */
@FunctionalInterface
public interface Clock {
  Clock SYSTEM = System::nanoTime;

  long nanos();
}
