package io.cdcwriter.connect.internal.event;

import io.cdcwriter.connect.RefusedEventException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * A Connect schema, whether it came as an object or as JSON. Values that it describes come in
 * either form too: a struct is a {@link Struct} or a map, bytes are an array or base64.
 *
 * @param name the logical type, or empty
 * @param children a struct's fields, an array's "items", or a map's "keys" and "values"
 */
public record ConnectSchema(
    Schema.Type type,
    String name,
    boolean optional,
    Map<?, ?> parameters,
    @Nullable Object defaultValue,
    FieldMap<ConnectSchema> children) {

  public static ConnectSchema of(Schema schema) {
    Map<String, ConnectSchema> children = new LinkedHashMap<>();
    switch (schema.type()) {
      case STRUCT ->
          schema.fields().forEach(field -> children.put(field.name(), of(field.schema())));
      case ARRAY -> children.put("items", of(schema.valueSchema()));
      case MAP -> {
        children.put("keys", of(schema.keySchema()));
        children.put("values", of(schema.valueSchema()));
      }
      default -> {}
    }
    return new ConnectSchema(
        schema.type(),
        Objects.requireNonNullElse(schema.name(), ""),
        schema.isOptional(),
        Objects.requireNonNullElse(schema.parameters(), Map.of()),
        schema.defaultValue(),
        FieldMap.copyOf(children));
  }

  static ConnectSchema struct(Map<String, ConnectSchema> fields) {
    return new ConnectSchema(
        Schema.Type.STRUCT, "", false, Map.of(), null, FieldMap.copyOf(fields));
  }

  static ConnectSchema ofJson(@Nullable Object json) {
    if (!(json instanceof Map<?, ?> schema)) {
      throw new RefusedEventException("The event's schema is malformed");
    }
    Schema.Type type = type(schema.get("type"));
    Map<String, ConnectSchema> children = new LinkedHashMap<>();
    if (schema.get("fields") instanceof List<?> fields) {
      for (Object field : fields) {
        if (!(field instanceof Map<?, ?> map && map.get("field") instanceof String name)) {
          throw new RefusedEventException("The event's schema has a field without a name");
        }
        children.put(name, ofJson(field));
      }
    } else if (type == Schema.Type.ARRAY) {
      children.put("items", ofJson(schema.get("items")));
    } else if (type == Schema.Type.MAP) {
      children.put("keys", ofJson(schema.get("keys")));
      children.put("values", ofJson(schema.get("values")));
    }
    return new ConnectSchema(
        type,
        schema.get("name") instanceof String name ? name : "",
        Boolean.TRUE.equals(schema.get("optional")),
        schema.get("parameters") instanceof Map<?, ?> parameters ? parameters : Map.of(),
        schema.get("default"),
        FieldMap.copyOf(children));
  }

  private static Schema.Type type(@Nullable Object name) {
    Object connectName =
        "float".equals(name) ? "float32" : "double".equals(name) ? "float64" : name;
    for (Schema.Type type : Schema.Type.values()) {
      if (type.getName().equals(connectName)) {
        return type;
      }
    }
    throw new RefusedEventException("The event's schema has the unknown type " + name);
  }

  ConnectSchema child(String child) {
    return Objects.requireNonNull(children.get(child));
  }

  @Nullable Integer intParameter(String parameter) {
    Object value = parameters.get(parameter);
    try {
      return value == null ? null : Integer.valueOf(value.toString());
    } catch (NumberFormatException e) {
      throw new RefusedEventException("The schema parameter " + parameter + " is not a number");
    }
  }

  /** Returns the fields of a struct of this schema; in an envelope, those of its structs too. */
  Map<String, @Nullable Object> read(Struct struct, boolean envelope) {
    List<Field> fields = struct.schema().fields();
    @Nullable Object[] values = new Object[children.size()];
    for (int place = 0; place < values.length; place++) {
      Object value = value(struct, fields.get(place));
      // A struct takes no other whose schema differs from its field's.
      values[place] =
          envelope && value instanceof Struct inner
              ? children.value(place).read(inner, false)
              : value;
    }
    return children.with(values);
  }

  /** Struct.get spares a search for the name, but would put a default in place of NULL. */
  private static @Nullable Object value(Struct struct, Field field) {
    return field.schema().defaultValue() == null
        ? struct.get(field)
        : struct.getWithoutDefault(field.name());
  }

  /** Returns the fields of a struct in either form, or null if the value is not a struct. */
  @SuppressWarnings("unchecked") // Maps in an event come from JSON objects.
  public static @Nullable Map<String, @Nullable Object> fields(@Nullable Object value) {
    if (value instanceof Struct struct) {
      Map<String, @Nullable Object> fields = new LinkedHashMap<>();
      for (Field field : struct.schema().fields()) {
        fields.put(field.name(), value(struct, field));
      }
      return fields;
    }
    return value instanceof Map<?, ?> map ? (Map<String, @Nullable Object>) map : null;
  }
}
