package io.cdcwriter.internal.codec;

import java.time.LocalDate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The days that a server can print and compute with. It stores any other number unchecked. */
record DateRange(LocalDate first, LocalDate last) {
  static final DateRange DATE = new DateRange(LocalDate.EPOCH, LocalDate.ofEpochDay(0xFFFF));

  /** The first version with all of the ranges below. */
  static final String WIDEST_VERSION = "26.9";

  private static final DateRange CLASSIC =
      new DateRange(LocalDate.of(1900, 1, 1), LocalDate.of(2299, 12, 31));
  private static final DateRange EXTENDED =
      new DateRange(LocalDate.of(0, 1, 1), LocalDate.of(9999, 12, 31));
  private static final Pattern VERSION = Pattern.compile("(\\d{1,4})\\.(\\d{1,2})\\b");

  static DateRange ofDate32(String serverVersion) {
    return isAtLeast(serverVersion, 26, 9) ? EXTENDED : CLASSIC;
  }

  static DateRange ofDateTime64(String serverVersion) {
    return isAtLeast(serverVersion, 26, 7) ? EXTENDED : CLASSIC;
  }

  private static boolean isAtLeast(String serverVersion, int year, int month) {
    Matcher version = VERSION.matcher(serverVersion);
    return version.lookingAt()
        && Integer.parseInt(version.group(1)) * 100 + Integer.parseInt(version.group(2))
            >= year * 100 + month;
  }
}
