package io.cdcwriter.connect.internal.event;

import static java.time.temporal.ChronoUnit.MICROS;
import static java.time.temporal.ChronoUnit.MILLIS;
import static java.time.temporal.ChronoUnit.NANOS;

import io.cdcwriter.connect.RefusedEventException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The column type that holds a field, and the way from its values to plain Java ones.
 *
 * @param reader throws {@link IllegalArgumentException} for a value that belies its schema
 */
public record FieldType(String columnType, UnaryOperator<Object> reader) {
  public static final String VARIABLE_DECIMAL = "io.debezium.data.VariableScaleDecimal";
  private static final int MAX_DECIMAL_DIGITS = 76;

  static FieldType of(ConnectSchema shape) {
    FieldType plain = required(shape);
    if (!shape.optional()) {
      return plain;
    }
    // An array, map or tuple cannot be Nullable, but a Variant of one holds NULL.
    boolean composite =
        plain.columnType.startsWith("Array(")
            || plain.columnType.startsWith("Map(")
            || plain.columnType.startsWith("Tuple(");
    return new FieldType(
        (composite ? "Variant(" : "Nullable(") + plain.columnType + ")", plain.reader);
  }

  public @Nullable Object read(@Nullable Object value) {
    return value == null ? null : reader.apply(value);
  }

  private static FieldType required(ConnectSchema shape) {
    return switch (shape.name()) {
      case "org.apache.kafka.connect.data.Decimal" -> decimal(shape);
      case VARIABLE_DECIMAL -> new FieldType("String", Scalars::variableDecimal);
      case "io.debezium.time.Date", "org.apache.kafka.connect.data.Date" ->
          new FieldType("Date32", Times::date);
      case "io.debezium.time.Timestamp", "org.apache.kafka.connect.data.Timestamp" ->
          new FieldType("DateTime64(3, 'UTC')", value -> Times.timestamp(value, MILLIS));
      case "io.debezium.time.MicroTimestamp" ->
          new FieldType("DateTime64(6, 'UTC')", value -> Times.timestamp(value, MICROS));
      case "io.debezium.time.NanoTimestamp" ->
          new FieldType("DateTime64(9, 'UTC')", value -> Times.timestamp(value, NANOS));
      case "io.debezium.time.ZonedTimestamp" -> new FieldType("DateTime64(6, 'UTC')", Times::zoned);
      case "io.debezium.time.Time", "org.apache.kafka.connect.data.Time" ->
          new FieldType("Time64(3)", value -> Times.time(value, MILLIS));
      case "io.debezium.time.MicroTime" ->
          new FieldType("Time64(6)", value -> Times.time(value, MICROS));
      case "io.debezium.time.NanoTime" ->
          new FieldType("Time64(9)", value -> Times.time(value, NANOS));
      case "io.debezium.data.Uuid" -> new FieldType("UUID", value -> value);
      case "io.debezium.data.Bits" -> bits(shape);
      default -> physical(shape);
    };
  }

  private static FieldType physical(ConnectSchema shape) {
    return switch (shape.type()) {
      case BOOLEAN -> new FieldType("Bool", value -> value);
      case INT8 -> new FieldType("Int8", value -> value);
      case INT16 -> new FieldType("Int16", value -> value);
      case INT32 -> new FieldType("Int32", value -> value);
      case INT64 ->
          isUnsigned(shape)
              ? new FieldType("UInt64", Scalars::unsigned)
              : new FieldType("Int64", value -> value);
      case FLOAT32 -> new FieldType("Float32", Scalars::float32);
      case FLOAT64 -> new FieldType("Float64", Scalars::float64);
      case STRING -> new FieldType("String", value -> value);
      case BYTES -> new FieldType("String", Scalars::bytes);
      case ARRAY -> array(of(shape.child("items")));
      case MAP -> map(required(shape.child("keys")), of(shape.child("values")));
      case STRUCT -> tuple(shape);
    };
  }

  /** Debezium wraps BIGINT UNSIGNED into a signed number, and says so only if asked for types. */
  private static boolean isUnsigned(ConnectSchema shape) {
    return shape.parameters().get("__debezium.source.column.type") instanceof String type
        && type.startsWith("BIGINT UNSIGNED");
  }

  private static FieldType decimal(ConnectSchema shape) {
    Integer scale = shape.intParameter("scale");
    if (scale == null) {
      throw new RefusedEventException("The decimal has no scale in its schema");
    }
    Integer precision = shape.intParameter("connect.decimal.precision");
    // PostgreSQL allows a scale below zero or above the precision; money declares no precision.
    long digits = Math.max((precision == null ? 38L : precision) - Math.min(scale, 0), scale);
    return new FieldType(
        digits > MAX_DECIMAL_DIGITS
            ? "String"
            : "Decimal(" + digits + ", " + Math.max(scale, 0) + ")",
        value ->
            value instanceof Number
                ? value
                : new BigDecimal(new BigInteger(Scalars.bytes(value)), scale));
  }

  private static FieldType bits(ConnectSchema shape) {
    Integer length = shape.intParameter("length");
    return length != null && length <= Long.SIZE
        ? new FieldType("UInt64", Scalars::bits)
        : new FieldType("String", value -> Scalars.bits(value).toString(2));
  }

  private static FieldType array(FieldType items) {
    return new FieldType(
        "Array(" + items.columnType + ")",
        value -> {
          List<@Nullable Object> elements = new ArrayList<>();
          for (Object element : Scalars.as(List.class, value)) {
            elements.add(items.read(element));
          }
          return elements;
        });
  }

  private static FieldType map(FieldType keys, FieldType values) {
    return new FieldType(
        "Map(" + keys.columnType + ", " + values.columnType + ")",
        value -> {
          Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
          if (value instanceof Map<?, ?> map) {
            map.forEach((k, v) -> entries.put(keys.read(k), values.read(v)));
            return entries;
          }
          // In JSON, a map whose keys are not strings is a list of pairs.
          for (Object entry : Scalars.as(List.class, value)) {
            if (!(entry instanceof List<?> pair && pair.size() == 2)) {
              throw new IllegalArgumentException();
            }
            entries.put(keys.read(pair.get(0)), values.read(pair.get(1)));
          }
          return entries;
        });
  }

  private static FieldType tuple(ConnectSchema shape) {
    Map<String, FieldType> members = new LinkedHashMap<>();
    StringJoiner type = new StringJoiner(", ", "Tuple(", ")");
    shape
        .children()
        .forEach(
            (name, child) -> {
              FieldType member = of(child);
              members.put(name, member);
              type.add(Names.quote(name) + " " + member.columnType);
            });
    return new FieldType(
        type.toString(),
        value -> {
          Map<String, @Nullable Object> given = Scalars.struct(value);
          Map<String, @Nullable Object> read = new LinkedHashMap<>();
          members.forEach((name, member) -> read.put(name, member.read(given.get(name))));
          return read;
        });
  }
}
