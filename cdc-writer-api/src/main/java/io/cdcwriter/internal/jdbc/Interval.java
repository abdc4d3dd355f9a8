package io.cdcwriter.internal.jdbc;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A PostgreSQL interval, as its years, months, days, hours, minutes and seconds. */
final class Interval {
  private static final int SECONDS = 5;
  private static final double DAYS_PER_MONTH = 30.4375;

  /** The styles iso_8601, postgres and postgres_verbose. Each # is a part that may be absent. */
  private static final Pattern[] STYLES = {
    style("P(?:#Y)?(?:#M)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?()"),
    style("(?=.)(?:# years? ?)?(?:# mons? ?)?(?:# days? ?)?(?:#:#:#)?()"),
    style(
        "@(?: 0$)?(?: # years?)?(?: # mons?)?(?: # days?)?(?: # hours?)?(?: # mins?)?(?: # secs?)?( ago)?")
  };

  private final BigDecimal[] parts = new BigDecimal[SECONDS + 1];

  private Interval(Matcher text) {
    boolean negativeClock = text.group().matches(".*-\\d+:.*");
    for (int i = 0; i <= SECONDS; i++) {
      BigDecimal part = new BigDecimal(Objects.requireNonNullElse(text.group(i + 1), "0"));
      boolean negated = " ago".equals(text.group(SECONDS + 2)) || (negativeClock && i > 3);
      parts[i] = negated ? part.negate() : part;
    }
  }

  private static Pattern style(String pattern) {
    return Pattern.compile(pattern.replace("#", "([-+]?[\\d.]+)"));
  }

  static Interval parse(String text) {
    return Arrays.stream(STYLES)
        .map(style -> style.matcher(text))
        .filter(Matcher::matches)
        .map(Interval::new)
        .findFirst()
        .orElseThrow();
  }

  /** Follows Debezium's arithmetic in doubles, which can be off by a microsecond or more. */
  long micros() {
    long micros = parts[SECONDS].movePointRight(6).longValue();
    long wholeSeconds = micros / 1_000_000;
    double seconds = wholeSeconds + micros % 1_000_000 / 1e6;
    double days = (whole(0) * 12 + whole(1)) * DAYS_PER_MONTH + whole(2);
    return (long) ((((days * 24 + whole(3)) * 60 + whole(4)) * 60 + seconds) * 1e6);
  }

  /** Returns what Debezium sends under {@code interval.handling.mode=string}. */
  String iso() {
    return "P%sY%sM%sDT%sH%sM%sS"
        .formatted(Arrays.stream(parts).map(p -> p.stripTrailingZeros().toPlainString()).toArray());
  }

  private double whole(int part) {
    return parts[part].doubleValue();
  }
}
