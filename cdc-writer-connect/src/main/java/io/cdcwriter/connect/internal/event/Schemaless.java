package io.cdcwriter.connect.internal.event;

import io.cdcwriter.SourceSchema;
import io.cdcwriter.TableEditor;
import io.cdcwriter.connect.RefusedEventException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Reads an event without a schema by its mirror's columns. A value is taken only if Debezium can
 * mean just one thing by it for a column of that type.
 */
public final class Schemaless {
  private static final String ENABLE = "schemas.enable=true on the source's converters";

  /** Why a table stops whose mirror is missing. */
  public static final String NO_MIRROR =
      "its events have no schema, so it cannot be created. Set "
          + ENABLE
          + ", or create it yourself, as a ReplacingMergeTree with a UInt128 version column and a"
          + " delete column.";

  private static final Pattern TYPE =
      Pattern.compile(
          "(?:(?:Nullable|LowCardinality)\\(|Variant\\((?=Array))*([A-Za-z]*)\\d*\\(?(.*)",
          Pattern.DOTALL);
  private static final Set<String> NUMERIC =
      Set.of("Int", "UInt", "Float", "BFloat", "Decimal", "Bool");
  private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]+={0,2}");
  private static final Pattern TIME = Pattern.compile("[-+]?\\d+[-:]\\d\\d[-:]\\d\\d.*|-?infinity");

  // These hand a value on as it is, and the column's own checks apply.
  private static final ConnectSchema TEXT = shape(Schema.Type.STRING, "");
  private static final ConnectSchema NUMBER =
      new ConnectSchema(
          Schema.Type.BYTES,
          "org.apache.kafka.connect.data.Decimal",
          true,
          Map.of("scale", "0"),
          null,
          FieldMap.copyOf(Map.of()));

  private static final ConnectSchema BOOLEAN = shape(Schema.Type.BOOLEAN, "");
  private static final ConnectSchema DATE = shape(Schema.Type.INT32, "io.debezium.time.Date");
  private static final ConnectSchema ZONED =
      shape(Schema.Type.STRING, "io.debezium.time.ZonedTimestamp");

  /** A column's type, its name without size or wrappers, and the text of its arguments. */
  private record Column(String type, String kind, String arguments) {
    static Column of(String type) {
      Matcher parts = TYPE.matcher(type);
      return parts.matches()
          ? new Column(type, parts.group(1), parts.group(2))
          : new Column(type, "", "");
    }
  }

  private final Map<String, Column> columns = new HashMap<>();
  private final Map<String, Column> inAnyCase = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final boolean ours;

  public Schemaless(TableEditor.Description mirror) {
    ours = mirror.createdByWriter();
    for (SourceSchema.Field field : mirror.columns()) {
      Column column = Column.of(field.type());
      columns.put(field.name(), column);
      inAnyCase.putIfAbsent(field.name(), column);
    }
  }

  /**
   * Returns the type by which to read the event. It says nothing of the source's columns, so it
   * must not create or change a table.
   *
   * @throws RefusedEventException a value is ambiguous
   * @throws NoSuchElementException a field has no column
   */
  public RowType type(Event event) {
    Map<String, ConnectSchema> keySchema = event.type().fields();
    Map<String, ConnectSchema> fields = new LinkedHashMap<>(keySchema);
    Set<String> missing = new LinkedHashSet<>();
    // Of a table with a key, the old image is never read. PostgreSQL invents values in it.
    for (Map<String, @Nullable Object> image :
        Arrays.asList(event.key().isEmpty() ? event.before() : event.key(), event.after())) {
      if (image == null) {
        continue;
      }
      image.forEach(
          (name, value) -> {
            if (!keySchema.containsKey(name) && (value != null || !fields.containsKey(name))) {
              Column column = columns.containsKey(name) ? columns.get(name) : inAnyCase.get(name);
              if (column == null) {
                missing.add(name);
              } else {
                fields.put(name, field(event, name, column, value));
              }
            }
          });
    }
    if (!missing.isEmpty()) {
      throw new NoSuchElementException(
          "its events have no schema, and there is no column for %s. Add each, or set %s."
              .formatted(String.join(", ", missing), ENABLE));
    }
    return new RowType(ConnectSchema.struct(fields), event.envelopeName());
  }

  private ConnectSchema field(Event event, String name, Column column, @Nullable Object value) {
    try {
      return shape(column, value);
    } catch (IllegalArgumentException e) {
      throw new RefusedEventException(
          "%s: the event has no schema, and for the column %s of type %s, %s. Set %s"
              .formatted(event.table(), name, column.type, e.getMessage(), ENABLE));
    }
  }

  private ConnectSchema shape(Column column, @Nullable Object value) {
    String kind = column.kind;
    if (value == null) {
      return TEXT;
    } else if (value instanceof String text) {
      return text(kind, text);
    } else if (value instanceof Number) {
      return number(kind);
    } else if (value instanceof Boolean && (NUMERIC.contains(kind) || kind.equals("String"))) {
      return BOOLEAN;
    } else if (value instanceof List<?> elements && kind.equals("Array")) {
      return array(Column.of(column.arguments), elements);
    } else if (value instanceof Map<?, ?> struct
        && struct.keySet().equals(Set.of("scale", "value"))
        && (NUMERIC.contains(kind) || kind.equals("String"))) {
      return shape(Schema.Type.STRUCT, FieldType.VARIABLE_DECIMAL);
    }
    throw new IllegalArgumentException("the form of its value is not known");
  }

  private static ConnectSchema shape(Schema.Type type, String name) {
    return new ConnectSchema(type, name, true, Map.of(), null, FieldMap.copyOf(Map.of()));
  }

  private static ConnectSchema number(String kind) {
    if (NUMERIC.contains(kind)) {
      return NUMBER;
    }
    if (kind.equals("Date")) {
      return DATE;
    }
    throw new IllegalArgumentException(
        kind.endsWith("Time")
            ? "a number may count milliseconds, microseconds or nanoseconds"
            : "a number may stand for a date or a time");
  }

  private ConnectSchema text(String kind, String text) {
    if (kind.equals("Date") || kind.endsWith("Time")) {
      if (!TIME.matcher(text).matches()) {
        throw new IllegalArgumentException("the text is not in ISO 8601");
      }
      return kind.equals("DateTime") ? ZONED : TEXT;
    }
    // Many words are base64 too, so a user's String column is taken to hold text unless padding
    // speaks against it. In a mirror that was made from schemas, it may just as well hold bytes.
    boolean doubtful =
        NUMERIC.contains(kind)
            ? !text.equals("Infinity")
            : kind.endsWith("String") && (ours || text.endsWith("="));
    if (doubtful && text.length() % 4 == 0 && BASE64.matcher(text).matches()) {
      throw new IllegalArgumentException("the text may be a decimal or bytes in base64");
    }
    return TEXT;
  }

  private ConnectSchema array(Column elementType, List<?> elements) {
    ConnectSchema items = TEXT;
    for (Object element : elements) {
      if (element != null) {
        items = shape(elementType, element);
      }
    }
    return new ConnectSchema(
        Schema.Type.ARRAY, "", true, Map.of(), null, FieldMap.copyOf(Map.of("items", items)));
  }
}
