package io.cdcwriter.internal.state;

import io.cdcwriter.SourceState;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Placement;
import io.cdcwriter.internal.schema.Topology;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * A database's set of durable facts. Rows are only added, so a repeated insert does no harm. Each
 * call is one attempt.
 *
 * <p>A table's engine cannot be changed on all servers at once. So when a database gains replicas,
 * a second table that has them joins the first. It gets a copy of every row, and the first is still
 * written, for processes that know or may read only that one.
 */
public final class StateTable {
  private static final String FIELDS = "name, engine";

  private record Found(TableName name, String engine) {
    boolean hasReplicas() {
      return !engine.equals("MergeTree");
    }
  }

  private final TableName first;
  private final TableName second;
  private final Ddl ddl;
  private final Topology topology;

  public StateTable(String database, Ddl ddl) {
    first = new TableName(database, Catalog.STATE_TABLE);
    second = new TableName(database, Catalog.REPLICATED_STATE_TABLE);
    this.ddl = ddl;
    topology = ddl.topology();
  }

  List<TableName> names() {
    return List.of(first, second);
  }

  /** Returns it for callers, whose calls are repeated on their own threads. */
  public SourceState withRetries(Retry retry) {
    return new SourceState() {
      @Override
      public Set<String> values(String key) {
        return retry.call(() -> where("key = " + Sql.text(key))).stream()
            .map(row -> row.text(1))
            .collect(Collectors.toUnmodifiableSet());
      }

      @Override
      public Set<String> keys(String prefix) {
        return retry.call(() -> where("startsWith(key, " + Sql.text(prefix) + ")")).stream()
            .map(row -> row.text(0))
            .collect(Collectors.toUnmodifiableSet());
      }

      @Override
      public void add(String key, String value) {
        retry.run(() -> StateTable.this.add(List.of(new Row(List.of(key, value)))));
      }
    };
  }

  /** Whether any replica has a state table that the user may see. */
  boolean exists() {
    return !attempt("read", this::tables).isEmpty();
  }

  /** Returns the distinct keys and values that meet a condition. */
  List<Row> where(String condition) {
    return attempt(
        "read",
        () -> {
          List<Found> tables = tables();
          if (tables.isEmpty()) {
            // A denied table is left out of the list, as a missing one is. This query fails
            // instead.
            ddl.server().select(Statement.of("exists", "EXISTS TABLE " + first.sql()));
          }
          return tables.isEmpty() ? List.of() : read(tables.get(0), condition);
        });
  }

  /** Adds the keys and values together. */
  void add(List<Row> rows) {
    attempt(
        "write",
        () -> {
          List<Found> tables = tables();
          if (tables.isEmpty()) {
            create(first);
          }
          insert(tables.isEmpty() ? first : tables.get(0).name, rows);
          if (tables.size() > 1 && !topology.reachesSeveralServers()) {
            insert(first, rows);
          }
          return rows;
        });
  }

  private <T> T attempt(String verb, Supplier<T> work) {
    try {
      return work.get();
    } catch (ServerFault fault) {
      throw fault.in("Cannot " + verb + " " + first).passingIfUnknownTable();
    }
  }

  /** Returns the tables, with one that holds the whole state first. */
  private List<Found> tables() {
    List<Found> tables = find();
    if (tables.isEmpty()
        ? copyFromOtherReplicas()
        : !tables.get(0).hasReplicas() && addReplicas()) {
      tables = find();
      if (tables.isEmpty() || !tables.get(0).hasReplicas()) {
        throw topology.onlyElsewhere(first);
      }
    }
    if (tables.size() > 1) {
      copyInto(tables.get(0));
    }
    return tables;
  }

  private List<Found> find() {
    String sql = "SELECT " + FIELDS + Catalog.tablesNamed("system.tables", names());
    List<Found> here = parse(ddl.server().select(Statement.of("exists", sql)));
    return (here.isEmpty() || !here.get(0).hasReplicas()) && topology.reachesSeveralServers()
        ? parse(topology.tablesOnEachServer(FIELDS, names()))
        : here;
  }

  private List<Found> parse(List<Row> tables) {
    return tables.stream()
        .map(row -> new Found(new TableName(first.database(), row.text(0)), row.text(1)))
        .sorted(Comparator.comparing(table -> !table.hasReplicas()))
        .toList();
  }

  /** Returns whether another replica has state. */
  private boolean copyFromOtherReplicas() {
    if (!topology.isOnSeveralServers(first.database())) {
      return false;
    }
    Placement placement;
    try {
      placement = topology.placement(first.database(), first.database());
    } catch (Stop noCluster) {
      return false;
    }
    return ddl.copyToAllReplicas(second, placement) || ddl.copyToAllReplicas(first, placement);
  }

  /** Returns whether the second table is needed, and now exists. */
  private boolean addReplicas() {
    try {
      boolean needed = topology.isOnSeveralServers(first.database());
      if (needed) {
        create(second);
      }
      return needed;
    } catch (Stop refusal) {
      // The first table is whole for as long as its server is the only one that is written.
      if (topology.reachesSeveralServers()) {
        throw refusal;
      }
      return false;
    }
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

  /** Each server may have a first table of its own. */
  private void copyInto(Found replicated) {
    Statement plain = Statement.of("state", "SELECT key, value FROM " + first.sql());
    Set<Row> missing = new HashSet<>(topology.fromEachServer(plain));
    read(replicated, "1").forEach(missing::remove);
    if (!missing.isEmpty()) {
      insert(replicated.name, missing);
    }
  }

  private List<Row> read(Found table, String condition) {
    String sql = "SELECT DISTINCT key, value FROM " + table.name.sql() + " WHERE " + condition;
    return new ConsistentReads(ddl.server(), table.name, table.engine)
        .select(Statement.of("state", sql));
  }

  private void insert(TableName table, Collection<Row> rows) {
    String values =
        rows.stream()
            .map(row -> "(" + Sql.texts(List.of(row.text(0), row.text(1))) + ")")
            .collect(Collectors.joining(", "));
    String sql = "INSERT INTO " + table.sql() + " (key, value) VALUES " + values;
    ddl.server().execute(Statement.of("state", sql));
  }
}
