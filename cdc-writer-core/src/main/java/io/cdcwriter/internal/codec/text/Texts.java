package io.cdcwriter.internal.codec.text;

import io.cdcwriter.Version;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Limits;
import io.cdcwriter.internal.codec.Numbers;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URI;
import java.net.URL;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The text of the values that have one standard spelling. */
public final class Texts {
  private Texts() {}

  /** Returns null for any other object, whose {@code toString()} is no value. */
  public static @Nullable String of(@Nullable Object given) throws BadValueException {
    Object value = LegacyTimes.modern(given);
    int infinity = Infinity.sign(value);
    if (infinity != 0) {
      return infinity > 0 ? "infinity" : "-infinity";
    }
    if (value instanceof CharSequence
        || value instanceof Character
        || value instanceof Boolean
        || value instanceof UUID
        || value instanceof Version
        || value instanceof URI
        || value instanceof URL
        || value instanceof Instant
        || value instanceof LocalDate
        || value instanceof Year
        || value instanceof YearMonth
        || value instanceof Period
        || value instanceof ZoneId) {
      return value.toString();
    }
    if (value instanceof Enum<?> constant) {
      return constant.name();
    }
    if (value instanceof char[] characters) {
      return new String(characters);
    }
    if (value instanceof InetAddress address) {
      return address.getHostAddress();
    }
    return value instanceof Number number ? ofNumber(number) : ofTime(value);
  }

  static @Nullable String ofNumber(Number number) throws BadValueException {
    if (number instanceof Double real) {
      return Numbers.shortest(real);
    }
    if (number instanceof Float real) {
      return Numbers.shortest(real);
    }
    if (number instanceof BigDecimal decimal) {
      boolean modest = Math.abs((long) decimal.scale()) <= Limits.NUMBER_LENGTH;
      return modest ? decimal.toPlainString() : decimal.toString();
    }
    return Numbers.isLong(number) || number instanceof BigInteger ? number.toString() : null;
  }

  /** Uses formatters, since {@code toString()} leaves out seconds that are zero. */
  private static @Nullable String ofTime(@Nullable Object value) {
    if (value instanceof LocalDateTime time) {
      return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
    }
    if (value instanceof OffsetDateTime time) {
      return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time);
    }
    if (value instanceof ZonedDateTime time) {
      return DateTimeFormatter.ISO_ZONED_DATE_TIME.format(time);
    }
    if (value instanceof LocalTime time) {
      return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
    }
    if (value instanceof OffsetTime time) {
      return DateTimeFormatter.ISO_OFFSET_TIME.format(time);
    }
    return value instanceof Duration duration ? Durations.format(duration) : null;
  }
}
