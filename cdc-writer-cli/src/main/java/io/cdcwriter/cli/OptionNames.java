package io.cdcwriter.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.codec.Names;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.FieldColumns;
import io.cdcwriter.internal.sql.TableName;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Refuses a name in an option that matches nothing. Were a mistyped {@code --exclude} passed over,
 * a repair would copy the real values of a masked column.
 */
final class OptionNames {
  /** Gives the names of a source's fields. It is only asked for a name that is no column's. */
  interface SourceFields {
    Collection<String> read() throws IOException, SQLException;
  }

  private final ClickHouse server;
  private final Map<String, List<String>> byOption;
  private final Map<TableName, FieldColumns> tables = new HashMap<>();

  OptionNames(ClickHouse server, AuditFlags flags) {
    this.server = server;
    byOption = flags.options.columnsByOption();
    byOption.put("--columns", List.of(flags.columns));
  }

  void requireIn(TableName table, SourceFields source) throws IOException, SQLException {
    for (Map.Entry<String, List<String>> option : byOption.entrySet()) {
      for (String name : option.getValue()) {
        if (!matches(option.getKey(), name, table, source)) {
          throw new IllegalArgumentException(
              "%s %s matches no field of %s".formatted(option.getKey(), name, table));
        }
      }
    }
  }

  /** Takes each name as TABLE.COLUMN. */
  void requireIn(List<Pairing.Pair> pairs) throws IOException, SQLException {
    for (Map.Entry<String, List<String>> option : byOption.entrySet()) {
      for (String name : option.getValue()) {
        if (!matchesAny(option.getKey(), name, pairs)) {
          throw new IllegalArgumentException(
              "%s %s matches no field. With --database, give TABLE.COLUMN, with a ClickHouse table's name."
                  .formatted(option.getKey(), name));
        }
      }
    }
  }

  private boolean matchesAny(String option, String name, List<Pairing.Pair> pairs)
      throws IOException, SQLException {
    for (Pairing.Pair pair : pairs) {
      MirrorTable mirror = pair.mirror();
      if (mirror != null && name.startsWith(mirror.name().table() + ".")) {
        String column = name.substring(mirror.name().table().length() + 1);
        if (matches(option, column, mirror.name(), pair::sourceFields)) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean matches(String option, String name, TableName table, SourceFields source)
      throws IOException, SQLException {
    FieldColumns fields = tables.computeIfAbsent(table, this::fields);
    if (fields.columns().isEmpty()) {
      return true; // The table is missing or hidden, which its audit will say.
    }
    return switch (option) {
      case "--exclude" -> excludesAny(name, fields, source);
      case "--columns" -> fields.columns().containsKey(name) || fields.match(name).size() == 1;
      default -> fields.match(name).size() == 1;
    };
  }

  /** Fewer spellings exclude a field that has a column than one that has none. */
  private static boolean excludesAny(String name, FieldColumns fields, SourceFields source)
      throws IOException, SQLException {
    TableConfig config = TableConfig.of(options -> options.exclude(name));
    return fields.names().stream().anyMatch(field -> config.excludes(field, field, fields.names()))
        || Names.match(name, source.read()).stream()
            .anyMatch(field -> field.equals(name) || fields.match(field).isEmpty());
  }

  /** Only the names and comments tell which column holds a field, so any type will do. */
  private FieldColumns fields(TableName table) {
    Map<String, Column> columns = new LinkedHashMap<>();
    ColumnType type = ColumnType.parse("String");
    for (String row :
        server.rows(
            "SELECT hex(name), hex(comment) FROM system.columns WHERE " + table.condition())) {
      String[] cells = row.split("\t", -1);
      String name = text(cells[0]);
      columns.put(name, new Column(name, type, Column.Kind.ORDINARY, "", text(cells[1])));
    }
    return new FieldColumns(columns, Set.of());
  }

  private static String text(String hex) {
    return new String(HexFormat.of().parseHex(hex), UTF_8);
  }
}
