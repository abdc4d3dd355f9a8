package io.cdcwriter.connect.internal.event;

import io.cdcwriter.SourceSchema;
import io.cdcwriter.connect.RefusedEventException;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** The fields of a source table at one time. Immutable. */
public final class RowType {
  /** Debezium declares one of these for a default that is a function, such as {@code now()}. */
  private static final Set<Object> STAND_IN_DEFAULTS =
      Set.of(
          false,
          "",
          "{}",
          "00000000-0000-0000-0000-000000000000",
          "00:00:00Z",
          Duration.ZERO,
          Instant.EPOCH,
          LocalDate.EPOCH,
          LocalDateTime.of(1970, 1, 1, 0, 0));

  private final Map<String, FieldType> types = new LinkedHashMap<>();
  private final List<SourceSchema.Field> declared = new ArrayList<>();
  private final List<String> nullableWithDefault = new ArrayList<>();
  private final List<String> arrays = new ArrayList<>();

  private final ConnectSchema shape;
  private final String envelopeName;

  public RowType(ConnectSchema shape, String envelopeName) {
    this.shape = shape;
    this.envelopeName = envelopeName;
    shape.children().forEach(this::add);
  }

  private void add(String name, ConnectSchema field) {
    FieldType type = typeOf(name, field);
    types.put(name, type);
    // String is merely the one type that holds any numeric; it must not replace a Decimal.
    boolean inferred = field.name().equals(FieldType.VARIABLE_DECIMAL);
    declared.add(
        new SourceSchema.Field(name, type.columnType(), constantDefault(name, field), inferred));
    if (field.optional() && field.defaultValue() != null) {
      nullableWithDefault.add(name);
    }
    if (field.type() == Schema.Type.ARRAY) {
      arrays.add(name);
    }
  }

  private static FieldType typeOf(String name, ConnectSchema field) {
    try {
      return FieldType.of(field);
    } catch (RefusedEventException e) {
      throw new RefusedEventException("Field " + name + ": " + e.getMessage());
    }
  }

  private @Nullable Object constantDefault(String name, ConnectSchema field) {
    Object value = read(name, field.defaultValue());
    boolean zero =
        value instanceof BigDecimal decimal
            ? decimal.signum() == 0
            : value instanceof Number number && number.doubleValue() == 0;
    return value == null || zero || STAND_IN_DEFAULTS.contains(value) ? null : value;
  }

  String envelopeName() {
    return envelopeName;
  }

  /** Returns the fields as the event declares them, in order. */
  public Map<String, ConnectSchema> fields() {
    return shape.children();
  }

  /** Returns the default that the event declares, which may stand in for a function. */
  public @Nullable Object declaredDefault(String name) {
    return read(name, shape.child(name).defaultValue());
  }

  public List<String> nullableWithDefault() {
    return nullableWithDefault;
  }

  public List<String> arrays() {
    return arrays;
  }

  public SourceSchema declare(List<String> key) {
    return new SourceSchema(declared, key);
  }

  /** Reads all fields of an image into a new, mutable row. */
  public Map<String, @Nullable Object> read(Map<String, @Nullable Object> image) {
    return read(image, image.keySet());
  }

  public Map<String, @Nullable Object> read(
      Map<String, @Nullable Object> image, Collection<String> names) {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    for (String name : names) {
      row.put(name, read(name, image.get(name)));
    }
    return row;
  }

  private @Nullable Object read(String name, @Nullable Object value) {
    FieldType type = types.get(name);
    if (type == null) {
      throw new RefusedEventException("The field " + name + " is not in the event's schema");
    }
    try {
      return type.read(value);
    } catch (IllegalArgumentException | DateTimeException | ArithmeticException e) {
      // The cause may quote the value.
      throw new RefusedEventException(
          "The value of field " + name + " is not of the type that the event's schema declares");
    }
  }
}
