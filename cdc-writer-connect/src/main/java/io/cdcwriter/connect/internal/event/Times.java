package io.cdcwriter.connect.internal.event;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Date;

/** Reads dates and times. PostgreSQL's infinities become MAX and MIN, as they do over JDBC. */
final class Times {
  // What the JDBC driver's stand-ins for the infinities become in Debezium.
  private static final long INFINITE_DAY = 2146033979L;
  private static final long MINUS_INFINITE_DAY = -2147472691L;
  private static final long INFINITE_MILLIS = 9223372036825200000L;
  private static final long MINUS_INFINITE_MILLIS = -9223372036832400000L;

  private static final long MILLIS_PER_DAY = Duration.ofDays(1).toMillis();

  private Times() {}

  static Object date(Object value) {
    long day = value instanceof Date ? Math.floorDiv(count(value), MILLIS_PER_DAY) : count(value);
    if (day == INFINITE_DAY || day == MINUS_INFINITE_DAY) {
      return day > 0 ? LocalDate.MAX : LocalDate.MIN;
    }
    return LocalDate.ofEpochDay(day);
  }

  /** A timestamp without a zone is counted as if it were in UTC. */
  static Object timestamp(Object value, ChronoUnit unit) {
    long count = count(value);
    if (count >= INFINITE_MILLIS || count <= MINUS_INFINITE_MILLIS) {
      return count > 0 ? LocalDateTime.MAX : LocalDateTime.MIN;
    }
    return LocalDateTime.ofInstant(Instant.EPOCH.plus(count, unit), ZoneOffset.UTC);
  }

  static Object zoned(Object value) {
    String text = Scalars.as(String.class, value);
    try {
      return OffsetDateTime.parse(text).toInstant();
    } catch (DateTimeParseException e) {
      return switch (text) {
        case "infinity" -> Instant.MAX;
        case "-infinity" -> Instant.MIN;
        default -> text; // The column decides.
      };
    }
  }

  /** MySQL's TIME is signed and may exceed a day. */
  static Duration time(Object value, ChronoUnit unit) {
    return Duration.of(count(value), unit);
  }

  @SuppressWarnings("JavaUtilDate") // Connect's own logical types use it.
  private static long count(Object value) {
    return value instanceof Date date ? date.getTime() : Scalars.integer(value);
  }
}
