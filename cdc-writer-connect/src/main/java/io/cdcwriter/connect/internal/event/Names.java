package io.cdcwriter.connect.internal.event;

/** Spells names for the writer. */
public final class Names {
  private Names() {}

  public static String table(String database, String table) {
    return plain(database) + "." + plain(table);
  }

  /** As the writer spells it in a stop. */
  private static String plain(String name) {
    return name.matches("\\w+") ? name : quote(name);
  }

  static String quote(String name) {
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`";
  }
}
