package io.cdcwriter.internal.edit;

import io.cdcwriter.Version;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.audit.migrate.Copies;
import io.cdcwriter.internal.audit.migrate.MigrationChecks;
import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.audit.table.Scope;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Placement;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** A table as one attempt found it, and the statements that reach every replica of it. */
record EditedTable(AuditedTable audited, Ddl ddl) {
  /** Without the second, the server parses a float to within a few bits. */
  private static final Map<String, String> EXACT =
      Map.of("decimal_check_overflow", "1", "precise_float_parsing", "1");

  static Optional<EditedTable> load(
      Services services, TableName name, TableConfig config, Ddl ddl) {
    Scope whole = new Scope(List.of(), null, null, 0, line -> {});
    return services
        .catalog()
        .load(name)
        .map(
            schema ->
                new EditedTable(new AuditedTable(services, schema, config, whole, Set.of()), ddl));
  }

  Optional<EditedTable> find(TableName other) {
    return load(audited.services(), other, audited.config(), ddl);
  }

  /** Loads a table that should exist, unless this server is behind or another process was first. */
  EditedTable load(TableName other) {
    return find(other).orElseThrow(() -> notYet(other + " is missing"));
  }

  static ServerFault notYet(String message) {
    return ServerFault.notYet(message).passingFor(ServerFault.DDL_DELAY);
  }

  Schema schema() {
    return audited.schema();
  }

  Definition definition() {
    return schema().root().definition();
  }

  TableName name() {
    return schema().name();
  }

  TableName sibling(String table) {
    return new TableName(name().database(), table);
  }

  List<Row> select(String sql) {
    return audited.rows().select(audited.statement(sql).with(EXACT));
  }

  /** Runs a statement that reads this table's rows, and perhaps another's. */
  void execute(String sql, Schema... others) {
    audited.rows().and(others).execute(audited.statement(sql).with(Copies.SETTINGS).with(EXACT));
  }

  /** Returns a condition for the rows that have a higher version. */
  String above(Version version) {
    return compare(">", version).orElse("0");
  }

  /** Returns a condition for the rows of another table that this one's truncate has not removed. */
  String aboveTruncate(EditedTable other) {
    return audited
        .truncates()
        .latest(schema())
        .flatMap(floor -> other.compare(">=", floor))
        .orElse("1");
  }

  private Optional<String> compare(String operator, Version version) {
    return schema()
        .versionColumn()
        .filter(column -> column.type().isInteger())
        .map(
            column ->
                "%s %s toInt256(%s)"
                    .formatted(Sql.name(column.name()), operator, Sql.text(version.toString())));
  }

  /** Stops with the statement to run, unless the editor may and can do the work. */
  void requireEditable(String purpose, String statement) {
    if (definition().isHidden()) {
      throw new Stop("the user's grants hide its definition. Grant SELECT on all of it.");
    }
    if (schema().isDistributed()) {
      throw new Stop(
          "it is a Distributed table, so it takes a person to %s. Run this, and the same for %s on every shard: %s"
              .formatted(purpose, schema().storage().name(), statement));
    }
    if (!ddl.allowed()) {
      throw new Stop(
          "DDL is switched off, and is needed to %s. Run: %s".formatted(purpose, statement));
    }
  }

  Placement placement() {
    String database = name().database();
    return definition().engine().hasReplicas()
        ? ddl.topology().placement(database, database)
        : new Placement(false, "");
  }

  String onCluster() {
    return Ddl.onCluster(placement().cluster());
  }

  /** A copy is filled through one shard and by one user, so those have to see every row. */
  void requireCopyable() {
    MigrationChecks checks = new MigrationChecks(audited);
    checks.clusterForDdl(placement().cluster());
    checks.requireAllRowsVisible();
  }

  void alter(List<String> clauses, String purpose) {
    String cluster = Ddl.onCluster(ddl.topology().clusterForAlter(name().database()));
    ddl.run("ALTER TABLE " + name().sql() + cluster + " " + String.join(", ", clauses), purpose);
    if (definition().engine().hasReplicas()
        && definition().isCreatedByWriter()) {
      ddl.updateLateReplicas(name());
    }
  }

  /** Renames this table, or one that was made from it. */
  void rename(TableName from, TableName to, String purpose) {
    ddl.run("RENAME TABLE " + from.sql() + " TO " + to.sql() + onCluster(), purpose);
    awaitReplicas(
        List.of(from, to),
        tables -> tables.containsKey(to.table()) || !tables.containsKey(from.table()));
  }

  /** Waits until each server that answers has these tables, by name and uuid, as wanted. */
  void awaitReplicas(List<TableName> names, Predicate<Map<String, String>> wanted) {
    Placement placement = placement();
    if (placement.replicated()) {
      audited
          .retry()
          .run(
              () -> {
                Map<String, Map<String, String>> servers = new HashMap<>();
                for (Row row :
                    ddl.topology()
                        .tablesOnAllReplicas(
                            placement, Server.ID + ", name, toString(uuid)", names)) {
                  servers
                      .computeIfAbsent(row.text(0), id -> new HashMap<>())
                      .put(row.text(1), row.text(2));
                }
                if (!servers.values().stream().allMatch(wanted)) {
                  throw notYet("a replica has not yet run the DDL for " + name());
                }
              });
    }
  }

  /** A copy would miss what they have yet to change, and a rename beside one can lose values. */
  void awaitMutations() {
    String sql =
        "SELECT 1 FROM system.mutations WHERE database = %s AND table = %s AND NOT is_done LIMIT 1"
            .formatted(Sql.text(name().database()), Sql.text(name().table()));
    Catalog.isDenied(
        () -> {
          if (!select(sql).isEmpty()) {
            throw ServerFault.notYet(
                "a mutation of %s has not finished. See system.mutations; let merges run, or end it with KILL MUTATION"
                    .formatted(name()));
          }
        });
  }

  /** Returns the columns whose names and types the server does not change in place. */
  Set<String> fixedColumns() {
    Definition table = schema().storage();
    Set<String> fixed = new HashSet<>(table.sortingColumns());
    fixed.addAll(table.columnsIn(table.partitionKey()));
    table.engine().arguments().forEach(argument -> fixed.addAll(table.columnsIn(argument)));
    table.projections().forEach(query -> fixed.addAll(table.columnsReadBy(query)));
    return fixed;
  }
}
