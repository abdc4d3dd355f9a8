package io.cdcwriter.connect;

/** Spells names for the writer. */
final class Names {
  private Names() {}

  static String table(String database, String table) {
    return quote(database) + "." + quote(table);
  }

  static String quote(String name) {
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`";
  }
}
