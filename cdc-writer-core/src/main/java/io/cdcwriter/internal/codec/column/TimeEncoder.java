package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Numbers;
import io.cdcwriter.internal.codec.type.StorageType;
import org.jspecify.annotations.Nullable;

/** Time and Time64: a signed length of time. Digits past the column's scale are dropped. */
final class TimeEncoder extends FixedWidthEncoder {
  private final Times times;
  private final long nanosPerTick;

  TimeEncoder(StorageType.Time shape, EncodeContext context, int expectedRows) {
    super(shape, context, expectedRows);
    this.times = new Times(context);
    this.nanosPerTick = Numbers.powerOfTen(9 - shape.scale());
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    data.put(times.read(value, nanosPerTick).toNanos() / nanosPerTick, width);
  }
}
