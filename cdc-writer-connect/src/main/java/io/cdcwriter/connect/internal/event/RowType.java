package io.cdcwriter.connect.internal.event;

import io.cdcwriter.SourceSchema;
import io.cdcwriter.connect.RefusedEventException;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** The fields of a source table at one time. Immutable. */
public final class RowType {
  static final RowType EMPTY = new RowType(ConnectSchema.struct(Map.of()), "");

  private final FieldMap<FieldType> types;
  private final List<String> nullableWithDefault = new ArrayList<>();
  private final List<String> arrays = new ArrayList<>();

  private final ConnectSchema shape;
  private final String envelopeName;

  public RowType(ConnectSchema shape, String envelopeName) {
    this.shape = shape;
    this.envelopeName = envelopeName;
    Map<String, FieldType> byName = new LinkedHashMap<>();
    shape.children().forEach((name, field) -> byName.put(name, typeOf(name, field)));
    types = FieldMap.copyOf(byName);
    shape.children().forEach(this::add);
  }

  private void add(String name, ConnectSchema field) {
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

  private @Nullable Object constantDefault(String name, boolean fromBinlog) {
    ConnectSchema field = shape.child(name);
    Object value = declaredDefault(name);
    if (value == null) {
      return field.optional() ? SourceSchema.Field.NULL : null;
    }
    return (fromBinlog ? StandIns.ofBinlog(value) : StandIns.ofPostgres(field, value))
        ? null
        : value;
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
    return read(name, types.get(name), shape.child(name).defaultValue());
  }

  public List<String> nullableWithDefault() {
    return nullableWithDefault;
  }

  public List<String> arrays() {
    return arrays;
  }

  public SourceSchema declare(List<String> key) {
    return declare(key, false);
  }

  /** More of the declared defaults can be trusted if the source is MySQL or MariaDB. */
  public SourceSchema declare(List<String> key, boolean fromBinlog) {
    List<SourceSchema.Field> declared = new ArrayList<>();
    types.forEach(
        (name, type) -> {
          Object older = constantDefault(name, fromBinlog);
          declared.add(new SourceSchema.Field(name, type.columnType(), older));
        });
    return new SourceSchema(declared, key);
  }

  /** Reads all fields of an image. */
  public Map<String, @Nullable Object> read(Map<String, @Nullable Object> image) {
    if (!(image instanceof FieldMap<?> given && given.sharesNamesWith(shape.children()))) {
      return read(image, image.keySet());
    }
    @Nullable Object[] row = new Object[given.size()];
    for (int place = 0; place < row.length; place++) {
      row[place] = read(given.name(place), types.value(place), given.value(place));
    }
    return given.with(row);
  }

  public Map<String, @Nullable Object> read(
      Map<String, @Nullable Object> image, Collection<String> names) {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    for (String name : names) {
      row.put(name, read(name, types.get(name), image.get(name)));
    }
    return row;
  }

  private static @Nullable Object read(
      String name, @Nullable FieldType type, @Nullable Object value) {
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
