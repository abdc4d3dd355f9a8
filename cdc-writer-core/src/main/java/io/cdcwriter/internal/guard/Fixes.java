package io.cdcwriter.internal.guard;

import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Rebuild;
import io.cdcwriter.internal.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Writes the fixes for what no ALTER can change: a table's engine and keys.
 *
 * @param cluster gives the cluster that the table's DDL has to name, or an empty text
 */
record Fixes(Definition table, Supplier<String> cluster) {
  static final String UNKNOWN_CLUSTER = "<the cluster of its replicas>";

  private static final String COPY_SETTINGS =
      " SETTINGS insert_allow_materialized_columns = 1, max_partitions_per_insert_block = 0,"
          + " insert_deduplicate = 0";

  /** Returns a command and nothing else, so that all of it can be pasted into a shell. */
  String takeOver() {
    String replicas = table.engine().isReplicated() ? cluster.get() : "";
    // Without a cluster, the migration itself asks for one if it needs one.
    boolean named = !replicas.isEmpty() && !replicas.equals(UNKNOWN_CLUSTER);
    return "java -jar cdc-writer.jar migrate --table %s%s --take-over --apply"
        .formatted(
            shellWord(table.name().toString()), named ? " --cluster " + shellWord(replicas) : "");
  }

  private static String shellWord(String text) {
    return text.matches("[\\w.]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }

  /** Returns a rebuild with a version and a delete column, adding those that the engine lacks. */
  String withVersionAndDelete() {
    return withEngineColumns(table.engine().versionColumn().orElse("_version"));
  }

  /** Returns a rebuild around a new version column that can hold any position. */
  String withNewVersion() {
    return withEngineColumns(table.columns().containsKey("_version") ? "_position" : "_version");
  }

  private String withEngineColumns(String version) {
    String deleted = table.engine().deleteColumn().orElse("_deleted");
    return script(Rebuild.aroundColumns(table, version, Optional.of(deleted), false));
  }

  String withKeys(String partitionKey, List<String> sortingKey) {
    return script(Rebuild.withKeys(table, partitionKey, sortingKey));
  }

  private String script(Rebuild rebuild) {
    String onCluster = Ddl.onCluster(cluster.get());
    boolean replicated = table.engine().isReplicated();
    String definition = rebuild.definition("_rebuilt");
    List<String> statements = new ArrayList<>();
    statements.add("CREATE TABLE " + copy().sql() + onCluster + " " + definition + allowVariant());
    if (replicated) {
      statements.add("SYSTEM SYNC REPLICA" + onCluster + " " + table.name().sql() + " LIGHTWEIGHT");
    }
    rebuild.inserts(copy()).forEach(insert -> statements.add(insert + COPY_SETTINGS));
    if (replicated) {
      statements.add("SYSTEM SYNC REPLICA" + onCluster + " " + copy().sql() + " LIGHTWEIGHT");
    }
    statements.add(exchange() + onCluster);
    return "-- Stop the writers first. The old rows stay under the other name.\n"
        + (replicated || !onCluster.isEmpty()
            ? "-- Before the exchange, run each INSERT on one replica of every shard.\n"
            : "")
        + String.join(";\n", statements)
        + ";";
  }

  String withSharding(String shardingKey) {
    List<String> arguments = new ArrayList<>(table.engine().arguments().subList(0, 3));
    arguments.add(shardingKey);
    String onCluster = Ddl.onCluster(cluster.get());
    return """
        -- Rows that are already stored stay on their shards.
        CREATE TABLE %s%s AS %s ENGINE = Distributed(%s)%s;
        %s%s;\
        """
        .formatted(
            copy().sql(),
            onCluster,
            table.name().sql(),
            String.join(", ", arguments),
            allowVariant(),
            exchange(),
            onCluster);
  }

  private TableName copy() {
    return new TableName(table.name().database(), table.name().table() + "_rebuilt");
  }

  private String exchange() {
    return "EXCHANGE TABLES " + table.name().sql() + " AND " + copy().sql();
  }

  /** Before 25.3, a copy of a Variant column needs this. Later releases accept it. */
  private String allowVariant() {
    return table.columns().values().stream()
            .anyMatch(column -> column.type().text().contains("Variant("))
        ? " SETTINGS allow_experimental_variant_type = 1"
        : "";
  }
}
