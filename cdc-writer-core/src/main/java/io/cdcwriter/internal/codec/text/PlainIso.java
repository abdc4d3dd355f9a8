package io.cdcwriter.internal.codec.text;

import io.cdcwriter.internal.codec.Numbers;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.Temporal;
import org.jspecify.annotations.Nullable;

/** A short cut, with no regular expression, for the spellings that most sources use in each row. */
final class PlainIso {
  private static final String LAYOUT = "0000-00-00T00:00:00.000000000";
  private static final int DATE = 10;
  private static final int SECONDS = 19;

  private PlainIso() {}

  /** Returns what {@link TimestampText} would, or null to leave the text to it. */
  static @Nullable Temporal parse(String text) {
    boolean utc = text.length() > SECONDS && text.endsWith("Z");
    int end = text.length() - (utc ? 1 : 0);
    if (!fitsLayout(text, end)) {
      return null;
    }
    try {
      LocalDate date = LocalDate.of(digits(text, 0, 4), digits(text, 5, 7), digits(text, 8, 10));
      if (end == DATE) {
        return date;
      }
      int nano = digits(text, SECONDS + 1, end) * (int) Numbers.powerOfTen(LAYOUT.length() - end);
      LocalDateTime local =
          date.atTime(digits(text, 11, 13), digits(text, 14, 16), digits(text, 17, 19), nano);
      return utc ? local.atOffset(ZoneOffset.UTC) : local;
    } catch (DateTimeException e) {
      return null;
    }
  }

  private static boolean fitsLayout(String text, int end) {
    if (end != DATE && end != SECONDS && (end <= SECONDS + 1 || end > LAYOUT.length())) {
      return false;
    }
    for (int i = 0; i < end; i++) {
      char c = text.charAt(i);
      char expected = LAYOUT.charAt(i);
      if (expected == '0' ? c < '0' || c > '9' : c != expected && (i != DATE || c != ' ')) {
        return false;
      }
    }
    return true;
  }

  private static int digits(String text, int from, int to) {
    int number = 0;
    for (int i = from; i < to; i++) {
      number = 10 * number + (text.charAt(i) - '0');
    }
    return number;
  }
}
