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

/** Gives one spelling to values that have several. Each function leaves its own result as it is. */
final class Spellings {
  private static final String QUOTED = "\"((?:[^\"\\\\]++|\\\\.)*+)\"";
  private static final Pattern TRAILING_ZEROS = Pattern.compile("(?:\\.|(\\.\\d*[1-9]))0+$");
  private static final Pattern HSTORE_PAIR =
      Pattern.compile(QUOTED + "=>(?:NULL|" + QUOTED + ")(?:, |\\z)", Pattern.DOTALL);
  private static final Pattern ESCAPED = Pattern.compile("\\\\(.)");
  private static final Pattern UNSAFE_IN_JSON = Pattern.compile("[\\x00-\\x1f\"\\\\]");
  private static final Pattern JSON_TOKEN = Pattern.compile(QUOTED + "|\\s+|(-?\\d[-+.\\deE]*)");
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
    return at < 0
        ? String.format(Locale.ROOT, "\\u%04X", (int) c)
        : "\\" + "\"\\bfnrt".charAt(at);
  }

  /** Spells a MySQL document as Debezium does when it reads the binlog. */
  static String binlogJson(String text) {
    return replace(
        JSON_TOKEN,
        text,
        token -> token.group(2) != null ? binlogNumber(token.group()) : token.group().strip());
  }

  private static String binlogNumber(String text) {
    if (!text.contains(".") && !text.contains("e")) {
      return text;
    }
    double nearest = Double.parseDouble(text);
    String plain = Double.toString(nearest);
    // A DECIMAL can have digits that no double has.
    boolean isDouble = text.contains("e") || new BigDecimal(plain).compareTo(new BigDecimal(text)) == 0;
    return isDouble && plain.contains("E") ? new BigDecimal(nearest).toString() : text;
  }

  private static String replace(Pattern pattern, String text, Function<MatchResult, String> with) {
    return pattern.matcher(text).replaceAll(match -> Matcher.quoteReplacement(with.apply(match)));
  }
}
