package io.cdcwriter.testkit;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Starts something on first use. It keeps a failure too, so that each test reports it at once. */
final class Once<T> {
  private final Supplier<T> start;
  private @Nullable T value;
  private @Nullable RuntimeException failure;

  Once(Supplier<T> start) {
    this.start = start;
  }

  synchronized T get() {
    if (failure != null) {
      throw new IllegalStateException(failure.getMessage(), failure);
    }
    if (value == null) {
      try {
        value = start.get();
      } catch (RuntimeException e) {
        failure = e;
        throw e;
      }
    }
    return value;
  }
}
