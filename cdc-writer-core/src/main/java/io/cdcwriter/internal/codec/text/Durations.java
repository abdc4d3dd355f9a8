package io.cdcwriter.internal.codec.text;

import io.cdcwriter.internal.codec.BadValueException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A signed length of time as SQL spells it: {@code -01:30:00}, {@code 30:00:00.5}. */
public final class Durations {
  private static final Pattern CLOCK =
      Pattern.compile("([-+]?)(\\d{1,12}):([0-5]\\d)(?::([0-5]\\d)(?:\\.(\\d++))?)?");

  private Durations() {}

  public static String format(Duration duration) {
    Duration length = duration.abs();
    String fraction =
        BigDecimal.valueOf(length.toNanosPart(), 9).stripTrailingZeros().toPlainString();
    return String.format(
        Locale.ROOT,
        "%s%02d:%02d:%02d%s",
        duration.isNegative() ? "-" : "",
        length.toHours(),
        length.toMinutesPart(),
        length.toSecondsPart(),
        fraction.substring(1));
  }

  /** Also reads ISO 8601, such as {@code PT1H30M}. */
  public static Duration parse(String text) throws BadValueException {
    Matcher parts = CLOCK.matcher(text);
    if (parts.matches()) {
      Duration length =
          Duration.ofHours(Long.parseLong(parts.group(2)))
              .plusMinutes(Long.parseLong(parts.group(3)))
              .plusSeconds(parts.group(4) == null ? 0 : Long.parseLong(parts.group(4)))
              .plusNanos(TimestampText.nanos(parts.group(5)));
      return parts.group(1).equals("-") ? length.negated() : length;
    }
    try {
      return Duration.parse(text);
    } catch (DateTimeParseException e) {
      throw new BadValueException(
          "the text is not a time; send hours:minutes:seconds, or declare the column's pattern with"
              + " timePattern");
    }
  }
}
