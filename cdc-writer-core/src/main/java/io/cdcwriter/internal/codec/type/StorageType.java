package io.cdcwriter.internal.codec.type;

import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a type stores. An alias such as Point or Nested has the shape of what it stands for. */
public sealed interface StorageType {
  /** A shape whose values all take the same number of bytes. */
  sealed interface Fixed extends StorageType {
    int width();
  }

  record Int(int width, boolean signed) implements Fixed {
    public int bits() {
      return 8 * width;
    }
  }

  record Bool(int width) implements Fixed {}

  record Floating(int width) implements Fixed {}

  record Decimal(int precision, int scale) implements Fixed {
    @Override
    public int width() {
      return precision <= 9 ? 4 : precision <= 18 ? 8 : precision <= 38 ? 16 : 32;
    }
  }

  record FixedString(int width) implements Fixed {}

  record Uuid(int width) implements Fixed {}

  record Ip(int width) implements Fixed {}

  record Enumeration(int width, Map<String, Integer> codes) implements Fixed {}

  record Date(int width) implements Fixed {}

  record DateTime(int width, int scale, @Nullable ZoneId zone) implements Fixed {}

  record Time(int width, int scale) implements Fixed {}

  /** The element type of an empty array, or the empty tuple: one byte that means nothing. */
  record Nothing(int width) implements Fixed {}

  record Text() implements StorageType {}

  /**
   * Nullable, or with {@code asTuple} what {@link TypeText#orNull} makes of an array or the like.
   */
  record OrNull(ColumnType inner, boolean asTuple) implements StorageType {}

  record LowCardinality(ColumnType inner) implements StorageType {}

  record Array(ColumnType element) implements StorageType {}

  record Mapping(ColumnType key, ColumnType value) implements StorageType {}

  /** The names are empty if the elements have none. */
  record Tuple(List<String> names, List<ColumnType> elements) implements StorageType {}

  /** The members are in the order of their discriminators. */
  record Variant(List<ColumnType> members) implements StorageType {}

  record Dynamic() implements StorageType {}

  record Json(Map<String, ColumnType> typedPaths, List<String> skipped, List<Pattern> skipPatterns)
      implements StorageType {}

  /** The reason is empty if no server would do. */
  record Unsupported(String reason) implements StorageType {}
}
