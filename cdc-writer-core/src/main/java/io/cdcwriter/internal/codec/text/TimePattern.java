package io.cdcwriter.internal.codec.text;

import io.cdcwriter.internal.codec.BadValueException;
import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.Temporal;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A caller's pattern for a column's text, read strictly and in English. */
public final class TimePattern {
  private static final Pattern ISO_DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");
  private static final Pattern DAY_AFTER_YEAR = Pattern.compile("[yu]\\W*d");

  private final DateTimeFormatter formatter;
  private final boolean dayAfterYear;
  private final Runnable ambiguous;

  private TimePattern(String pattern, Runnable ambiguous) {
    this.ambiguous = ambiguous;
    dayAfterYear = DAY_AFTER_YEAR.matcher(pattern).find();
    formatter =
        new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .appendPattern(pattern)
            // Strict reading of "yyyy" needs an era.
            .parseDefaulting(ChronoField.ERA, 1)
            .toFormatter(Locale.US)
            .withResolverStyle(ResolverStyle.STRICT);
  }

  static void check(String pattern) {
    DateTimeFormatter unused = DateTimeFormatter.ofPattern(pattern, Locale.US);
  }

  public static @Nullable TimePattern of(ValueRules rules, Runnable ambiguous) {
    String pattern = rules.timePattern();
    return pattern == null ? null : new TimePattern(pattern, ambiguous);
  }

  /**
   * Returns a LocalDate, LocalTime, LocalDateTime or OffsetDateTime, or null if the text is not
   * laid out as the pattern says.
   */
  public @Nullable Temporal read(String text) throws BadValueException {
    try {
      ParsePosition position = new ParsePosition(0);
      if (formatter.parseUnresolved(text, position) == null
          || position.getIndex() < text.length()) {
        return null;
      }
      return resolve(formatter.parse(text));
    } catch (DateTimeException e) {
      throw TimestampText.impossible();
    }
  }

  /**
   * Whether the text starts as ISO 8601 does, and the pattern gives no cause to read it otherwise.
   */
  boolean leavesToIso(String text) {
    return !dayAfterYear && ISO_DATE.matcher(text).lookingAt();
  }

  private Temporal resolve(TemporalAccessor fields) throws BadValueException {
    LocalDate date = fields.query(TemporalQueries.localDate());
    LocalTime time = fields.query(TemporalQueries.localTime());
    ZoneId zone = fields.query(TemporalQueries.zone());
    boolean partOfDate =
        date == null
            && Arrays.stream(ChronoField.values())
                .anyMatch(f -> f.isDateBased() && f != ChronoField.ERA && fields.isSupported(f));
    boolean partOfTime =
        time == null
            && Arrays.stream(ChronoField.values())
                .anyMatch(f -> f.isTimeBased() && fields.isSupported(f));
    if (date == null && time != null && zone == null && !partOfDate) {
      return time;
    }
    if (date == null || partOfTime) {
      throw new BadValueException(
          "the column's pattern gives only part of a date or time; check for hh without a, and for"
              + " Y or D in place of y or d");
    }
    if (time == null && zone == null) {
      return date;
    }
    LocalDateTime local = date.atTime(time == null ? LocalTime.MIDNIGHT : time);
    if (zone == null) {
      return local;
    }
    ZoneOffset offset = fields.query(TemporalQueries.offset());
    return local.atOffset(offset != null ? offset : Timestamps.offset(local, zone, ambiguous));
  }
}
