package io.cdcwriter.internal.jdbc;

import io.cdcwriter.audit.SourceRows;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Streams a query's rows. */
public record JdbcRows(Callable<Connection> connections, String sql) implements SourceRows {
  private static final int FIRST_FETCH_ROWS = 8;
  private static final int MAX_FETCH_ROWS = 1000;
  private static final int FETCH_BYTES = 4 << 20;

  /** How a kind of database is read. */
  interface Dialect {
    default String query(String sql) throws SQLException {
      return sql;
    }

    /** Returns null for a column that is passed over. */
    @Nullable Getter getter(ResultSetMetaData columns, int column) throws SQLException;
  }

  @Override
  public void read(Consumer<Map<String, ? extends @Nullable Object>> row) throws Exception {
    read(new Target() {}, row);
  }

  public void read(Target target, Consumer<Map<String, ? extends @Nullable Object>> row)
      throws Exception {
    try (Connection connection = connections.call();
        Statement statement = connection.createStatement()) {
      DatabaseMetaData database = connection.getMetaData();
      Dialect dialect =
          switch (database.getDatabaseProductName()) {
            case "PostgreSQL" -> new PostgresDialect(connection, target);
            case "MySQL", "MariaDB" -> new MysqlDialect(connection, target);
            default -> Getter::standard;
          };
      // Otherwise these drivers load the whole result: PostgreSQL's outside a transaction, and
      // MySQL's with any other fetch size.
      boolean autoCommit = connection.getAutoCommit();
      connection.setAutoCommit(false);
      statement.setFetchSize(
          database.getDriverName().startsWith("MySQL") ? Integer.MIN_VALUE : FIRST_FETCH_ROWS);
      try (ResultSet result = statement.executeQuery(dialect.query(sql))) {
        read(result, dialect, row);
      } finally {
        // On a connection that broke, these would throw and hide why it did.
        if (!connection.isClosed()) {
          connection.rollback();
          connection.setAutoCommit(autoCommit);
        }
      }
    }
  }

  private static void read(
      ResultSet result, Dialect dialect, Consumer<Map<String, ? extends @Nullable Object>> row)
      throws SQLException {
    ResultSetMetaData columns = result.getMetaData();
    String[] labels = new String[columns.getColumnCount() + 1];
    @Nullable Getter[] getters = new Getter[labels.length];
    Set<String> seen = new HashSet<>();
    for (int column = 1; column < labels.length; column++) {
      labels[column] = columns.getColumnLabel(column);
      if (!seen.add(labels[column])) {
        throw new IllegalArgumentException("The query has two columns labelled " + labels[column]);
      }
      getters[column] = dialect.getter(columns, column);
    }
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    boolean fetches = result.getFetchSize() > 0;
    long widest = -1;
    while (result.next()) {
      long bytes = 0;
      for (int column = 1; column < labels.length; column++) {
        Getter getter = getters[column];
        if (getter != null) {
          Object value = getter.get(result, column);
          values.put(labels[column], value);
          bytes += size(value);
        }
      }
      // A driver holds one fetch in memory, however wide its rows are.
      if (fetches && bytes > widest) {
        widest = bytes;
        result.setFetchSize((int) Math.min(MAX_FETCH_ROWS, FETCH_BYTES / (widest + 1) + 1));
      }
      row.accept(values);
    }
  }

  private static long size(@Nullable Object value) {
    if (value instanceof List<?> list) {
      return list.stream().mapToLong(JdbcRows::size).sum();
    }
    if (value instanceof byte[] bytes) {
      return bytes.length;
    }
    return value instanceof String text ? text.length() : Long.BYTES;
  }
}
