package io.cdcwriter.connect.internal.event;

/** Spells names for the writer. */
public final class Names {
  private Names() {}

  public static String table(String database, String table) {
    return quote(database) + "." + quote(table);
  }

  static String quote(String name) {
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`";
  }
}
