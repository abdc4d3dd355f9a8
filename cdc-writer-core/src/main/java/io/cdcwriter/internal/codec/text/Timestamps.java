package io.cdcwriter.internal.codec.text;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Numbers;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Reads what a date or timestamp column is given, under that column's rules. */
public final class Timestamps {
  private static final BigInteger NANOS_PER_SECOND = BigInteger.valueOf(1_000_000_000);

  /** Whole days, and far outside every column's range. */
  private static final Duration BEYOND_ALL = Duration.ofDays(100_000_000);

  private final @Nullable TimeUnit unit;
  private final @Nullable TimePattern pattern;

  /** Runs {@code ambiguous} for each text whose own zone shows its time twice. */
  public Timestamps(ValueRules rules, Runnable ambiguous) {
    this.unit = rules.epochUnit();
    this.pattern = TimePattern.of(rules, ambiguous);
  }

  /** Returns an Instant, LocalDate, LocalDateTime or OffsetDateTime. */
  public Temporal read(@Nullable Object given) throws BadValueException {
    Object value = LegacyTimes.modern(given);
    if (value instanceof Instant
        || value instanceof LocalDate
        || value instanceof LocalDateTime
        || value instanceof OffsetDateTime) {
      return (Temporal) value;
    }
    if (value instanceof ZonedDateTime zoned) {
      return zoned.toOffsetDateTime();
    }
    if (value instanceof CharSequence text) {
      return readText(text.toString());
    }
    if (value instanceof Number number) {
      // A pattern such as yyyyMMddHH also describes digits that come as a number.
      String digits = pattern != null && unit == null ? Texts.ofNumber(number) : null;
      return digits != null ? readText(digits) : readNumber(number);
    }
    throw BadValueException.wrongClass(value, "a date or timestamp, its text, or an epoch number");
  }

  /** Whether a value that was read had digits past the nanosecond, which were dropped. */
  public boolean isFinerThanNanos(@Nullable Object value) throws BadValueException {
    if (value instanceof CharSequence text
        && (text.toString().contains(":") || !Numbers.isNumeral(text))) {
      return hasTenthDigit(text);
    }
    if (!(value instanceof Number || value instanceof CharSequence)
        || (unit == null && pattern != null)) {
      return false;
    }
    BigDecimal count = Numbers.exact(value);
    if (count.scale() <= 0) {
      return false;
    }
    TimeUnit counted = unit != null ? unit : evidentUnit(count);
    return !span(count, counted, RoundingMode.FLOOR)
        .equals(span(count, counted, RoundingMode.CEILING));
  }

  /** No regular expression, since every timestamp that comes as text passes here. */
  private static boolean hasTenthDigit(CharSequence text) {
    int place = -1;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (place < 0 || c < '0' || c > '9') {
        place = c == '.' || c == ',' ? 0 : -1;
      } else if (++place > 9 && c != '0') {
        return true;
      }
    }
    return false;
  }

  private Temporal readText(String text) throws BadValueException {
    if (pattern != null) {
      Temporal declared = pattern.read(text);
      if (declared != null) {
        return read(declared);
      }
      boolean counted =
          Numbers.nonFinite(text) != null || (unit != null && Numbers.isNumeral(text));
      if (!counted && !pattern.leavesToIso(text)) {
        throw new BadValueException(
            "the value matches neither the column's pattern nor ISO 8601; mend it, or the pattern");
      }
    }
    Temporal plain = PlainIso.parse(text);
    if (plain != null) {
      return plain;
    }
    boolean numeric = Numbers.isNumeral(text) || Numbers.nonFinite(text) != null;
    return numeric ? readNumber(text) : TimestampText.parse(text);
  }

  private Temporal readNumber(Object value) throws BadValueException {
    BigDecimal count = Numbers.exact(value);
    TimeUnit counted = unit != null ? unit : evidentUnit(count);
    Instant instant = Instant.EPOCH.plus(span(count, counted, RoundingMode.FLOOR));
    // A count of days names a day of the calendar, in whichever zone.
    return counted == TimeUnit.DAYS ? LocalDateTime.ofInstant(instant, ZoneOffset.UTC) : instant;
  }

  private static TimeUnit evidentUnit(BigDecimal count) throws BadValueException {
    double approximate = count.doubleValue();
    // An infinity is out of range in any unit.
    return Double.isInfinite(approximate) ? TimeUnit.SECONDS : evidentUnit((long) approximate);
  }

  public static TimeUnit evidentUnit(long count) throws BadValueException {
    if (count >= 1_000_000_000L && count <= 9_999_999_999L) {
      return TimeUnit.SECONDS;
    }
    if (count >= 1_000_000_000_000L && count <= 9_999_999_999_999L) {
      return TimeUnit.MILLISECONDS;
    }
    throw new BadValueException(
        "the number is neither epoch seconds of 10 digits nor milliseconds of 13; declare what the"
            + " column's numbers count with epochUnit, or their layout with timePattern");
  }

  /** Returns so many of the unit. One too long for any column is cut to a length that still is. */
  public static Duration span(BigDecimal count, TimeUnit unit, RoundingMode rounding) {
    BigDecimal nanos = count.multiply(BigDecimal.valueOf(unit.toNanos(1)));
    long digits = (long) nanos.precision() - nanos.scale();
    if (nanos.signum() != 0 && digits > 21) {
      return BEYOND_ALL.multipliedBy(nanos.signum());
    }
    // All that is left of less than a nanosecond is its sign, however long its exponent.
    BigDecimal bounded = digits < 0 || digits > 21 ? BigDecimal.valueOf(nanos.signum(), 1) : nanos;
    BigInteger[] parts =
        bounded.setScale(0, rounding).toBigInteger().divideAndRemainder(NANOS_PER_SECOND);
    return Duration.ofSeconds(parts[0].longValue(), parts[1].longValue());
  }

  /** Returns the zone's offset at that time: the earlier one if its clocks show the time twice. */
  public static ZoneOffset offset(LocalDateTime local, ZoneId zone, Runnable ambiguous)
      throws BadValueException {
    if (zone instanceof ZoneOffset fixed) {
      return fixed;
    }
    List<ZoneOffset> offsets = zone.getRules().getValidOffsets(local);
    if (offsets.isEmpty()) {
      throw new BadValueException(
          "the time does not exist in "
              + zone
              + ", whose clocks skip it; send an offset with it, or use a column in UTC");
    }
    if (offsets.size() > 1) {
      ambiguous.run();
    }
    return offsets.get(0);
  }
}
