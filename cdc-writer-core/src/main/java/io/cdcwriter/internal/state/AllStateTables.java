package io.cdcwriter.internal.state;

import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The state tables of all databases. A table that is moved leaves its state behind, and nothing
 * says where it came from.
 */
public record AllStateTables(Server server, List<TableName> tables) {
  private static final int PER_QUERY = 100;

  static AllStateTables list(Server server) {
    return list(server, List.of(Catalog.STATE_TABLE, Catalog.REPLICATED_STATE_TABLE));
  }

  public static AllStateTables list(Server server, List<String> names) {
    String sql =
        "SELECT database, name FROM system.tables WHERE name IN (%s)".formatted(Sql.texts(names));
    return new AllStateTables(
        server,
        server.select(Statement.of("state", sql)).stream()
            .map(row -> new TableName(row.text(0), row.text(1)))
            .toList());
  }

  boolean hasOneIn(String database) {
    return tables.stream().anyMatch(table -> table.database().equals(database));
  }

  /** Returns the other databases whose table has such a row. */
  public List<String> databasesOutside(String database, String condition) {
    return outside(database, "database", condition).stream().map(row -> row.text(0)).toList();
  }

  /**
   * Waits for no replica and passes over what is denied, so that no other database stops this one.
   */
  List<Row> outside(String database, String columns, String condition) {
    List<TableName> others = tables.stream().filter(t -> !t.database().equals(database)).toList();
    List<Row> rows = new ArrayList<>();
    for (int from = 0; from < others.size(); from += PER_QUERY) {
      rows.addAll(
          read(
              others.subList(from, Math.min(others.size(), from + PER_QUERY)), columns, condition));
    }
    return rows;
  }

  private List<Row> read(List<TableName> some, String columns, String condition) {
    String all =
        some.stream()
            .map(
                table ->
                    "SELECT *, %s AS database FROM %s"
                        .formatted(Sql.text(table.database()), table.sql()))
            .collect(Collectors.joining(" UNION ALL "));
    try {
      return server.select(
          Statement.of(
              "state", "SELECT DISTINCT %s FROM (%s) WHERE %s".formatted(columns, all, condition)));
    } catch (ServerFault fault) {
      if (fault.mayPass() && !fault.isUnknownTable()) {
        throw fault;
      }
      return some.size() == 1
          ? List.of()
          : some.stream()
              .flatMap(table -> read(List.of(table), columns, condition).stream())
              .toList();
    }
  }
}
