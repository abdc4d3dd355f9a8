package io.cdcwriter.cli;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The tables of a source database. */
final class SourceCatalog {
  /** A table's name. The schema is empty in MySQL, as it is in Debezium's events. */
  record Name(String schema, String table) {
    @Override
    public String toString() {
      return schema.isEmpty() ? table : schema + "." + table;
    }
  }

  /**
   * One table.
   *
   * @param parent the table of which it is a partition
   * @param generated the columns that PostgreSQL computes and does not stream
   */
  record Table(
      Name name,
      boolean partitioned,
      @Nullable Name parent,
      List<String> columns,
      List<String> key,
      List<String> generated) {}

  /**
   * Unlike information_schema, these catalogs also show the tables that the user may not read. A
   * key's INCLUDE columns come last, and have no operator class.
   */
  private static final String POSTGRES =
      """
      SELECT n.nspname, c.relname, c.relkind = 'p', pn.nspname, p.relname, a.attname,
        a.attnum = ANY (k.indkey[0:cardinality(k.indclass) - 1]), to_jsonb(a) ->> 'attgenerated' <> ''
      FROM pg_catalog.pg_class c
      JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
      JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
      LEFT JOIN pg_catalog.pg_index k ON k.indrelid = c.oid AND k.indisprimary
      LEFT JOIN pg_catalog.pg_inherits i ON i.inhrelid = c.oid AND c.relispartition
      LEFT JOIN pg_catalog.pg_class p ON p.oid = i.inhparent
      LEFT JOIN pg_catalog.pg_namespace pn ON pn.oid = p.relnamespace
      WHERE c.relkind IN ('r', 'p') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
      ORDER BY 1, 2, a.attnum""";

  private static final String MYSQL =
      """
      SELECT '', table_name, FALSE, NULL, NULL, column_name, column_key = 'PRI', FALSE
      FROM information_schema.columns
      WHERE table_schema = DATABASE() AND CAST(table_name AS BINARY) IN (
        SELECT CAST(table_name AS BINARY) FROM information_schema.tables
        WHERE table_schema = DATABASE() AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED'))
      ORDER BY table_name, ordinal_position""";

  private final SourceDatabase source;
  private final Map<Name, Table> tables = new LinkedHashMap<>();

  SourceCatalog(SourceDatabase source) throws SQLException {
    this.source = source;
    try (Connection connection = source.connect();
        Statement statement = connection.createStatement()) {
      statement.setFetchSize(1000);
      try (ResultSet columns = statement.executeQuery(source.isPostgres() ? POSTGRES : MYSQL)) {
        while (columns.next()) {
          add(columns);
        }
      }
    }
  }

  private void add(ResultSet row) throws SQLException {
    Name name = new Name(row.getString(1), row.getString(2));
    boolean partitioned = row.getBoolean(3);
    Name parent = row.getString(5) == null ? null : new Name(row.getString(4), row.getString(5));
    Table table =
        tables.computeIfAbsent(
            name,
            unused ->
                new Table(
                    name,
                    partitioned,
                    parent,
                    new ArrayList<>(),
                    new ArrayList<>(),
                    new ArrayList<>()));
    String column = row.getString(6);
    boolean inKey = row.getBoolean(7);
    (row.getBoolean(8) && !inKey ? table.generated() : table.columns()).add(column);
    if (inKey) {
      table.key().add(column);
    }
  }

  Map<Name, Table> tables() {
    return tables;
  }

  /** Names the columns, since an asterisk leaves out MySQL's invisible ones. */
  String query(Table table) {
    return "SELECT "
        + table.columns().stream().map(source::quote).collect(Collectors.joining(", "))
        + from(table);
  }

  boolean isEmpty(Table table) throws SQLException {
    return source.value("SELECT 1" + from(table) + " LIMIT 1") == null;
  }

  /**
   * Changes to a table that inherits from this one are streamed under its own name. Debezium's
   * snapshot also copies its rows to this one's mirror, where they go stale, so they count as
   * extra.
   */
  private String from(Table table) {
    String name = source.quote(table.name().table());
    if (!source.isPostgres()) {
      return " FROM " + name;
    }
    String only = table.partitioned() ? "" : "ONLY ";
    return " FROM " + only + source.quote(table.name().schema()) + "." + name;
  }
}
