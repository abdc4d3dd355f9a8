package io.cdcwriter;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What the source declares about a table. With it the writer may create the table, add columns and
 * widen them. Reuse one instance for as long as the source's schema stays the same.
 *
 * @param key the fields that identify a row; empty if there are none or they are not known
 */
public record SourceSchema(List<Field> fields, List<String> key) {
  public SourceSchema {
    fields = List.copyOf(fields);
    key = List.copyOf(key);
  }

  /**
   * One declared field.
   *
   * @param type the ClickHouse type that holds all its values, such as {@code Nullable(Int32)}. An
   *     array, map or tuple that may be NULL is declared as {@code Variant(Array(...))}
   * @param constantDefault what rows older than the field hold in the source, which may be {@link
   *     #NULL}. It is null if that is not known; a new column then takes NULL, whatever its type
   * @param inferred whether the type is derived from a Java type; that says nothing about the
   *     source's range or nullability, so it never widens an existing column
   */
  public record Field(
      String name, String type, @Nullable Object constantDefault, boolean inferred) {
    /** The constant default of a field that is NULL for certain in older rows. */
    public static final Object NULL = Older.NULL;

    private enum Older {
      NULL
    }

    private static final Map<Type, String> TYPES =
        Map.ofEntries(
            Map.entry(boolean.class, "Bool"),
            Map.entry(byte.class, "Int8"),
            Map.entry(short.class, "Int16"),
            Map.entry(int.class, "Int32"),
            Map.entry(long.class, "Int64"),
            Map.entry(float.class, "Float32"),
            Map.entry(double.class, "Float64"),
            Map.entry(Boolean.class, "Nullable(Bool)"),
            Map.entry(Byte.class, "Nullable(Int8)"),
            Map.entry(Short.class, "Nullable(Int16)"),
            Map.entry(Integer.class, "Nullable(Int32)"),
            Map.entry(Long.class, "Nullable(Int64)"),
            Map.entry(Float.class, "Nullable(Float32)"),
            Map.entry(Double.class, "Nullable(Float64)"),
            Map.entry(OptionalInt.class, "Nullable(Int32)"),
            Map.entry(OptionalLong.class, "Nullable(Int64)"),
            Map.entry(OptionalDouble.class, "Nullable(Float64)"),
            Map.entry(BigInteger.class, "Nullable(Int256)"),
            Map.entry(BigDecimal.class, "Nullable(Decimal(76, 38))"),
            Map.entry(String.class, "Nullable(String)"),
            Map.entry(byte[].class, "Nullable(String)"),
            Map.entry(UUID.class, "Nullable(UUID)"),
            Map.entry(LocalDate.class, "Nullable(Date32)"),
            Map.entry(LocalDateTime.class, "Nullable(DateTime64(9, 'UTC'))"),
            Map.entry(Instant.class, "Nullable(DateTime64(9, 'UTC'))"),
            Map.entry(OffsetDateTime.class, "Nullable(DateTime64(9, 'UTC'))"),
            Map.entry(ZonedDateTime.class, "Nullable(DateTime64(9, 'UTC'))"));

    public Field(String name, String type) {
      this(name, type, null, false);
    }

    public Field(String name, String type, @Nullable Object constantDefault) {
      this(name, type, constantDefault, false);
    }

    /** Returns the field for a Java type, or nothing if no column type follows from it. */
    public static Optional<Field> forJavaType(String name, Type javaType) {
      return columnType(javaType).map(type -> new Field(name, type, null, true));
    }

    private static Optional<String> columnType(Type type) {
      if (type instanceof ParameterizedType generic) {
        Type[] arguments = generic.getActualTypeArguments();
        if (generic.getRawType().equals(Optional.class)) {
          return columnType(arguments[0])
              .map(value -> value.matches("(Array|Map).*") ? "Variant(" + value + ")" : value);
        }
        if (generic.getRawType().equals(List.class)) {
          return columnType(arguments[0]).map(element -> "Array(" + element + ")");
        }
        if (generic.getRawType().equals(Map.class) && arguments[0].equals(String.class)) {
          return columnType(arguments[1]).map(value -> "Map(String, " + value + ")");
        }
      }
      boolean isEnum = type instanceof Class<?> plain && plain.isEnum();
      return Optional.ofNullable(TYPES.get(isEnum ? String.class : type));
    }
  }
}
