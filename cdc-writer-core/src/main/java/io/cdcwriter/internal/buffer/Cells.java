package io.cdcwriter.internal.buffer;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import org.jspecify.annotations.Nullable;

/** What each change of a buffer gives for one column. */
public interface Cells {
  /** Whether the change gives a value, which may be null. */
  boolean has(int change);

  @Nullable Object get(int change) throws BadValueException;

  default void encode(int change, ColumnEncoder out) throws BadValueException {
    out.append(get(change));
  }
}
