package io.cdcwriter.internal.objects;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.SourceSchema;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAmount;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.WeakHashMap;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericContainer;
import org.apache.avro.generic.GenericEnumSymbol;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.IndexedRecord;
import org.apache.avro.io.Decoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.util.Utf8;
import org.jspecify.annotations.Nullable;

/**
 * Reads Avro's generic and specific objects. A logical type is read by the schema, unless Avro's
 * own conversions have done so. One that is not known means its underlying type, as Avro specifies.
 */
final class AvroAdapter implements Adapter {
  private final Map<Schema, SourceSchema> declared =
      Collections.synchronizedMap(new WeakHashMap<>());

  @Override
  public @Nullable Object read(Object value) {
    if (value instanceof Utf8 text) {
      return text(text);
    }
    Schema schema = ((GenericContainer) value).getSchema();
    if (value instanceof IndexedRecord record) {
      List<Schema.Field> fields = schema.getFields();
      String[] names = new String[fields.size()];
      @Nullable Object[] values = new Object[names.length];
      for (int i = 0; i < names.length; i++) {
        names[i] = fields.get(i).name();
        values[i] = convert(record.get(i), fields.get(i).schema());
      }
      return new Members(names, values, true);
    }
    if (value instanceof GenericEnumSymbol) {
      return value.toString();
    }
    return value instanceof GenericFixed || value instanceof Collection
        ? convert(value, schema)
        : new Unreadable(value, "a " + value.getClass().getName() + " is no known Avro value");
  }

  /** Decoding replaces bytes that are not UTF-8, so such text stays bytes. */
  private static Object text(Utf8 value) {
    String text = value.toString();
    if (text.indexOf(0xFFFD) < 0) {
      return text;
    }
    byte[] bytes = Arrays.copyOf(value.getBytes(), value.getByteLength());
    return Arrays.equals(bytes, text.getBytes(UTF_8)) ? text : bytes;
  }

  /** Leaves a record as it is. It has its own schema, and may contain itself. */
  private static @Nullable Object convert(@Nullable Object value, Schema declared) {
    if (value == null) {
      return null;
    }
    Schema schema =
        value instanceof GenericFixed fixed ? fixed.getSchema() : branch(value, declared);
    if (schema.getType() == Schema.Type.ARRAY && value instanceof Collection<?> elements) {
      List<@Nullable Object> list = new ArrayList<>(elements.size());
      elements.forEach(element -> list.add(convert(element, schema.getElementType())));
      return list;
    }
    if (schema.getType() == Schema.Type.MAP && value instanceof Map<?, ?> entries) {
      Map<Object, @Nullable Object> map = new LinkedHashMap<>();
      entries.forEach((key, each) -> map.put(key, convert(each, schema.getValueType())));
      return map;
    }
    Object plain = value instanceof GenericFixed fixed ? fixed.bytes() : value;
    String logical = schema.getProp("logicalType");
    try {
      return logical == null ? plain : logical(plain, logical, schema);
    } catch (IOException | RuntimeException e) {
      return new Unreadable(plain, "the value is not a valid Avro " + logical);
    }
  }

  /** Avro's own search fails on a value that a conversion has made, which needs no schema. */
  private static Schema branch(Object value, Schema schema) {
    if (schema.getType() != Schema.Type.UNION) {
      return schema;
    }
    Schema found = schema;
    for (Schema branch : schema.getTypes()) {
      boolean holds =
          switch (branch.getType()) {
            case INT -> value instanceof Integer;
            case LONG -> value instanceof Long || (value instanceof Integer && found.isUnion());
            case BYTES -> value instanceof ByteBuffer || value instanceof byte[];
            case STRING -> value instanceof CharSequence;
            case FIXED ->
                value instanceof TemporalAmount && "duration".equals(branch.getProp("logicalType"));
            case ARRAY -> value instanceof Collection;
            case MAP -> value instanceof Map;
            default -> false;
          };
      found = holds ? branch : found;
    }
    return found;
  }

