package io.cdcwriter.internal.state;

import io.cdcwriter.SourceState;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Placement;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * A database's set of durable facts. Rows are only added, so a repeated insert does no harm.
 *
 * <p>A table's engine cannot be changed on all servers at once. So when a database gains replicas,
 * the rows of a state table without them are copied into a second table, which then takes over.
 */
public final class StateTable {
  /** The key under which the second table lists the uuids of the tables that it has copied. */
  private static final String COPIED = "copied state";

  private static final String FIELDS = "name, engine, toString(uuid)";

  private record Found(TableName name, String engine, String uuid) {
    boolean hasReplicas() {
      return !engine.equals("MergeTree");
    }
  }

  private final TableName first;
  private final TableName second;
  private final Ddl ddl;

  public StateTable(String database, Ddl ddl) {
    first = new TableName(database, Catalog.STATE_TABLE);
    second = new TableName(database, Catalog.REPLICATED_STATE_TABLE);
    this.ddl = ddl;
  }

  List<TableName> names() {
    return List.of(first, second);
  }

  /** Returns it for callers, whose calls are repeated on their own threads. */
  public SourceState withRetries(Retry retry) {
    return new SourceState() {
      @Override
      public Set<String> values(String key) {
        return retry.call(() -> StateTable.this.values(key));
      }

      @Override
      public void add(String key, String value) {
        retry.run(() -> StateTable.this.add(key, value));
      }
    };
  }

  Set<String> values(String key) {
    return where("key = " + Sql.text(key)).stream()
        .map(row -> row.text(1))
        .collect(Collectors.toUnmodifiableSet());
  }

  /** Returns the distinct keys and values that meet a condition. */
  List<Row> where(String condition) {
    return run("read", () -> read(condition));
  }

  void add(String key, String value) {
    run("write", () -> insert(writable(), List.of(new Row(List.of(key, value)))));
  }

  private <T> T run(String verb, Supplier<T> attempt) {
    try {
      return attempt.get();
    } catch (ServerFault fault) {
      ServerFault named = fault.in("Cannot " + verb + " " + first);
      // It was there a moment ago, so it has been dropped or another replica answers.
      throw fault.isUnknownTable() ? named.passingFor(ServerFault.DDL_DELAY) : named;
    }
  }

  /** Whether any replica has a state table that the user may see. */
  boolean exists() {
    return run("read", this::existing).isPresent();
  }

  /** Returns the table that holds the state, if there is one. */
  private Optional<Found> existing() {
    Optional<Found> found = find();
    if (found.isEmpty() && placement().filter(this::copyFromOtherReplicas).isPresent()) {
      return Optional.of(find().orElseThrow(() -> ddl.topology().onlyElsewhere(first)));
    }
    return found;
  }

  private boolean copyFromOtherReplicas(Placement placement) {
    return ddl.copyToAllReplicas(second, placement) || ddl.copyToAllReplicas(first, placement);
  }

  /** A reader goes on where no cluster is found, since no writer can have found one either. */
  private Optional<Placement> placement() {
    try {
      return Optional.of(ddl.topology().placement(first.database(), first.database()));
    } catch (Stop noCluster) {
      return Optional.empty();
    }
  }

  private List<Row> read(String condition) {
    Optional<Found> table = existing();
    if (table.isEmpty()) {
      // A denied table is left out of the list, as a missing one is. This query fails instead.
      ddl.server().select(Statement.of("exists", "EXISTS TABLE " + first.sql()));
      return List.of();
    }
    try {
      return read(withReplicasIfNeeded(table.get()), condition);
    } catch (Stop cannotCreate) {
      if (table.get().hasReplicas()) {
        throw cannotCreate;
      }
      return read(table.get(), condition);
    }
  }

  private TableName writable() {
    Optional<Found> table = existing();
    if (table.isEmpty()) {
      create(first);
      return first;
    }
    return withReplicasIfNeeded(table.get()).name;
  }

  private Found withReplicasIfNeeded(Found table) {
    if (table.hasReplicas() || !placement().map(Placement::replicated).orElse(true)) {
      return table;
    }
    create(second);
    return find()
        .filter(Found::hasReplicas)
        .orElseThrow(() -> ddl.topology().onlyElsewhere(second));
  }

  /** Prefers a table with replicas, and first copies into it what another one holds. */
  private Optional<Found> find() {
    List<Found> tables =
        parse(
            ddl.server()
                .select(
                    Statement.of(
                        "exists",
                        "SELECT " + FIELDS + Catalog.tablesNamed("system.tables", names()))));
    if (tables.stream().noneMatch(Found::hasReplicas) && ddl.topology().reachesSeveralServers()) {
      tables = parse(ddl.topology().tablesOnEachServer(FIELDS, names()));
    }
    Optional<Found> replicated = tables.stream().filter(Found::hasReplicas).findFirst();
    if (replicated.isEmpty()) {
      return tables.stream().findFirst();
    }
    if (tables.stream()
        .anyMatch(table -> !table.hasReplicas() && !isCopied(table, replicated.get()))) {
      copyPlainTables();
    }
    return replicated;
  }

  private List<Found> parse(List<Row> tables) {
    return tables.stream()
        .map(
            row ->
                new Found(new TableName(first.database(), row.text(0)), row.text(1), row.text(2)))
        .toList();
  }

  private void create(TableName table) {
    UUID id = UUID.randomUUID();
    ddl.create(
        table,
        table.database(),
        placement ->
            "(key String, value String) ENGINE = %s ORDER BY key"
                .formatted(placement.engineForAllShards("MergeTree", id)),
        "create the table " + table);
  }

  private boolean isCopied(Found plain, Found replicated) {
    String condition = "key = %s AND value = %s".formatted(Sql.text(COPIED), Sql.text(plain.uuid));
    return !read(replicated, condition).isEmpty();
  }

  /** Each server may have a table of its own. Its rows and its mark go in one insert. */
  private void copyPlainTables() {
    String sql =
        "SELECT key, value FROM %s UNION ALL SELECT %s, toString(uuid)%s"
            .formatted(
                first.sql(),
                Sql.text(COPIED),
                Catalog.tablesNamed("system.tables", List.of(first)));
    Set<Row> rows = new HashSet<>();
    ddl.server().askEach(Statement.of("state", sql)).values().forEach(rows::addAll);
    if (rows.isEmpty()) {
      throw ServerFault.notYet("the server that holds " + first + " does not answer");
    }
    insert(second, rows);
  }

  private List<Row> read(Found table, String condition) {
    String sql = "SELECT DISTINCT key, value FROM " + table.name.sql() + " WHERE " + condition;
    return new ConsistentReads(ddl.server(), table.name, table.engine)
        .select(Statement.of("state", sql));
  }

  private boolean insert(TableName table, Collection<Row> rows) {
    String values =
        rows.stream()
            .map(row -> "(" + Sql.texts(List.of(row.text(0), row.text(1))) + ")")
            .collect(Collectors.joining(", "));
    ddl.server()
        .execute(
            Statement.of("state", "INSERT INTO " + table.sql() + " (key, value) VALUES " + values));
    return true;
  }
}
