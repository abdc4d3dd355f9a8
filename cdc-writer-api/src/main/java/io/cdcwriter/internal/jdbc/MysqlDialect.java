package io.cdcwriter.internal.jdbc;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The values of MySQL and MariaDB. The server converts them, in a query around the caller's: it
 * prints only six digits of a FLOAT, and what a driver makes of times and flags depends on its
 * settings and on the session's zone.
 */
final class MysqlDialect implements JdbcRows.Dialect {
  /** How a column is asked for, as a format of its name, and how the answer is read. */
  private record Reading(String sql, Getter getter) {}

  private final Connection connection;
  private final Target target;
  private final List<Getter> getters = new ArrayList<>();

  MysqlDialect(Connection connection, Target target) {
    this.connection = connection;
    this.target = target;
  }

  @Override
  public String query(String sql) throws SQLException {
    // The line break ends a comment.
    String from = " FROM (" + sql.replaceFirst("[;\\s]+$", "") + "\n) AS source";
    StringJoiner query = new StringJoiner(", ", "SELECT ", from);
    try (Statement statement = connection.createStatement();
        ResultSet empty = statement.executeQuery("SELECT *" + from + " LIMIT 0")) {
      ResultSetMetaData columns = empty.getMetaData();
      for (int column = 1; column <= columns.getColumnCount(); column++) {
        String name = "`" + columns.getColumnLabel(column).replace("`", "``") + "`";
        Reading reading = reading(columns, column);
        query.add(reading.sql().formatted(name) + " AS " + name);
        getters.add(reading.getter());
      }
    } catch (SQLException e) {
      if (!String.valueOf(e.getSQLState()).startsWith("42")) {
        throw e;
      }
      // It cannot be a subquery, as a CALL cannot. If it is wrong in itself, it fails again.
      return sql;
    }
    return query.toString();
  }

  @Override
  public Getter getter(ResultSetMetaData columns, int column) throws SQLException {
    if (!getters.isEmpty()) {
      return getters.get(column - 1);
    }
    return columns.getColumnTypeName(column).equals("TIMESTAMP")
        ? ResultSet::getObject
        : reading(columns, column).getter();
  }

  private Reading reading(ResultSetMetaData columns, int column) throws SQLException {
    String field = columns.getColumnLabel(column);
    boolean nullable = columns.isNullable(column) != ResultSetMetaData.columnNoNulls;
    return switch (columns.getColumnTypeName(column).toUpperCase(Locale.ROOT).split(" ", 2)[0]) {
      case "BIT", "BOOLEAN", "TINYINT" -> new Reading("%s + 0", ResultSet::getObject);
      case "YEAR" -> new Reading("%s + 0", Getter.ofText(Integer::valueOf));
      case "FLOAT" ->
          new Reading("%s + 0e0", Getter.ofText(text -> (float) Double.parseDouble(text)));
      case "DOUBLE" -> new Reading("%s + 0e0", Getter.ofText(Double::valueOf));
      case "DATE" -> date(LocalDate::parse, nullable ? null : LocalDate.EPOCH);
      case "DATETIME" ->
          date(
              text -> LocalDateTime.parse(text.replace(' ', 'T')),
              nullable ? null : LocalDate.EPOCH.atStartOfDay());
      case "TIMESTAMP" ->
          new Reading("UNIX_TIMESTAMP(%s)", (result, at) -> instant(result, at, nullable));
      case "TIME" -> {
        target.spelt(field, Spellings::withoutTrailingZeros);
        yield new Reading("CAST(%s AS CHAR)", Getter.ofText(Spellings::withoutTrailingZeros));
      }
      case "JSON" -> new Reading("%s", json(field));
      case "GEOMETRY",
          "POINT",
          "LINESTRING",
          "POLYGON",
          "MULTIPOINT",
          "MULTILINESTRING",
          "MULTIPOLYGON",
          "GEOMETRYCOLLECTION" -> {
        boolean point = target.hasElement(field, "x");
        yield bytes(field, stored -> Shapes.ofMysql(stored, point));
      }
      case "VECTOR" -> bytes(field, MysqlDialect::floats);
      default -> new Reading("%s", Getter.standard(columns, column));
    };
  }

  /**
   * The zero date stands for no date, and the stream has its own stand-in. One that is only partly
   * zero stays text, which no date column takes.
   */
  private static Reading date(Function<String, Object> parse, @Nullable Object zero) {
    return new Reading(
        "CAST(%s AS CHAR)",
        Getter.ofText(
            text -> {
              try {
                return parse.apply(text);
              } catch (DateTimeException e) {
                return text.matches("[-0 :.]+") ? zero : text;
              }
            }));
  }

  private static @Nullable Instant instant(ResultSet result, int column, boolean nullable)
      throws SQLException {
    BigDecimal seconds = result.getBigDecimal(column);
    if (seconds == null || seconds.signum() == 0) {
      return nullable ? null : Instant.EPOCH;
    }
    return Instant.ofEpochSecond(0, seconds.movePointRight(9).longValueExact());
  }

  /** MariaDB keeps JSON as text. MySQL's snapshot and its binlog spell one document differently. */
  private Getter json(String field) throws SQLException {
    if (connection.getMetaData().getDatabaseProductVersion().contains("MariaDB")) {
      return ResultSet::getString;
    }
    target.spelt(field, Spellings::normalJson);
    return Getter.ofText(Spellings::compactJson);
  }

  private Reading bytes(String field, Function<byte[], Object> parse) {
    boolean text = target.isText(field);
    return new Reading(
        "%s",
        (result, column) -> {
          byte[] bytes = result.getBytes(column);
          return bytes == null || text ? bytes : parse.apply(bytes);
        });
  }

  private static float[] floats(byte[] bytes) {
    FloatBuffer buffer = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN).asFloatBuffer();
    float[] floats = new float[buffer.remaining()];
    buffer.get(floats);
    return floats;
  }
}
