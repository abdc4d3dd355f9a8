package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.connect.internal.event.ConnectSchema;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A field's type at the source, as far as events show it.
 *
 * @param declared the ClickHouse type that holds it
 * @param kind tells source types apart that are declared alike; of the elements, for an array
 */
record SourceType(String declared, String kind) {
  private static final String BOOLEAN = "boolean";
  private static final String INTEGER = "integer";
  private static final String REAL = "real";
  private static final String DOUBLE = "double";
  private static final String DECIMAL = "decimal";
  private static final String NUMERIC = "numeric";
  private static final String DATE = "date";
  private static final String TIMESTAMP = "timestamp";
  private static final String TIME = "time";
  private static final String TEXT = "text";
  private static final String UUID = "uuid";

  /** Of a column that may hold several kinds. */
  private static final String UNKNOWN = "";

  static final SourceType ANY = new SourceType("", UNKNOWN);

  private static final Pattern NULLABLE = Pattern.compile("(?s)(?:Nullable|Variant)\\((.*)\\)");
  private static final Pattern SIZE = Pattern.compile("(\\d+)(?:, (\\d+))?\\)*$|\\((\\d), 'UTC'");

  static SourceType of(String declared, ConnectSchema field) {
    if (field.children().get("items") != null && declared.contains("Array(")) {
      return of(declared, Objects.requireNonNull(field.children().get("items")));
    }
    String name = field.name().substring(field.name().lastIndexOf('.') + 1);
    String kind =
        switch (name) {
          case "Decimal" ->
              !field.parameters().containsKey("connect.decimal.precision")
                  ? "money"
                  : declared.contains("Decimal(") ? DECIMAL : NUMERIC;
          case "VariableScaleDecimal" -> NUMERIC;
          case "Date" -> DATE;
          case "Timestamp", "MicroTimestamp", "NanoTimestamp" -> TIMESTAMP;
          case "Time", "MicroTime", "NanoTime" -> TIME;
          case "Enum", "EnumSet", "Xml", "Ltree" -> TEXT;
          case "Year" -> INTEGER;
          case "" ->
              switch (field.type()) {
                case INT8, INT16, INT32, INT64 -> INTEGER;
                case FLOAT32 -> REAL;
                case FLOAT64 -> DOUBLE;
                case STRING -> TEXT;
                default -> field.type().getName();
              };
          default -> field.children().isEmpty() ? name.toLowerCase(Locale.ROOT) : "struct";
        };
    return new SourceType(declared, kind);
  }

  /** Returns what a column that the writer has created says of the type that its field had. */
  static SourceType ofColumn(String column, @Nullable SourceType now) {
    String type = withoutNull(column);
    if (now == null || type.equals(withoutNull(now.declared))) {
      return now == null ? new SourceType(column, UNKNOWN) : now;
    }
    // A String also stands in for numbers, dates and times that the server cannot hold.
    String kind =
        switch (type.replaceAll("\\(.*", "")) {
          case "Int8", "Int16", "Int32", "Int64" -> INTEGER;
          case "Float32" -> REAL;
          case "Float64" -> DOUBLE;
          case "Decimal" -> now.kind.equals(NUMERIC) ? UNKNOWN : DECIMAL;
          case "Date32" -> DATE;
          case "UUID" -> UUID;
          case "Bool" -> BOOLEAN;
          case "String" -> now.kind.equals(INTEGER) ? TEXT : UNKNOWN;
          default -> UNKNOWN;
        };
    return new SourceType(column, kind);
  }

  private static String withoutNull(String type) {
    Matcher nullable = NULLABLE.matcher(type);
    return nullable.matches() ? nullable.group(1) : type;
  }

  /** Returns the declared type, which takes NULL if the other's does. */
  String declaredLike(String other) {
    return NULLABLE.matcher(other).matches() ? orNull() : withoutNull(declared);
  }

  String orNull() {
    String type = withoutNull(declared);
    return (type.matches("(?s)(Array|Map|Tuple)\\(.*") ? "Variant(" : "Nullable(") + type + ")";
  }

