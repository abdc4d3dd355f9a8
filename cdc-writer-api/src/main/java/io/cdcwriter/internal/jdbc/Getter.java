package io.cdcwriter.internal.jdbc;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads a cell of the current row. */
interface Getter {
  @Nullable Object get(ResultSet result, int column) throws SQLException;

  /** Reads what JDBC itself defines, in forms that do not depend on the JVM's zone. */
  static Getter standard(ResultSetMetaData columns, int column) throws SQLException {
    return switch (columns.getColumnType(column)) {
      case Types.TIMESTAMP -> of(LocalDateTime.class, time -> time);
      case Types.DATE -> of(LocalDate.class, day -> day);
      // A java.sql.Time drops microseconds, and a driver's own classes mean nothing to us.
      case Types.TIME, Types.OTHER -> ResultSet::getString;
      default -> ResultSet::getObject;
    };
  }

  static <T> Getter of(Class<T> type, Function<T, Object> convert) {
    return (result, column) -> {
      T value = result.getObject(column, type);
      return value == null ? null : convert.apply(value);
    };
  }

  static Getter ofText(Function<String, @Nullable Object> parse) {
    return (result, column) -> {
      String text = result.getString(column);
      try {
        return text == null ? null : parse.apply(text);
      } catch (RuntimeException e) {
        // The cause may quote the value.
        ResultSetMetaData columns = result.getMetaData();
        throw new SQLException(
            "a value of type %s is spelt in an unknown way. Cast it in the query."
                .formatted(columns.getColumnTypeName(column)));
      }
    };
  }
}
