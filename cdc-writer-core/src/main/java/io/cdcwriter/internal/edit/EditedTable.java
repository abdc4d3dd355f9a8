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
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Placement;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Grants;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.math.BigInteger;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** A table as one attempt found it, and the statements that reach every replica of it. */
record EditedTable(AuditedTable audited, Ddl ddl) {
  private static final int DECIMAL_OVERFLOW = 407;

  /** Otherwise a time may wrap, a float be off by a bit, and a replica that is down hold us up. */
  private static final Map<String, String> SETTINGS =
      Map.of(
          "decimal_check_overflow",
          "1",
          "precise_float_parsing",
          "1",
          "distributed_ddl_output_mode",
          "none_only_active");

  static Optional<EditedTable> load(
      Services services, TableName name, TableConfig config, Ddl ddl) {
    return services
        .catalog()
        .load(name)
        .map(
            schema ->
                new EditedTable(
                    new AuditedTable(services, schema, config, Scope.WHOLE, Set.of()), ddl));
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

  TableFields fields() {
    return new TableFields(schema(), audited.config());
  }

  TableName name() {
    return schema().name();
  }

  TableName sibling(String table) {
    return new TableName(name().database(), table);
  }

  List<Row> select(String sql) {
    return audited.rows().select(audited.statement(sql).with(SETTINGS));
  }

  /** Runs a statement that reads this table's rows, and perhaps another's. */
  void execute(String sql, Schema... others) {
    try {
      audited
          .rows()
          .and(others)
          .execute(audited.statement(sql).with(Copies.SETTINGS).with(SETTINGS));
    } catch (ServerFault fault) {
      if (fault.code() == DECIMAL_OVERFLOW) {
        throw new Stop(
            "a stored value does not fit its new type. Mend the row, or rename the table and take a new snapshot of the source's.",
            fault);
      }
      throw fault;
    }
  }

  /** Returns a condition for the rows that have a higher version. */
  String above(Version version) {
    return compare(">", version).orElse("0");
  }

  /**
   * Returns a condition for another table's rows, but for live ones from before a truncate here.
   */
  String survivors(EditedTable other) {
    String deleted = other.schema().deleteColumn().map(flag -> Sql.name(flag.name())).orElse("0");
    return audited
        .truncates()
        .latest(schema())
        .flatMap(floor -> other.compare(">=", floor))
        .map(later -> "(ifNull(%s, 1) OR %s)".formatted(later, deleted))
        .orElse("1");
  }

  /** Returns the column that has each row's version, which an append-only table may have too. */
  Optional<Column> versionColumn() {
    return schema().versionColumn().or(() -> schema().fields().changeVersion());
  }

  boolean isEmpty() {
    return select(
            "SELECT 1 FROM %s%s LIMIT 1"
                .formatted(name().sql(), schema().isKeyed() ? " FINAL" : ""))
        .isEmpty();
  }

  Optional<Version> highestVersion() {
    return versionColumn()
        .filter(column -> column.type().isInteger())
        .map(
            column ->
                "SELECT toString(max(%1$s)) FROM %2$s WHERE %1$s >= 0 HAVING count() > 0"
                    .formatted(Sql.name(column.name()), name().sql()))
        .flatMap(sql -> select(sql).stream().findFirst())
        .map(row -> Version.of(new BigInteger(row.text(0))));
  }

  private Optional<String> compare(String operator, Version version) {
    return versionColumn()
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

  private Placement placement() {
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
    if (definition().engine().hasReplicas() && definition().isCreatedByWriter()) {
      ddl.updateLateReplicas(name());
    }
  }

  /** Renames this table, or one that was made from it. */
  void rename(TableName from, TableName to, String purpose) {
    ddl.run("RENAME TABLE " + from.sql() + " TO " + to.sql() + onCluster(), purpose);
    awaitReplicas("name", from, to);
    if (Catalog.engine(ddl.server(), from).isPresent()
        && Catalog.engine(ddl.server(), to).isEmpty()) {
      throw notYet("a replica has not yet renamed " + from);
    }
  }

  /** Waits until all servers that answer show the same for these tables. */
  void awaitReplicas(String field, TableName... names) {
    Placement placement = placement();
    if (!placement.replicated()) {
      return;
    }
    Runnable compare =
        () -> {
          Map<String, Set<String>> servers = new HashMap<>();
          for (Row row :
              ddl.topology()
                  .tablesOnAllReplicas(placement, Server.ID + ", " + field, List.of(names))) {
            servers.computeIfAbsent(row.text(0), id -> new HashSet<>()).add(row.text(1));
          }
          if (Set.copyOf(servers.values()).size() > 1) {
            throw notYet("a replica has not yet run the DDL for " + name());
          }
        };
    audited.retry().run(compare);
  }

  /**
   * Fails as a passing fault does while a mutation runs. A copy would miss what it has yet to
   * change, and a rename beside it can lose values.
   *
   * @return the latest, or nothing if the user may not see them
   */
  String awaitMutations() {
    String sql =
        "SELECT mutation_id, is_done FROM system.mutations WHERE %s ORDER BY is_done, create_time DESC, mutation_id DESC LIMIT 1"
            .formatted(name().condition());
    List<Row> latest = Grants.ifAllowed(() -> select(sql)).orElse(List.of());
    if (latest.isEmpty()) {
      return "";
    }
    if (latest.get(0).number(1) == 0) {
      throw ServerFault.notYet(
          "a mutation of %s has not finished. See system.mutations; let merges run, or end it with KILL MUTATION"
              .formatted(name()));
    }
    return latest.get(0).text(0);
  }

  /** Waits for the inserts that are running now. They keep to the table that they began with. */
  void awaitInserts() {
    String sql =
        "SELECT query_id FROM system.processes WHERE query_kind = 'Insert' AND position(query, %s) AND NOT position(query, '_cdc_writer_') AND (current_database = %2$s OR position(query, %2$s))"
            .formatted(Sql.text(name().table()), Sql.text(name().database()));
    Supplier<List<Row>> running = () -> ddl.topology().fromEachServer(Statement.of("edit", sql));
    List<Row> earlier = Grants.ifAllowed(running).orElse(List.of());
    audited
        .retry()
        .run(
            () -> {
              if (!earlier.isEmpty() && !Collections.disjoint(earlier, running.get())) {
                throw ServerFault.notYet("an insert into " + name() + " has not finished");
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
