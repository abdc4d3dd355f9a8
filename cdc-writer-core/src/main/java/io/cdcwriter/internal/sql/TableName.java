package io.cdcwriter.internal.sql;

import java.util.ArrayList;
import java.util.List;

/** A table's database and name, unquoted. */
public record TableName(String database, String table) {
  /**
   * Reads {@code database.table}, where a part that holds a dot is in backticks.
   *
   * @throws IllegalArgumentException the text is not two parts
   */
  public static TableName parse(String text) {
    List<String> parts = parts(text);
    if (parts.size() != 2) {
      throw malformed(text);
    }
    return new TableName(parts.get(0), parts.get(1));
  }

  /** Splits a name at the dots that are not in backticks. */
  public static List<String> parts(String text) {
    List<String> parts = new ArrayList<>();
    for (int start = 0; start <= text.length(); ) {
      int end;
      String part;
      if (text.startsWith("`", start)) {
        Token quoted = Token.quoted(text, start, 0);
        part = quoted.value();
        end = quoted.end();
      } else {
        int dot = text.indexOf('.', start);
        end = dot < 0 ? text.length() : dot;
        part = text.substring(start, end);
      }
      if (part.isEmpty() || (end < text.length() && text.charAt(end) != '.')) {
        throw malformed(text);
      }
      parts.add(part);
      start = end + 1;
    }
    return parts;
  }

  private static IllegalArgumentException malformed(String text) {
    return new IllegalArgumentException(
        "Name a table as database.table, with a part in backticks if it holds a dot, not as "
            + Sql.text(text));
  }

  public String sql() {
    return Sql.name(database) + "." + Sql.name(table);
  }

  /** Returns the condition that picks its rows in a system table such as {@code parts}. */
  public String condition() {
    return "database = " + Sql.text(database) + " AND table = " + Sql.text(table);
  }

  /** Returns the name as {@link #parse} reads it. */
  @Override
  public String toString() {
    return plain(database) + "." + plain(table);
  }

  private static String plain(String part) {
    return part.matches("\\w+") ? part : Sql.name(part);
  }
}
