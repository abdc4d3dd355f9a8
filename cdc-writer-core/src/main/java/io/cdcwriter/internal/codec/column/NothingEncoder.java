package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.codec.value.Containers;
import org.jspecify.annotations.Nullable;

/** Nothing, which has no value, and the empty tuple, which has one. */
final class NothingEncoder extends FixedWidthEncoder {
  private final boolean isTuple;

  NothingEncoder(boolean isTuple, EncodeContext context, int expectedRows) {
    super(new StorageType.Nothing(1), context, expectedRows);
    this.isTuple = isTuple;
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (!isTuple || !Containers.elements(value, "an empty list").isEmpty()) {
      throw new BadValueException("the type has no room for a value");
    }
    appendDefault();
  }
}
