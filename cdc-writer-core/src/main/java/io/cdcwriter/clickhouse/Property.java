package io.cdcwriter.clickhouse;

import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads one property's text. No message quotes it, since it may be a misplaced password. */
final class Property {
  private static final Pattern AMOUNT = Pattern.compile("(\\d{1,18}) *([A-Za-z]*)");
  private static final Map<String, Long> SIZE_UNITS =
      Map.of("", 1L, "KiB", 1L << 10, "MiB", 1L << 20, "GiB", 1L << 30);
  private static final Map<String, ChronoUnit> TIME_UNITS =
      Map.of(
          "ms", ChronoUnit.MILLIS,
          "s", ChronoUnit.SECONDS,
          "m", ChronoUnit.MINUTES,
          "min", ChronoUnit.MINUTES,
          "h", ChronoUnit.HOURS,
          "d", ChronoUnit.DAYS);

  private final String text;

  Property(String text) {
    this.text = text.strip();
  }

  /** Returns the properties as text, with the defaults that a {@link Properties} falls back on. */
  static Map<String, String> copy(Map<?, ?> given) {
    Map<String, String> copy = new TreeMap<>();
    if (given instanceof Properties properties) {
      properties.stringPropertyNames().forEach(key -> copy.put(key, properties.getProperty(key)));
    }
    for (Map.Entry<?, ?> entry : given.entrySet()) {
      String key = String.valueOf(entry.getKey());
      Object value = entry.getValue();
      if (!(value instanceof CharSequence || value instanceof Number || value instanceof Boolean)) {
        throw new IllegalArgumentException(key + ": give text, a number or a boolean");
      }
      copy.put(key, value.toString());
    }
    return copy;
  }

  /** Runs the work, and puts the key in front of its refusal. */
  static void naming(String key, Runnable work) {
    try {
      work.run();
    } catch (ArithmeticException e) {
      throw new IllegalArgumentException(key + ": the value is too large", e);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(key + ": " + e.getMessage(), e);
    }
  }

  static IllegalArgumentException unknown() {
    return new IllegalArgumentException("there is no such key; see docs/configuration.md");
  }

  String text() {
    return text;
  }

  String[] list() {
    String[] items = text.isEmpty() ? new String[0] : text.split("\\s*,\\s*", -1);
    if (Arrays.asList(items).contains("")) {
      throw expected("a list without an empty entry");
    }
    return items;
  }

  boolean bool() {
    if (!text.matches("(?i)true|false")) {
      throw expected("true or false");
    }
    return Boolean.parseBoolean(text);
  }

  int integer() {
    if (!text.matches("-?\\d{1,18}")) {
      throw expected("a whole number");
    }
    return Math.toIntExact(Long.parseLong(text));
  }

  double fraction() {
    if (!text.matches("\\d*\\.?\\d+([eE]-?\\d+)?")) {
      throw expected("a number such as 0.5");
    }
    return Double.parseDouble(text);
  }

  long bytes() {
    Matcher amount = AMOUNT.matcher(text);
    Long unit = amount.matches() ? SIZE_UNITS.get(amount.group(2)) : null;
    if (unit == null) {
      throw expected("a whole number of bytes, or of KiB, MiB or GiB, such as 64MiB");
    }
    return Math.multiplyExact(Long.parseLong(amount.group(1)), unit);
  }

  Duration time() {
    Matcher amount = AMOUNT.matcher(text);
    ChronoUnit unit = amount.matches() ? TIME_UNITS.get(amount.group(2)) : null;
    if (unit != null) {
      return Duration.of(Long.parseLong(amount.group(1)), unit);
    }
    try {
      return Duration.parse(text);
    } catch (DateTimeParseException e) {
      throw expected("a whole number with the unit ms, s, min, h or d, such as 500ms");
    }
  }

  <E extends Enum<E>> E oneOf(Class<E> type) {
    E[] choices = type.getEnumConstants();
    return Arrays.stream(choices)
        .filter(choice -> choice.name().equals(text.toUpperCase(Locale.ROOT)))
        .findAny()
        .orElseThrow(() -> expected("one of " + Arrays.toString(choices)));
  }

  private static IllegalArgumentException expected(String what) {
    return new IllegalArgumentException("give " + what);
  }
}
