package io.cdcwriter.internal.dryrun;

import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Engine;
import io.cdcwriter.internal.sql.Sql;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a table checks on insert without any constraint that says so. */
final class EngineChecks {
  private static final Set<String> ON = Set.of("1", "true");

  private EngineChecks() {}

  /** Returns the conditions that each row must meet, by their descriptions. */
  static Map<String, String> of(Definition table) {
    Map<String, String> checks = new LinkedHashMap<>();
    Engine engine = table.engine();
    if (checksSign(table)) {
      engine
          .unquoted(0)
          .map(Sql::name)
          .ifPresent(sign -> checks.put(sign + " is 1 or -1", sign + " IN (1, -1)"));
    }
    engine
        .deleteColumn()
        .map(Sql::name)
        .ifPresent(flag -> checks.put(flag + " is 0 or 1", flag + " <= 1"));
    for (String name : table.columns().keySet()) {
      List<String> arrays = nestedWith(table, name);
      if (arrays.indexOf(name) > 0) {
        String first = Sql.name(arrays.get(0));
        checks.put(
            Sql.name(name) + " is as long as " + first,
            "length(%s) = length(%s)".formatted(Sql.name(name), first));
      }
    }
    return checks;
  }

  private static boolean checksSign(Definition table) {
    String engine = table.engine().name();
    String setting = "add_implicit_sign_column_constraint_for_collapsing_engine";
    return engine.endsWith("VersionedCollapsingMergeTree")
        ? ON.contains(table.settings().getOrDefault(setting, "0"))
        : engine.endsWith("CollapsingMergeTree");
  }

  /** Returns all arrays of the column's Nested structure, or none if it is not in one. */
  static List<String> nestedWith(Definition table, String name) {
    int dot = name.indexOf('.');
    if (dot <= 0 || !ON.contains(table.settings().getOrDefault("share_nested_offsets", "1"))) {
      return List.of();
    }
    List<String> arrays =
        table.columns().values().stream()
            .filter(column -> column.isStored() && column.type().text().startsWith("Array("))
            .map(Column::name)
            .filter(other -> other.startsWith(name.substring(0, dot + 1)))
            .toList();
    return arrays.contains(name) ? arrays : List.of();
  }
}
