package io.cdcwriter.internal.guard;

import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Engine;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Writes the SQL for what no ALTER can change: a table's engine and keys. */
final class Fixes {
  private Fixes() {}

  /** Returns a rebuild with a version and a delete column, adding those that the engine lacks. */
  static String withVersionAndDelete(Definition table) {
    List<String> arguments = new ArrayList<>(table.engine().arguments());
    if (arguments.isEmpty()) {
      arguments.add("_version");
    }
    return withEngineColumns(table, arguments.get(0));
  }

  /** Returns a rebuild around a new version column that can hold any position. */
  static String withNewVersion(Definition table) {
    return withEngineColumns(
        table, table.columns().containsKey("_version") ? "_position" : "_version");
  }

  private static String withEngineColumns(Definition table, String version) {
    List<String> present = table.engine().arguments();
    String deleted = present.size() > 1 ? present.get(1) : "_deleted";
    List<String> added = new ArrayList<>();
    if (!present.contains(version)) {
      added.add("ADD COLUMN IF NOT EXISTS " + version + " UInt128");
    }
    if (!present.contains(deleted)) {
      added.add("ADD COLUMN IF NOT EXISTS " + deleted + " UInt8");
    }
    return "ALTER TABLE %s %s;\n".formatted(table.name().sql(), String.join(", ", added))
        + rebuild(table, List.of(version, deleted), table.partitionKey(), table.sortingKey());
  }

  static String withKeys(Definition table, String partitionKey, List<String> sortingKey) {
    return rebuild(table, table.engine().arguments(), partitionKey, sortingKey);
  }

  private static String rebuild(
      Definition table, List<String> engineColumns, String partitionKey, List<String> sortingKey) {
    Engine engine = table.engine();
    List<String> arguments = new ArrayList<>();
    if (!engine.keeperPath().isEmpty()) {
      arguments.addAll(List.of(Sql.text(engine.keeperPath() + "_rebuilt"), "'{replica}'"));
    }
    arguments.addAll(engineColumns);
    String old = table.name().sql();
    String rebuilt =
        new TableName(table.name().database(), table.name().table() + "_rebuilt").sql();
    String columns =
        Sql.names(
            table.columns().values().stream().filter(Column::isStored).map(Column::name).toList());
    return """
        -- Stop the writers first. The old rows stay under the other name.
        CREATE TABLE %s AS %s ENGINE = %s(%s) PARTITION BY %s ORDER BY (%s) %s%s;
        INSERT INTO %s (%s) SETTINGS insert_allow_materialized_columns = 1 SELECT %s FROM %s%s;
        EXCHANGE TABLES %s AND %s;\
        """
        .formatted(
            rebuilt,
            old,
            engine.name(),
            String.join(", ", arguments),
            // Left out, it would be copied from the old table.
            partitionKey.isEmpty() ? "tuple()" : partitionKey,
            String.join(", ", sortingKey),
            ttlAndSettings(table),
            allowVariant(table),
            rebuilt,
            columns,
            columns,
            old,
            engine.family() == Engine.Family.REPLACING ? " FINAL" : "",
            old,
            rebuilt);
  }

  /** Before 25.3, a copy of a Variant column needs this. Later releases accept it. */
  private static String allowVariant(Definition table) {
    return table.columns().values().stream()
            .anyMatch(column -> column.type().text().contains("Variant("))
        ? " SETTINGS allow_experimental_variant_type = 1"
        : "";
  }

  /** CREATE … AS with a new engine would drop them. */
  private static Fragment ttlAndSettings(Definition table) {
    Fragment create = Fragment.of(table.createQuery());
    int start = create.find(create.find(0, Set.of("ENGINE")), Set.of("TTL", "SETTINGS"));
    return create.slice(start, create.size());
  }

  static String withSharding(Definition table, String shardingKey) {
    List<String> arguments = new ArrayList<>(table.engine().arguments().subList(0, 3));
    arguments.add(shardingKey);
    String old = table.name().sql();
    String rebuilt =
        new TableName(table.name().database(), table.name().table() + "_rebuilt").sql();
    return """
        -- Rows that are already stored stay on their shards.
        CREATE TABLE %s AS %s ENGINE = Distributed(%s)%s;
        EXCHANGE TABLES %s AND %s;\
        """
        .formatted(rebuilt, old, String.join(", ", arguments), allowVariant(table), old, rebuilt);
  }
}
