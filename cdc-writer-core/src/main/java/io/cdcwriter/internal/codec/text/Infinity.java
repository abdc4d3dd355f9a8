package io.cdcwriter.internal.codec.text;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import org.jspecify.annotations.Nullable;

/** Infinite dates and timestamps, which Java and JDBC spell as their classes' MAX and MIN. */
public final class Infinity {
  private Infinity() {}

  /** Returns 1 for infinity, -1 for minus infinity, and 0 for any other value. */
  public static int sign(@Nullable Object value) {
    if (value instanceof Instant) {
      return sign(value, Instant.MIN, Instant.MAX);
    } else if (value instanceof LocalDateTime) {
      return sign(value, LocalDateTime.MIN, LocalDateTime.MAX);
    } else if (value instanceof LocalDate) {
      return sign(value, LocalDate.MIN, LocalDate.MAX);
    }
    return value instanceof OffsetDateTime
        ? sign(value, OffsetDateTime.MIN, OffsetDateTime.MAX)
        : 0;
  }

  private static int sign(Object value, Object min, Object max) {
    return value.equals(max) ? 1 : value.equals(min) ? -1 : 0;
  }
}
