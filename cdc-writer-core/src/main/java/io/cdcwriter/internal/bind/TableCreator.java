package io.cdcwriter.internal.bind;

import io.cdcwriter.CdcException;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Creates a table from the source's declared schema. */
public final class TableCreator {
  /** Marks the tables whose types follow the source's. Users store it, so it must not change. */
  public static final String COMMENT = "Created by cdc-writer";

  private static final String VERSION = "_version";
  private static final String DELETED = "_deleted";

  private TableCreator() {}

  public static void create(TableName table, SourceSchema source, TableConfig config, Ddl ddl) {
    ServerTypes server = new ServerTypes(ddl.server().version().text());
    Map<String, ColumnType> types = new LinkedHashMap<>();
    source.fields().stream()
        .filter(field -> !config.excludes(field.name(), Set.of()))
        .forEach(
            field -> types.put(field.name(), server.created(ColumnPolicy.declaredType(field))));
    List<String> declaredKey = config.declaredKey().isEmpty() ? source.key() : config.declaredKey();
    List<String> key =
        declaredKey.stream().map(name -> keyColumn(table, name, types.keySet())).toList();
    List<String> columns = new ArrayList<>();
    types.forEach(
        (name, type) ->
            columns.add(Sql.name(name) + " " + type.text() + ColumnPolicy.comment(type)));
    String engine =
        config.createsAppendOnly()
            ? "MergeTree"
            : "ReplacingMergeTree(" + VERSION + ", " + DELETED + ")";
    if (!config.createsAppendOnly()) {
      requireVersionable(table, key, types.keySet());
      columns.add(VERSION + " UInt128");
      columns.add(DELETED + " UInt8");
    }
    boolean nullableKey =
        key.stream().map(types::get).anyMatch(type -> type.text().contains("Nullable("));

    ddl.create(
        table,
        table.database(),
        placement ->
            "(%s) ENGINE = %s ORDER BY %s SETTINGS non_replicated_deduplication_window = 1000%s COMMENT %s"
                .formatted(
                    String.join(", ", columns),
                    placement.engineForEachShard(engine),
                    key.isEmpty() ? "tuple()" : "(" + Sql.names(key) + ")",
                    (nullableKey ? ", allow_nullable_key = 1" : "") + server.tableSettings(),
                    Sql.text(COMMENT)),
        "create the table " + table);
  }

  private static String keyColumn(TableName table, String name, Set<String> fields) {
    List<String> matches = Names.match(name, fields);
    if (matches.size() != 1) {
      throw new CdcException(
          "%s was not created: its key names %s, which is not a stored field"
              .formatted(table, Sql.name(name)));
    }
    return matches.get(0);
  }

  private static void requireVersionable(TableName table, List<String> key, Set<String> fields) {
    if (key.isEmpty()) {
      throw new CdcException(
          table
              + " was not created: the source has no key, so all its rows would collapse into one."
              + " Name a key, or ask for an append-only table.");
    }
    if (fields.contains(VERSION) || fields.contains(DELETED)) {
      throw new CdcException(
          "%s was not created: the source has a field named %s or %s. Create the table with other names for those two."
              .formatted(table, VERSION, DELETED));
    }
  }
}
