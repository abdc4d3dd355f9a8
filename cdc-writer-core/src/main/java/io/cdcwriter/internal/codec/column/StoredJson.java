package io.cdcwriter.internal.codec.column;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.codec.type.TypedValue;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A value of the JSON type as the server holds it, path by path. Unlike its text, it keeps the type
 * of each value.
 *
 * @param paths the value of each typed path, and a {@link TypedValue} for each other one
 */
public record StoredJson(Map<String, @Nullable Object> paths) {
  /** The layout with a list of the untyped paths, and then a column for each path. */
  static final long FLATTENED = 3;

  private static final ColumnType DYNAMIC = ColumnType.parse("Dynamic");

  /** Reads a column's prefix. */
  interface Opener {
    Decoder open(ColumnType type) throws IOException;
  }

  public static boolean fits(ColumnType type) {
    return type.contains(StorageType.Json.class) || type.contains(StorageType.Dynamic.class);
  }

  /** Whether a decoded value holds one. Its column cannot take JSON in any other form then. */
  public static boolean isIn(@Nullable Object value) {
    return value instanceof StoredJson
        || (value instanceof TypedValue typed && isIn(typed.value()))
        || (value instanceof List<?> list && list.stream().anyMatch(StoredJson::isIn))
        || (value instanceof Map<?, ?> map && map.values().stream().anyMatch(StoredJson::isIn));
  }

  /** Returns the typed paths in the order of their columns. */
  static List<String> typedPaths(StorageType.Json type) {
    return type.typedPaths().keySet().stream()
        .sorted(Comparator.comparing(path -> path.getBytes(UTF_8), Arrays::compareUnsigned))
        .toList();
  }

  /** Reads the prefix from after the layout's number. */
  static Decoder decoder(StorageType.Json type, NativeInput in, Opener opener) throws IOException {
    List<String> paths = new ArrayList<>(typedPaths(type));
    for (int count = in.readVarInt(); count > 0; count--) {
      paths.add(in.readString());
    }
    List<Decoder> decoders = new ArrayList<>();
    for (String path : paths) {
      decoders.add(opener.open(type.typedPaths().getOrDefault(path, DYNAMIC)));
    }
    return rows -> {
      List<StoredJson> documents =
          Stream.generate(() -> new StoredJson(new HashMap<>())).limit(rows).toList();
      for (int i = 0; i < paths.size(); i++) {
        List<@Nullable Object> values = decoders.get(i).read(rows);
        for (int row = 0; row < rows; row++) {
          if (values.get(row) != null) {
            documents.get(row).paths.put(paths.get(i), values.get(row));
          }
        }
      }
      return new ArrayList<@Nullable Object>(documents);
    };
  }
}