  private static Object logical(Object value, String logical, Schema schema) throws IOException {
    if (value instanceof Long || value instanceof Integer) {
      return ofCount(((Number) value).longValue(), logical).orElse(value);
    }
    if (value instanceof ByteBuffer buffer) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.duplicate().get(bytes);
      return ofBytes(bytes, logical, schema);
    }
    // Avro 1.12 converts a duration to a class of its own.
    if (value instanceof TemporalAmount span && logical.equals("duration")) {
      return duration(
          span.get(ChronoUnit.MONTHS), span.get(ChronoUnit.DAYS), span.get(ChronoUnit.MILLIS));
    }
    if (value instanceof CharSequence text && logical.equals("uuid") && text.length() == 36) {
      return uuid(text);
    }
    return value instanceof byte[] bytes ? ofBytes(bytes, logical, schema) : value;
  }

  /** Any other spelling stays text, so that a String column gets it as it was sent. */
  private static Object uuid(CharSequence text) {
    try {
      UUID uuid = UUID.fromString(text.toString());
      return uuid.toString().equals(text.toString()) ? uuid : text;
    } catch (IllegalArgumentException notOne) {
      return text;
    }
  }

  private static Optional<Object> ofCount(long count, String logical) {
    return Optional.ofNullable(
        switch (logical) {
          case "date" -> LocalDate.ofEpochDay(count);
          case "time-millis" -> time(Duration.ofMillis(count));
          case "time-micros" -> time(Duration.of(count, ChronoUnit.MICROS));
          case "timestamp-millis" -> Instant.ofEpochMilli(count);
          case "timestamp-micros" -> Instant.EPOCH.plus(count, ChronoUnit.MICROS);
          case "timestamp-nanos" -> Instant.EPOCH.plusNanos(count);
          case "local-timestamp-millis" -> local(count, ChronoUnit.MILLIS);
          case "local-timestamp-micros" -> local(count, ChronoUnit.MICROS);
          case "local-timestamp-nanos" -> local(count, ChronoUnit.NANOS);
          default -> null;
        });
  }

  /** Databases have times such as 24:00:00, which must not wrap around. */
  private static Object time(Duration time) {
    return time.isNegative() || time.toDays() > 0 ? time : LocalTime.ofNanoOfDay(time.toNanos());
  }

  private static LocalDateTime local(long count, ChronoUnit unit) {
    return LocalDateTime.ofInstant(Instant.EPOCH.plus(count, unit), ZoneOffset.UTC);
  }

  private static Object ofBytes(byte[] bytes, String logical, Schema schema) throws IOException {
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    if (logical.equals("decimal")) {
      return new BigDecimal(new BigInteger(bytes), number(schema, "scale"));
    }
    if (logical.equals("big-decimal")) {
      Decoder parts = DecoderFactory.get().binaryDecoder(bytes, null);
      int length = parts.readInt();
      if (length > bytes.length) {
        throw new IOException("The digits are cut short");
      }
      byte[] digits = new byte[length];
      parts.readFixed(digits);
      return new BigDecimal(new BigInteger(digits), parts.readInt());
    }
    if (logical.equals("uuid") && bytes.length == 16) {
      return new UUID(buffer.getLong(), buffer.getLong());
    }
    if (logical.equals("duration") && bytes.length == 12) {
      buffer.order(ByteOrder.LITTLE_ENDIAN);
      return duration(unsigned(buffer), unsigned(buffer), unsigned(buffer));
    }
    return bytes;
  }

  private static long unsigned(ByteBuffer buffer) {
    return Integer.toUnsignedLong(buffer.getInt());
  }

  private static Members duration(long months, long days, long millis) {
    return new Members(
        new String[] {"months", "days", "millis"}, new Object[] {months, days, millis}, true);
  }

  private static int number(Schema schema, String property) {
    return Integer.parseInt(Objects.toString(schema.getObjectProp(property), "0"));
  }

  @Override
  public @Nullable SourceSchema schema(Object row) {
    return row instanceof IndexedRecord record
        ? declared.computeIfAbsent(record.getSchema(), AvroAdapter::declare)
        : null;
  }

  private static SourceSchema declare(Schema record) {
    List<SourceSchema.Field> fields = new ArrayList<>();
    for (Schema.Field field : record.getFields()) {
      columnType(field.schema())
          .ifPresent(type -> fields.add(new SourceSchema.Field(field.name(), type, null, true)));
    }
    return new SourceSchema(fields, List.of());
  }

  private static Optional<String> columnType(Schema schema) {
    return switch (schema.getType()) {
      case UNION -> unionType(schema.getTypes());
      case ARRAY -> columnType(schema.getElementType()).map(type -> "Array(" + type + ")");
      case MAP -> columnType(schema.getValueType()).map(type -> "Map(String, " + type + ")");
      case RECORD, NULL -> Optional.empty();
      case BOOLEAN -> Optional.of("Bool");
      case FLOAT -> Optional.of("Float32");
      case DOUBLE -> Optional.of("Float64");
      case INT -> scalarType(schema, "Int32");
      case LONG -> scalarType(schema, "Int64");
      case STRING, ENUM, BYTES, FIXED -> scalarType(schema, "String");
    };
  }

  private static Optional<String> unionType(List<Schema> branches) {
    List<Schema> values =
        branches.stream().filter(branch -> branch.getType() != Schema.Type.NULL).toList();
    if (values.size() != 1) {
      return Optional.empty();
    }
    Schema.Type only = values.get(0).getType();
    String orNull = only == Schema.Type.ARRAY || only == Schema.Type.MAP ? "Variant" : "Nullable";
    return columnType(values.get(0))
        .map(type -> branches.size() == 1 ? type : orNull + "(" + type + ")");
  }

  private static Optional<String> scalarType(Schema schema, String underlying) {
    return Optional.ofNullable(
        switch (Objects.toString(schema.getProp("logicalType"))) {
          case "decimal" -> decimalType(schema);
          case "uuid" -> "UUID";
          case "date" -> "Date32";
          case "time-millis" -> "Time64(3)";
          case "time-micros" -> "Time64(6)";
          case "timestamp-millis", "local-timestamp-millis" -> "DateTime64(3, 'UTC')";
          case "timestamp-micros", "local-timestamp-micros" -> "DateTime64(6, 'UTC')";
          case "timestamp-nanos", "local-timestamp-nanos" -> "DateTime64(9, 'UTC')";
          case "big-decimal", "duration" -> null;
          default -> underlying;
        });
  }

  private static @Nullable String decimalType(Schema schema) {
    int precision = number(schema, "precision");
    int scale = number(schema, "scale");
    boolean fits = precision >= 1 && precision <= 76 && scale >= 0 && scale <= precision;
    return fits ? "Decimal(" + precision + ", " + scale + ")" : null;
  }
}
