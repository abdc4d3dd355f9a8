package io.cdcwriter.connect.internal.event;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Date;
import org.jspecify.annotations.Nullable;

/** Reads dates and times. PostgreSQL's infinities become MAX and MIN, as they do over JDBC. */
final class Times {
  // What the JDBC driver's stand-ins for the infinities become in Debezium.
  private static final long INFINITE_DAY = 2146033979L;
  private static final long MINUS_INFINITE_DAY = -2147472691L;
  private static final long INFINITE_MILLIS = 9223372036825200000L;
  private static final long MINUS_INFINITE_MILLIS = -9223372036832400000L;

  private static final long MILLIS_PER_DAY = Duration.ofDays(1).toMillis();

  private static final String UTC_FORM = "0000-00-00T00:00:00.000000000";
  private static final int NANO_DIGITS = 9;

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
    Instant time = Instant.EPOCH.plus(count, unit);
    return LocalDateTime.ofEpochSecond(time.getEpochSecond(), time.getNano(), ZoneOffset.UTC);
  }

  static Object zoned(Object value) {
    String text = Scalars.as(String.class, value);
    try {
      Instant usual = inUtc(text);
      return usual != null ? usual : OffsetDateTime.parse(text).toInstant();
    } catch (DateTimeException e) {
      return switch (text) {
        case "infinity" -> Instant.MAX;
        case "-infinity" -> Instant.MIN;
        default -> text; // The column decides.
      };
    }
  }

  /**
   * Reads Debezium's own spelling, 2025-01-31T12:00:00.5Z, and returns null for any other. The
   * JDK's parser takes as long as the rest of an event.
   */
  private static @Nullable Instant inUtc(String text) {
    int end = text.length() - 1;
    if (end < UTC_FORM.length() - 1 - NANO_DIGITS
        || end > UTC_FORM.length()
        || text.charAt(end) != 'Z') {
      return null;
    }
    for (int at = 0; at < end; at++) {
      char found = text.charAt(at);
      if (UTC_FORM.charAt(at) != (found >= '0' && found <= '9' ? '0' : found)) {
        return null;
      }
    }
    int nanos = 0;
    for (int at = UTC_FORM.length() - NANO_DIGITS; at < UTC_FORM.length(); at++) {
      nanos = 10 * nanos + (at < end ? text.charAt(at) - '0' : 0);
    }
    return LocalDateTime.of(
            100 * pair(text, 0) + pair(text, 2),
            pair(text, 5),
            pair(text, 8),
            pair(text, 11),
            pair(text, 14),
            pair(text, 17),
            nanos)
        .toInstant(ZoneOffset.UTC);
  }

  private static int pair(String digits, int at) {
    return 10 * (digits.charAt(at) - '0') + digits.charAt(at + 1) - '0';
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
