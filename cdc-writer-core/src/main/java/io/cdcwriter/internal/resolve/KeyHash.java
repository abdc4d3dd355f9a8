package io.cdcwriter.internal.resolve;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.Utf8;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Names a row's key in 128 bits. Users store these, so their form must not change. */
final class KeyHash {
  private KeyHash() {}

  /** Takes the key's values as they would be stored. The order of its columns does not matter. */
  static UUID of(Keys keys, List<@Nullable Object> values) {
    List<Slot> key = keys.key();
    StringBuilder text = new StringBuilder();
    IntStream.range(0, key.size())
        .boxed()
        .sorted(Comparator.comparing(i -> key.get(i).name()))
        .forEach(i -> append(values.get(i), text));
    return UUID.nameUUIDFromBytes(text.toString().getBytes(UTF_8));
  }

  /** Returns nothing if the row lacks its key, or the table cannot hold it. */
  static Optional<UUID> of(Binding binding, Map<String, ? extends @Nullable Object> row) {
    List<@Nullable Object> values = new ArrayList<>();
    for (Slot slot : binding.keys().key()) {
      List<@Nullable Object> stored = SetAsideChange.stored(binding, slot, row);
      if (stored.isEmpty()) {
        return Optional.empty();
      }
      values.addAll(stored);
    }
    return Optional.of(of(binding.keys(), values));
  }

  private static void append(@Nullable Object value, StringBuilder text) {
    if (value instanceof List<?> elements) {
      text.append('[');
      elements.forEach(element -> append(element, text));
      text.append(']');
    } else if (value instanceof ByteBuffer bytes) {
      text.append('x')
          .append(HexFormat.of().formatHex(Objects.requireNonNull(Utf8.bytesOf(bytes))));
      text.append(':');
    } else if (value == null) {
      text.append('-');
    } else {
      String own = value.toString();
      text.append(own.length()).append(':').append(own);
    }
  }
}
