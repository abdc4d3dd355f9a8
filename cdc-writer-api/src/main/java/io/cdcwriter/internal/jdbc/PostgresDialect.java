package io.cdcwriter.internal.jdbc;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Array;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** PostgreSQL's values. The driver reports a domain as the type beneath it. */
record PostgresDialect(Connection connection, Target target) implements JdbcRows.Dialect {
  /** Debezium sends these types and enums, and arrays of them. */
  private static final Set<String> SENT =
      Set.of(
          """
          bool int2 int4 int8 smallserial serial bigserial oid float4 float8 numeric text varchar \
          bpchar char bytea uuid json jsonb date time timetz timestamp timestamptz bit inet cidr \
          macaddr macaddr8 int4range int8range numrange daterange tsrange tstzrange tsvector box \
          lseg line path polygon circle hstore citext ltree geometry geography ean13 isbn isbn13 \
          ismn ismn13 issn issn13 upc"""
              .split(" "));

  /** It sends these, but no arrays of them. */
  private static final Set<String> SENT_ALONE =
      Set.of("varbit interval point money xml name vector halfvec sparsevec".split(" "));

  @Override
  public @Nullable Getter getter(ResultSetMetaData columns, int column) throws SQLException {
    String field = columns.getColumnLabel(column);
    // A type outside the search path comes quoted, with its schema.
    String type = columns.getColumnTypeName(column).replaceAll("^\".*\"\\.\"(.*)\"$", "$1");
    boolean array = columns.getColumnType(column) == Types.ARRAY;
    String element = array ? type.substring(1) : type;
    boolean sent = SENT.contains(element) || SENT_ALONE.contains(type) || isEnum(element);
    if (!sent && !target.wantsUnsent(field)) {
      return null;
    }
    Getter scalar = scalar(field, element, columns.getPrecision(column));
    return array ? (result, at) -> elements(result.getArray(at), scalar) : scalar;
  }

  private Getter scalar(String field, String type, int precision) throws SQLException {
    boolean text = target.isText(field);
    return switch (type) {
      case "bool", "int2", "int4", "int8", "smallserial", "serial", "bigserial", "oid" ->
          ResultSet::getObject;
      case "float4", "float8", "bytea", "uuid" -> ResultSet::getObject;
      case "numeric" -> {
        target.spelt(field, Spellings::withoutTrailingZeros);
        yield Getter.ofText(
            number -> decimal(precision == 0 ? Spellings.withoutTrailingZeros(number) : number));
      }
      case "money" -> money();
      case "date" -> Getter.of(LocalDate.class, day -> day);
      case "timestamp" -> Getter.of(LocalDateTime.class, time -> time);
      case "timestamptz" -> Getter.of(OffsetDateTime.class, PostgresDialect::instant);
      case "timetz" -> normalized(field, Spellings::timeInUtc);
      case "tstzrange" -> {
        // The stream has the zone of the connector's JVM, which need not be this one's.
        target.spelt(field, Spellings::rangeInUtc);
        yield ResultSet::getString;
      }
      case "interval" ->
          text
              ? normalized(field, span -> Interval.parse(span).iso())
              : Getter.ofText(span -> Interval.parse(span).micros());
      case "hstore" -> normalized(field, Spellings::hstoreAsJson);
      case "bit", "varbit" -> bits(field, precision, text);
      case "point", "box", "lseg", "line", "path", "polygon", "circle" ->
          parsedUnless(text, shape -> Shapes.ofPostgres(type, shape));
      case "geometry", "geography" -> parsedUnless(text, Shapes::ofPostgis);
      case "sparsevec" -> parsedUnless(text, Shapes::ofSparseVector);
      default -> ResultSet::getString;
    };
  }

  private Getter normalized(String field, UnaryOperator<String> normal) {
    target.spelt(field, normal);
    return Getter.ofText(normal::apply);
  }

  private static Getter parsedUnless(boolean text, Function<String, @Nullable Object> parse) {
    return text ? ResultSet::getString : Getter.ofText(parse);
  }

  private Getter bits(String field, int length, boolean text) {
    if (length > Long.SIZE && text) {
      return normalized(field, digits -> new BigInteger("0" + digits, 2).toString(2));
    }
    return parsedUnless(text, digits -> new BigInteger("0" + digits, 2));
  }

  /** NaN and the infinities stay words. */
  private static Object decimal(String text) {
    return Character.isDigit(text.charAt(text.length() - 1)) ? new BigDecimal(text) : text;
  }

  /** The server's locale decides the symbols, and how many of the digits are a fraction. */
  private Getter money() throws SQLException {
    try (PreparedStatement query = connection.prepareStatement("SELECT 0::money::numeric");
        ResultSet zero = query.executeQuery()) {
      zero.next();
      int scale = zero.getBigDecimal(1).scale();
      return Getter.ofText(
          text -> {
            BigDecimal amount = new BigDecimal(text.replaceAll("\\D", "")).movePointLeft(scale);
            return text.contains("-") || text.contains("(") ? amount.negate() : amount;
          });
    }
  }

  private static Instant instant(OffsetDateTime time) {
    if (time.equals(OffsetDateTime.MAX)) {
      return Instant.MAX;
    }
    return time.equals(OffsetDateTime.MIN) ? Instant.MIN : time.toInstant();
  }

  private boolean isEnum(String type) throws SQLException {
    try (PreparedStatement query =
        connection.prepareStatement(
            "SELECT 1 FROM pg_catalog.pg_type WHERE typtype = 'e' AND typname = ?")) {
      query.setString(1, type);
      try (ResultSet found = query.executeQuery()) {
        return found.next();
      }
    }
  }

  /** The driver's own arrays hold legacy dates, which lose digits and depend on the JVM's zone. */
  private static @Nullable Object elements(@Nullable Array array, Getter scalar)
      throws SQLException {
    if (array == null) {
      return null;
    }
    List<@Nullable Object> elements = new ArrayList<>();
    try (ResultSet rows = array.getResultSet()) {
      while (rows.next()) {
        boolean nested = rows.getMetaData().getColumnType(2) == Types.ARRAY;
        elements.add(nested ? elements(rows.getArray(2), scalar) : scalar.get(rows, 2));
      }
    }
    return elements;
  }
}
