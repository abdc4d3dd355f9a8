package io.cdcwriter.internal.bind;

import io.cdcwriter.CdcException;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.FieldColumns;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** Creates a table from the source's declared schema. */
public final class TableCreator {
  private TableCreator() {}

  public static void create(TableName table, SourceSchema source, TableConfig config, Ddl ddl) {
    ServerTypes server = new ServerTypes(ddl.server().version().text());
    Set<String> names = source.fields().stream().map(Field::name).collect(Collectors.toSet());
    FieldColumns fields =
        columnsFor(
            source.fields().stream()
                .filter(field -> !config.excludes(field.name(), names))
                .toList(),
            server);
    List<Column> key = new ArrayList<>();
    for (String name : config.declaredKey().isEmpty() ? source.key() : config.declaredKey()) {
      Column column = keyColumn(table, name, fields);
      key.add(column);
      fields.flagOf(column.name()).ifPresent(key::add);
    }
    List<Column> columns = new ArrayList<>(fields.columns().values());
    String engine;
    if (config.createsAppendOnly()) {
      columns.add(fields.newChangeVersion());
      engine = "MergeTree";
    } else if (key.isEmpty()) {
      throw new CdcException(
          table
              + " was not created: the source has no key, so all its rows would collapse into one."
              + " Name one with the table option key, or use createAppendOnlyIfMissing."
              + " For a mirror, set key in DebeziumWriter's tableOptions, or set appendKeyless"
              + " (columns.key or debezium.append.keyless in Kafka Connect).");
    } else {
      Column version = fields.newEngineColumn("_version", "UInt128");
      Column deleted = fields.newEngineColumn("_deleted", "UInt8");
      columns.addAll(List.of(version, deleted));
      engine = "ReplacingMergeTree(" + version.name() + ", " + deleted.name() + ")";
    }
    boolean nullableKey = key.stream().anyMatch(part -> part.type().text().contains("Nullable("));
    ddl.create(
        table,
        table.database(),
        placement ->
            "(%s) ENGINE = %s ORDER BY %s SETTINGS non_replicated_deduplication_window = 1000%s COMMENT %s"
                .formatted(
                    columns.stream().map(Column::definition).collect(Collectors.joining(", ")),
                    placement.engineForEachShard(engine),
                    key.isEmpty()
                        ? "tuple()"
                        : "(" + Sql.names(key.stream().map(Column::name).toList()) + ")",
                    (nullableKey ? ", allow_nullable_key = 1" : "") + server.tableSettings(),
                    Sql.text(Definition.CREATED_BY_WRITER)),
        "create the table " + table);
  }

  /** Returns the fields' columns in the source's order, each followed by its flag. */
  private static FieldColumns columnsFor(List<Field> source, ServerTypes server) {
    FieldColumns named = new FieldColumns(Map.of(), Set.of());
    Map<String, Column> byField = new HashMap<>();
    // A name with a dot gives way to the name before its dot, and a flag to any.
    for (Field field :
        source.stream().sorted(Comparator.comparing(each -> each.name().contains("."))).toList()) {
      Column column =
          named.newColumn(field.name(), server.column(ColumnPolicy.declaredType(field)));
      named = named.with(column);
      byField.put(field.name(), column);
    }
    Map<String, Column> columns = new LinkedHashMap<>();
    for (Field field : source) {
      Column column = Objects.requireNonNull(byField.get(field.name()));
      columns.put(column.name(), column);
      if (column.type().isComposite() && ColumnPolicy.declaredType(field).acceptsNull()) {
        Column flag = named.newFlag(column.name());
        columns.put(flag.name(), flag);
      }
    }
    return new FieldColumns(columns, Set.of());
  }

  private static Column keyColumn(TableName table, String name, FieldColumns fields) {
    List<String> matches = fields.match(name);
    if (matches.size() != 1) {
      throw new CdcException(
          "%s was not created: its key names %s, which is not a stored field"
              .formatted(table, Sql.name(name)));
    }
    return Objects.requireNonNull(fields.columns().get(matches.get(0)));
  }
}
