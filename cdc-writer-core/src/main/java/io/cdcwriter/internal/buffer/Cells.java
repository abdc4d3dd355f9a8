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

  /** Appends the value of a change that gives one, and of as many after it as is convenient. */
  default void encode(int from, int to, ColumnEncoder out) throws BadValueException {
    for (int change = from; change < to && has(change); change++) {
      encode(change, out);
    }
  }
}
