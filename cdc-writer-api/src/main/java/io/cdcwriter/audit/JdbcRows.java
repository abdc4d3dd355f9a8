package io.cdcwriter.audit;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Streams a query's rows, with values that do not depend on the JVM's zone. */
record JdbcRows(Callable<Connection> connections, String sql) implements SourceRows {
  private static final int FETCH_ROWS = 1000;

  private interface Getter {
    @Nullable Object get(ResultSet result) throws SQLException;
  }

  @Override
  public void read(Consumer<Map<String, ? extends @Nullable Object>> row) throws Exception {
    try (Connection connection = connections.call();
        Statement statement = connection.createStatement()) {
      boolean mysql = connection.getMetaData().getDriverName().startsWith("MySQL");
      // Otherwise these drivers load the whole result: PostgreSQL's outside a transaction, and
      // MySQL's with any other fetch size.
      boolean autoCommit = connection.getAutoCommit();
      connection.setAutoCommit(false);
      statement.setFetchSize(mysql ? Integer.MIN_VALUE : FETCH_ROWS);
      try (ResultSet result = statement.executeQuery(sql)) {
        Map<String, Getter> getters = getters(result.getMetaData(), mysql);
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        while (result.next()) {
          for (Map.Entry<String, Getter> column : getters.entrySet()) {
            values.put(column.getKey(), column.getValue().get(result));
          }
          row.accept(values);
        }
      } finally {
        connection.rollback();
        connection.setAutoCommit(autoCommit);
      }
    }
  }

  private static Map<String, Getter> getters(ResultSetMetaData columns, boolean mysql)
      throws SQLException {
    Map<String, Getter> getters = new LinkedHashMap<>();
    for (int column = 1; column <= columns.getColumnCount(); column++) {
      String label = columns.getColumnLabel(column);
      if (getters.put(label, getter(columns, column, mysql)) != null) {
        throw new IllegalArgumentException("The query has two columns labelled " + label);
      }
    }
    return getters;
  }

  private static Getter getter(ResultSetMetaData columns, int column, boolean mysql)
      throws SQLException {
    String type = columns.getColumnTypeName(column);
    Getter plain = result -> result.getObject(column);
    return switch (columns.getColumnType(column)) {
      // Both drivers report their instants under this type too.
      case Types.TIMESTAMP ->
          mysql || type.equals("timestamptz")
              ? plain
              : result -> result.getObject(column, LocalDateTime.class);
      case Types.DATE ->
          type.equals("YEAR")
              ? result -> result.getObject(column, Integer.class)
              : result -> result.getObject(column, LocalDate.class);
      // A java.sql.Time drops microseconds, and a driver's own classes mean nothing to us.
      case Types.TIME, Types.OTHER -> result -> result.getString(column);
      default -> plain;
    };
  }
}
