package io.cdcwriter.internal.codec.text;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Numbers;
import java.time.DateTimeException;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the spellings of a date or timestamp that can mean only one thing. */
final class TimestampText {
  private static final int MAX_LENGTH = 200;
  private static final String WEEKDAY = "(?:(?<weekday>[a-z]{3,9}),? +)?";
  private static final String DAY = "(?<day>\\d\\d?)(?:st|nd|rd|th)?";
  private static final String MONTH_NAME = "(?<month>[a-z]{3,9})\\.?";
  private static final String YEAR = "(?<year>\\d{4}|[-+]\\d{4,9})";
  private static final String FRACTION = "(?:[.,](?<fraction>\\d+))?";
  private static final String CLOCK =
      "(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d)" + FRACTION + ")?";
  private static final String HALF = "(?:[ \\u202f]?(?<half>[ap]m))?";
  private static final String ZONE =
      "(?: ?(?<zone>z|utc?|gmt|(?:utc|gmt)?[-+]\\d\\d(?::?\\d\\d){0,2})(?: utc)?"
          + "(?:\\[[-+\\w/:]+\\])?)?";
  private static final String TIME = "(?:(?:t|:|,? +(?:at )?)" + CLOCK + HALF + ZONE + ")?";

  private static final List<Pattern> SPELLINGS =
      List.of(
          // 2026-03-04T05:06:07.8+02:00, 2026/3/4 5:06 PM, 2026-Mar-04
          spelling(
              WEEKDAY + YEAR + "(?<dash>[-/.])(?<month>\\d\\d?|[a-z]{3,9})\\k<dash>" + DAY + TIME),
          // Wed, 4 Mar 2026 05:06:07 GMT, 04-MAR-2026, 04/Mar/2026:05:06:07 +0000
          spelling(WEEKDAY + DAY + "[-/ ]" + MONTH_NAME + ",?[-/ ]" + YEAR + TIME),
          // March 4, 2026 5:06 PM
          spelling(WEEKDAY + MONTH_NAME + " +" + DAY + ",? " + YEAR + TIME),
          // Wed Mar  4 05:06:07 UTC 2026
          spelling(WEEKDAY + MONTH_NAME + " +" + DAY + " " + CLOCK + HALF + ZONE + " " + YEAR),
          // 20260304T050607Z
          spelling(
              WEEKDAY
                  + YEAR
                  + "(?<month>\\d\\d)(?<day>\\d\\d)t(?<hour>\\d\\d)(?<minute>\\d\\d)"
                  + ("(?:(?<second>\\d\\d)" + FRACTION + ")?" + HALF + ZONE)));

  private static final Pattern YEAR_LAST =
      Pattern.compile("\\d\\d?[-/.]\\d\\d?[-/.]\\d\\d(\\d\\d)?(\\D.*)?");

  private TimestampText() {}

  private static Pattern spelling(String regex) {
    return Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
  }

  /** Returns a LocalDate, LocalDateTime or OffsetDateTime. */
  static Temporal parse(String text) throws BadValueException {
    if (text.length() <= MAX_LENGTH) {
      for (Pattern spelling : SPELLINGS) {
        Matcher parts = spelling.matcher(text);
        if (parts.matches()) {
          try {
            return resolve(parts);
          } catch (DateTimeException e) {
            throw impossible();
          }
        }
      }
      if (YEAR_LAST.matcher(text).matches()) {
        throw new BadValueException(
            "the text does not say which number is the day and which the month; declare the"
                + " column's pattern with timePattern");
      }
    }
    throw unknown();
  }

  private static Temporal resolve(Matcher parts) throws BadValueException {
    String month = parts.group("month");
    LocalDate date =
        LocalDate.of(
            number(parts.group("year")),
            month.length() <= 2 ? number(month) : named(Month.values(), month).getValue(),
            number(parts.group("day")));
    String weekday = parts.group("weekday");
    if (weekday != null && named(DayOfWeek.values(), weekday) != date.getDayOfWeek()) {
      throw impossible();
    }
    if (parts.group("hour") == null) {
      return date;
    }
    LocalDateTime local = atTime(date, parts);
    String zone = parts.group("zone");
    if (zone == null) {
      return local;
    }
    return local.atOffset((ZoneOffset) ZoneId.of(zone.toUpperCase(Locale.ROOT)).normalized());
  }

  private static LocalDateTime atTime(LocalDate date, Matcher parts) throws BadValueException {
    int hour = number(parts.group("hour"));
    String half = parts.group("half");
    if (half != null) {
      if (hour < 1 || hour > 12) {
        throw impossible();
      }
      hour = hour % 12 + (half.equalsIgnoreCase("pm") ? 12 : 0);
    }
    int minute = number(parts.group("minute"));
    int second = number(parts.group("second"));
    int nano = nanos(parts.group("fraction"));
    return hour == 24 && minute == 0 && second == 0 && nano == 0
        ? date.plusDays(1).atStartOfDay()
        : date.atTime(LocalTime.of(hour, minute, second, nano));
  }

  /** Reads the digits after a second's point. No column keeps more than nine. */
  static int nanos(@Nullable String fraction) {
    if (fraction == null) {
      return 0;
    }
    int digits = Math.min(fraction.length(), 9);
    return Integer.parseInt(fraction, 0, digits, 10) * (int) Numbers.powerOfTen(9 - digits);
  }

  private static int number(@Nullable String digits) {
    return digits == null ? 0 : Integer.parseInt(digits);
  }

  /** Finds an English name from its first three letters or more. */
  private static <E extends Enum<E>> E named(E[] constants, String start) throws BadValueException {
    for (E constant : constants) {
      if (constant.name().regionMatches(true, 0, start, 0, start.length())) {
        return constant;
      }
    }
    throw unknown();
  }

  static BadValueException impossible() {
    return new BadValueException(
        "the text names a date or time that does not exist; mend it, or store NULL for this"
            + " column's bad values");
  }

  private static BadValueException unknown() {
    return new BadValueException(
        "the text is not a known spelling of a date or time; send ISO 8601, or declare the column's"
            + " pattern with timePattern");
  }
}
