package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.column.StoredJson;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Server;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How a patch copies JSON. Its text would lose the types of its values, such as that of 1.0 or of a
 * time, so it goes path by path. Where it cannot, a value that would change is not copied.
 */
final class JsonCopies {
  private static final Pattern SHOWN_BY_TEXT =
      Pattern.compile("((Array|Nullable)\\()*(String|Bool|U?Int64|Nothing|Dynamic|JSON|Tuple)");

  private JsonCopies() {}

  /** Returns the settings with which a query gives {@link StoredJson}, where that is called for. */
  static Map<String, String> settings(Server server, Binding binding) {
    // A block has a cell for each of its paths in each of its rows.
    return goByPath(server, binding)
        ? Map.of("output_format_native_write_json_as_string", "0", "max_block_size", "1024")
        : Map.of();
  }

  private static boolean goByPath(Server server, Binding binding) {
    Predicate<Slot> hasJson = slot -> StoredJson.fits(slot.column().type());
    // A position is compared with that of a change, so it must come in the same form.
    return ReadBack.carriesValues(binding.buffer())
        && binding.slots().stream().anyMatch(hasJson)
        && binding.keys().position().stream().noneMatch(hasJson)
        && server.version().atLeast(25, 6);
  }

  /** Returns SQL for the types of the paths of each JSON column that goes as text, by its name. */
  static Optional<String> pathTypes(Server server, Binding binding) {
    if (!ReadBack.carriesValues(binding.buffer()) || goByPath(server, binding)) {
      return Optional.empty();
    }
    String entries =
        binding.slots().stream()
            .map(Slot::column)
            .filter(
                column -> column.isStored() && column.type().shape() instanceof StorageType.Json)
            .map(Column::name)
            .map(name -> "%s, JSONAllPathsWithTypes(%s)".formatted(Sql.text(name), Sql.name(name)))
            .collect(Collectors.joining(", "));
    return entries.isEmpty() ? Optional.empty() : Optional.of("map(" + entries + ")");
  }

  /** Whether a document's text would be stored under these types again. */
  static boolean textIsExact(Column column, @Nullable Object document, Map<?, ?> pathTypes) {
    Set<String> typed = ((StorageType.Json) column.type().shape()).typedPaths().keySet();
    return pathTypes.entrySet().stream()
        .filter(path -> !typed.contains(String.valueOf(path.getKey())))
        .allMatch(
            path -> {
              String type = String.valueOf(path.getValue());
              return type.contains("Float64")
                  ? hasFraction(valueAt(document, String.valueOf(path.getKey())))
                  : SHOWN_BY_TEXT.matcher(type).lookingAt();
            });
  }

  private static @Nullable Object valueAt(@Nullable Object document, String path) {
    Object value = document;
    for (String name : path.split("\\.", -1)) {
      value = value instanceof Map<?, ?> members ? members.get(name) : null;
    }
    return value;
  }

  private static boolean hasFraction(@Nullable Object value) {
    return value instanceof Double
        || (value instanceof List<?> list && list.stream().anyMatch(JsonCopies::hasFraction));
  }
}
