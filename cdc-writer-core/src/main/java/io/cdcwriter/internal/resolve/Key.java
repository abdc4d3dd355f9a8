package io.cdcwriter.internal.resolve;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.Utf8;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The values of a row's key, as they would be stored. */
final class Key {
  private final Keys keys;
  private final @Nullable Object[] values;
  private final int hash;
  private @Nullable UUID digest;

  /** Takes values that start with those of the key, and stay as they are. */
  Key(Keys keys, @Nullable Object[] values) {
    this.keys = keys;
    this.values = values;
    int sum = 0;
    for (int i = 0; i < keys.key().size(); i++) {
      sum = mix(sum, values[i]);
    }
    hash = sum;
  }

  /** Adds the next column to a hash. */
  static int mix(int hash, @Nullable Object value) {
    int sum = (hash + Objects.hashCode(value)) * 0x9E3779B1;
    return sum ^ (sum >>> 16);
  }

  @Override
  public int hashCode() {
    return hash;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    int size = keys.key().size();
    return other instanceof Key key && Arrays.equals(values, 0, size, key.values, 0, size);
  }

  @Nullable Object value(Slot slot) {
    return values[keys.key().indexOf(slot)];
  }

  /** Neither a rename nor another sorting key or declaration of the key changes this order. */
  static List<Slot> inTableOrder(Keys keys) {
    return keys.key().stream().sorted(Comparator.comparingInt(Slot::index)).toList();
  }

  List<@Nullable Object> valuesInTableOrder() {
    List<@Nullable Object> ordered = new ArrayList<>();
    inTableOrder(keys).forEach(slot -> ordered.add(value(slot)));
    return ordered;
  }

  UUID digest() {
    if (digest == null) {
      digest = digest(valuesInTableOrder());
    }
    return digest;
  }

  /** Names a key's values in 128 bits. Users store these, so their form must not change. */
  static UUID digest(List<?> values) {
    StringBuilder text = new StringBuilder();
    values.forEach(value -> append(value, text));
    return UUID.nameUUIDFromBytes(text.toString().getBytes(UTF_8));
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
