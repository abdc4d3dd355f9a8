package io.cdcwriter.internal.codec.text;

import io.cdcwriter.internal.codec.BadValueException;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.Calendar;
import java.util.Date;
import org.jspecify.annotations.Nullable;

/** Turns the time classes of JDBC and Kafka Connect into those of {@code java.time}. */
@SuppressWarnings("JavaUtilDate")
public final class LegacyTimes {
  private static final long MILLIS_PER_DAY = 86_400_000;

  private LegacyTimes() {}

  /** Returns any other value as it is. */
  public static @Nullable Object modern(@Nullable Object value) throws BadValueException {
    if (value instanceof Calendar calendar) {
      return calendar.toInstant();
    }
    if (!(value instanceof Date date)) {
      return value;
    }
    if (date instanceof Timestamp timestamp) {
      return timestamp.toInstant();
    }
    if (date instanceof java.sql.Date day) {
      return day(day);
    }
    return date instanceof Time time ? timeOfDay(time) : Instant.ofEpochMilli(date.getTime());
  }

  /** A driver builds it as midnight in the JVM's zone, or in UTC if it was given that calendar. */
  private static LocalDate day(java.sql.Date date) throws BadValueException {
    LocalDate local = date.toLocalDate();
    if (java.sql.Date.valueOf(local).getTime() == date.getTime()) {
      return local;
    }
    if (date.getTime() % MILLIS_PER_DAY == 0) {
      return LocalDate.ofEpochDay(date.getTime() / MILLIS_PER_DAY);
    }
    throw new BadValueException(
        "the java.sql.Date is not at midnight, so its day depends on a zone; send a LocalDate");
  }

  /** A driver builds it on 1970-01-01 in the JVM's zone. Another day means a duration. */
  private static LocalTime timeOfDay(Time time) throws BadValueException {
    LocalTime seconds = time.toLocalTime();
    long millis = time.getTime() - Time.valueOf(seconds).getTime();
    if (millis < 0 || millis >= 1000) {
      throw new BadValueException(
          "the java.sql.Time is not on 1970-01-01; send a LocalTime or a Duration");
    }
    return seconds.plusNanos(millis * 1_000_000);
  }
}
