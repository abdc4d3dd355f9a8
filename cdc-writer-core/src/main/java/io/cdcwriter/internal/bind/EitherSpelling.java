package io.cdcwriter.internal.bind;

import io.cdcwriter.internal.buffer.Cells;
import io.cdcwriter.internal.codec.BadValueException;
import org.jspecify.annotations.Nullable;

/** Two fields that name one column, such as {@code id} and {@code ID}. A row may have only one. */
record EitherSpelling(Cells first, Cells second) implements Cells {
  @Override
  public boolean has(int change) {
    return first.has(change) || second.has(change);
  }

  @Override
  public @Nullable Object get(int change) throws BadValueException {
    if (first.has(change) && second.has(change)) {
      throw new BadValueException("two fields of the row name this column");
    }
    return first.has(change) ? first.get(change) : second.get(change);
  }
}
