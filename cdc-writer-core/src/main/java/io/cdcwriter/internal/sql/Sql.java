package io.cdcwriter.internal.sql;

import java.util.Collection;
import java.util.stream.Collectors;

/** The one way for a name or a text to get into SQL. */
public final class Sql {
  private Sql() {}

  public static String name(String name) {
    return quote(name, '`');
  }

  public static String text(String text) {
    return quote(text, '\'');
  }

  public static String names(Collection<String> names) {
    return names.stream().map(Sql::name).collect(Collectors.joining(", "));
  }

  public static String texts(Collection<String> texts) {
    return texts.stream().map(Sql::text).collect(Collectors.joining(", "));
  }

  /** Takes the value as SQL, and the type as its name. */
  public static String cast(String value, String type) {
    return "CAST(" + value + ", " + text(type) + ")";
  }

  /** Control characters are escaped too, so a quoted name cannot break a log line. */
  private static String quote(String text, char quote) {
    StringBuilder quoted = new StringBuilder(text.length() + 2).append(quote);
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == quote || c == '\\') {
        quoted.append('\\').append(c);
      } else if (c < ' ' || c == 0x7f) {
        quoted.append("\\x").append(Character.forDigit(c >> 4, 16));
        quoted.append(Character.forDigit(c & 15, 16));
      } else {
        quoted.append(c);
      }
    }
    return quoted.append(quote).toString();
  }
}
