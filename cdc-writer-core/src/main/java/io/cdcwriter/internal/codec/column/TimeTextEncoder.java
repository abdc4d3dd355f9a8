package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.text.Durations;
import org.jspecify.annotations.Nullable;

/** A String in place of Time64. Each time has one spelling, so that equal times compare equal. */
final class TimeTextEncoder extends StringEncoder {
  private final Times times;

  TimeTextEncoder(EncodeContext context, int expectedRows) {
    super(context, expectedRows);
    times = new Times(context);
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    // Rows that are older than the column hold the empty text, which a patch writes again.
    put("".equals(value) ? "" : Durations.format(times.read(value, 1)));
  }
}
