package io.cdcwriter.internal.jdbc;

import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gives one spelling to values that have several. */
final class Spellings {
  private static final String QUOTED = "\"((?:[^\"\\\\]++|\\\\.)*+)\"";
  private static final Pattern TRAILING_ZEROS = Pattern.compile("(?:\\.|(\\.\\d*[1-9]))0+$");
  private static final Pattern HSTORE_PAIR =
      Pattern.compile(QUOTED + "=>(?:NULL|" + QUOTED + ")(?:, |\\z)", Pattern.DOTALL);
  private static final Pattern ESCAPED = Pattern.compile("\\\\(.)");
  private static final Pattern UNSAFE_IN_JSON = Pattern.compile("[\\x00-\\x1f\"\\\\]");
  private static final Pattern JSON_TOKEN = Pattern.compile(QUOTED + "|\\s+|(-?\\d[-+.\\deE]*)");
  private static final Pattern JSON_TIME = Pattern.compile("[-\\d ]+:\\d\\d:\\d\\d\\.\\d{6}");
  private static final Pattern JSON_ESCAPE = Pattern.compile("\\\\(u\\p{XDigit}{4}|\\\\)");
  private static final Pattern BOUND =
      Pattern.compile("\"(\\d{4}-\\d\\d-\\d\\d) ([\\d:.]+)([-+][\\d:]+)\"");

  private Spellings() {}

  static String withoutTrailingZeros(String text) {
    return TRAILING_ZEROS.matcher(text).replaceFirst("$1");
  }

  static String timeInUtc(String text) {
    if (text.equals("24:00:00+00") || text.equals("24:00:00Z")) {
      return "24:00:00Z";
    }
    String iso = text.replaceFirst("^24", "00").replaceFirst("[-+]\\d\\d$", "$0:00");
    return DateTimeFormatter.ISO_OFFSET_TIME.format(
        OffsetTime.parse(iso).withOffsetSameInstant(ZoneOffset.UTC));
  }

  static String rangeInUtc(String text) {
    return replace(
        BOUND,
        text,
        bound ->
            LocalDateTime.parse(bound.group(1) + "T" + bound.group(2))
                .toInstant(ZoneOffset.of(bound.group(3)))
                .toString());
  }

  static String hstoreAsJson(String text) {
    if (text.startsWith("{")) {
      return text;
    }
    // Debezium's members are in the order of a HashMap.
    Map<String, String> pairs = new HashMap<>();
    Matcher pair = HSTORE_PAIR.matcher(text);
    for (int at = 0; at < text.length(); at = pair.end()) {
      if (!pair.region(at, text.length()).lookingAt()) {
        throw new IllegalArgumentException();
      }
      String value = pair.group(2);
      pairs.put(unescaped(pair.group(1)), value == null ? "null" : quoted(unescaped(value)));
    }
    StringJoiner json = new StringJoiner(",", "{", "}");
    pairs.forEach((key, value) -> json.add(quoted(key) + ":" + value));
    return json.toString();
  }

  private static String unescaped(String text) {
    return ESCAPED.matcher(text).replaceAll("$1");
  }

  private static String quoted(String text) {
    return '"' + replace(UNSAFE_IN_JSON, text, unsafe -> escape(unsafe.group().charAt(0))) + '"';
  }

  private static String escape(char c) {
    int at = "\"\\\b\f\n\r\t".indexOf(c);
    return at < 0 ? String.format(Locale.ROOT, "\\u%04X", (int) c) : "\\" + "\"\\bfnrt".charAt(at);
  }

  static String compactJson(String text) {
    return replace(JSON_TOKEN, text, token -> token.group().strip());
  }

  /** From MySQL's binlog, Debezium has its own spellings of doubles, times and escapes. */
  static String normalJson(String text) {
    return replace(
        JSON_TOKEN,
        text,
        token -> {
          String string = token.group(1);
          if (string == null) {
            return token.group(2) == null ? "" : normalNumber(token.group());
          }
          return JSON_TIME.matcher(string).matches()
              ? '"' + withoutTrailingZeros(string) + '"'
              : replace(JSON_ESCAPE, token.group(), code -> code.group().toLowerCase(Locale.ROOT));
        });
  }

  /** Gives a double all its digits. Those of a DECIMAL that no double prints as stay. */
  private static String normalNumber(String text) {
    BigDecimal number = new BigDecimal(text);
    double nearest = number.doubleValue();
    boolean isDouble =
        text.contains("e")
            || (text.contains(".") && number.compareTo(BigDecimal.valueOf(nearest)) == 0);
    return (isDouble ? new BigDecimal(nearest) : number).stripTrailingZeros().toString();
  }

  private static String replace(Pattern pattern, String text, Function<MatchResult, String> with) {
    return pattern.matcher(text).replaceAll(match -> Matcher.quoteReplacement(with.apply(match)));
  }
}
