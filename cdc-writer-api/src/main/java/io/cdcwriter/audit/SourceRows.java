package io.cdcwriter.audit;

import io.cdcwriter.Change;
import io.cdcwriter.internal.jdbc.JdbcRows;
import java.sql.Connection;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The rows that a table should hold, in any order. They are read several times. */
@FunctionalInterface
public interface SourceRows {
  /** Hands over every row, from the start. The consumer copies it, so a map may be reused. */
  void read(Consumer<Map<String, ? extends @Nullable Object>> row) throws Exception;

  static SourceRows of(Iterable<? extends Map<String, ? extends @Nullable Object>> rows) {
    return row -> rows.forEach(row);
  }

  /** Takes rows of any kind that a {@link Change} does, such as records and JavaBeans. */
  static SourceRows ofRecords(Iterable<?> rows) {
    return row -> rows.forEach(record -> row.accept(Change.upsert(record).row()));
  }

  /**
   * Streams a query's result, whose labels name the columns. Each reading opens and closes a
   * connection, so that it sees the source as it is then. For a repair, do not ask a replica that
   * may be behind the table.
   *
   * <p>Values of PostgreSQL, MySQL and MariaDB take the form that Debezium's stream gives them.
   * Pass the result to the audit as it is, and filter in SQL: a wrapper hides the columns' types.
   *
   * <p>A String column may also hold the database's own text, such as {@code 1.50}; to have a
   * repair store that, cast to text in the query. A {@code tstzrange} is equal in any zone, and
   * MySQL's JSON as both the snapshot and the binlog spell it. A zero date equals NULL, or
   * 1970-01-01 in a NOT NULL column. Any other value that Debezium lost is a difference.
   *
   * @param connections such as {@code dataSource::getConnection}
   */
  static SourceRows query(Callable<Connection> connections, String sql) {
    return new JdbcRows(connections, sql);
  }
}
