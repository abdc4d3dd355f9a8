package io.cdcwriter.internal.objects;

import io.cdcwriter.SourceSchema;
import org.jspecify.annotations.Nullable;

/** Reads the objects of one kind. Thread-safe. */
public interface Adapter {
  /**
   * Returns what the object stands for: null, a plain value, a list, a map or {@link Unreadable}.
   * The result is no copy, and it or its parts may need an adapter in turn.
   */
  @Nullable Object read(Object value);

  /** Returns the fields that the object declares as a row, or null if it declares none. */
  default @Nullable SourceSchema schema(Object row) {
    return null;
  }
}