  /** Leaves NULL aside, which a mirror follows in any case. */
  boolean isSameAs(SourceType other) {
    return kind.equals(other.kind) && withoutNull(declared).equals(withoutNull(other.declared));
  }

  /**
   * Returns what a change to that type does to a value, if that is certain. It is not where the
   * result depends on a session's settings or on a USING clause that the source demands.
   */
  Optional<UnaryOperator<Object>> conversionTo(SourceType to, boolean postgres) {
    if (isSameAs(to) || kind.equals(UNKNOWN)) {
      return Optional.of(value -> value);
    }
    if (isArray() != to.isArray()) {
      return Optional.empty();
    }
    Optional<UnaryOperator<Object>> each = Optional.ofNullable(scalarConversionTo(to, postgres));
    return isArray() ? each.map(SourceType::ofEachElement) : each;
  }

  private @Nullable UnaryOperator<Object> scalarConversionTo(SourceType to, boolean postgres) {
    UnaryOperator<Object> same = value -> value;
    return switch (kind + " to " + to.kind) {
      case "integer to integer",
          "integer to decimal",
          "integer to numeric",
          "decimal to numeric",
          "uuid to text" ->
          same;
      case "decimal to decimal", "timestamp to timestamp", "time to time", "decimal to integer" ->
          to.scale() >= scale() ? same : null;
      case "integer to real", "decimal to real" -> value -> Float.valueOf(value.toString());
      case "integer to double", "decimal to double" -> value -> Double.valueOf(value.toString());
      case "real to double" -> value -> ((Number) value).doubleValue();
      case "integer to text" -> Object::toString;
      case "decimal to text" ->
          value -> new BigDecimal(value.toString()).setScale(scale()).toPlainString();
      case "boolean to integer" -> value -> Boolean.TRUE.equals(value) ? 1 : 0;
      // MySQL spells these otherwise than its events do.
      case "boolean to text", "json to text" -> postgres ? Object::toString : null;
      case "date to timestamp" -> SourceType::atMidnight;
      default -> null;
    };
  }

  private static Object atMidnight(Object value) {
    if (LocalDate.MAX.equals(value)) {
      return LocalDateTime.MAX;
    }
    return value instanceof LocalDate date ? date.atStartOfDay() : value;
  }

  private static UnaryOperator<Object> ofEachElement(UnaryOperator<Object> conversion) {
    return value -> {
      List<@Nullable Object> elements = new ArrayList<>();
      for (Object element : (List<?>) value) {
        elements.add(element == null ? null : conversion.apply(element));
      }
      return elements;
    };
  }

  /** Whether a column of this type needs another for that type's values. */
  boolean isOutgrownBy(SourceType to) {
    if (isSameAs(to) || kind.equals(UNKNOWN)) {
      return false;
    }
    if (kind.equals(INTEGER) && to.kind.equals(INTEGER)) {
      return to.size(1) > size(1);
    }
    if (kind.equals(DECIMAL) && to.kind.equals(DECIMAL)) {
      return to.size(1) - to.scale() >= size(1) - scale();
    }
    return !(kind.equals(DECIMAL) && to.kind.equals(INTEGER));
  }

  private boolean isArray() {
    return withoutNull(declared).startsWith("Array(");
  }

  private int scale() {
    return switch (kind) {
      case DECIMAL -> size(2);
      case TIME -> size(1);
      case TIMESTAMP -> size(3);
      default -> 0;
    };
  }

  private int size(int group) {
    Matcher size = SIZE.matcher(declared);
    return size.find() && size.group(group) != null ? Integer.parseInt(size.group(group)) : 0;
  }

  /** Names it as the source would. ClickHouse's type is added if only that tells the two apart. */
  String nameBeside(SourceType other) {
    String type = withoutNull(declared);
    if (kind.equals(DECIMAL) || kind.equals(UNKNOWN)) {
      return type;
    }
    String name =
        switch (kind) {
          case "zonedtimestamp" -> "timestamp with time zone";
          case "zonedtime" -> "time with time zone";
          case "microduration" -> "interval";
          default -> kind;
        };
    return name + (isArray() ? "[]" : "") + (kind.equals(other.kind) ? " (" + type + ")" : "");
  }
}
