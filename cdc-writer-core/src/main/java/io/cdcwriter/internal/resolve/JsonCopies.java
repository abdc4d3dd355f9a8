package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.column.StoredJson;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Server;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * How a patch copies JSON. Its text would lose the types of its values, such as that of 1.0 or of a
 * time, so it goes path by path. Where it cannot, the server says which values would change.
 */
final class JsonCopies {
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

  /** Returns SQL for an array of those columns of a row whose text would store other types. */
  static Optional<String> inexact(Server server, Binding binding) {
    if (!ReadBack.carriesValues(binding.buffer()) || goByPath(server, binding)) {
      return Optional.empty();
    }
    String tests =
        binding.slots().stream()
            .map(Slot::column)
            .filter(
                column -> column.isStored() && column.type().shape() instanceof StorageType.Json)
            .map(
                column ->
                    "if(JSONAllPathsWithTypes(%1$s) = JSONAllPathsWithTypes(CAST(toJSONString(%1$s), %2$s)), [], [%3$s])"
                        .formatted(
                            Sql.name(column.name()),
                            Sql.text(column.type().text()),
                            Sql.text(column.name())))
            .collect(Collectors.joining(", "));
    return tests.isEmpty() ? Optional.empty() : Optional.of("arrayConcat(" + tests + ")");
  }
}
