package io.cdcwriter.connect.internal.event;

import io.cdcwriter.connect.SourceTable;
import java.util.List;

/** Spells names for the writer and for the stored state. */
public final class Names {
  private Names() {}

  public static String table(String database, String table) {
    return plain(database) + "." + plain(table);
  }

  public static List<String> parts(SourceTable table) {
    return List.of(table.server(), table.database(), table.schema(), table.table());
  }

  /** Reads the {@link #parts} with which the list begins. */
  public static SourceTable source(List<String> parts) {
    return new SourceTable(parts.get(0), parts.get(1), parts.get(2), parts.get(3));
  }

  /** As the writer spells it in a stop. */
  private static String plain(String name) {
    return name.matches("\\w+") ? name : quote(name);
  }

  static String quote(String name) {
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`";
  }
}
