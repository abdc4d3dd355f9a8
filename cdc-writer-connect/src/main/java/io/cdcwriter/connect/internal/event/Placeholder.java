package io.cdcwriter.connect.internal.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What Debezium sends for a large value that an update left alone, in each type's spelling. */
public final class Placeholder {
  public static final String DEFAULT = "__debezium_unavailable_value";

  private final String text;
  private final byte[] bytes;
  private final String uuid;
  private final Set<String> spellings;

  public Placeholder(String text) {
    this.text = text;
    bytes = text.getBytes(UTF_8);
    uuid = UUID.nameUUIDFromBytes(bytes).toString();
    spellings =
        Set.copyOf(
            List.of(
                text,
                Json.write(Map.of(text, text)), // hstore
                Base64.getEncoder().encodeToString(bytes), // bytes in JSON, or as text
                HexFormat.of().formatHex(bytes)));
  }

  /** Takes the value as the event holds it, before its type has been applied. */
  public boolean matches(@Nullable Object value) {
    if (value instanceof String string) {
      // The length spares hashing a large value.
      return string.length() <= 4 * bytes.length + 8 && spellings.contains(string);
    }
    if (value instanceof List<?> list) {
      return list.size() == 1 ? matches(list.get(0)) || uuid.equals(list.get(0)) : spells(list);
    }
    if (value instanceof Map<?, ?> map) {
      return map.size() == 1 && text.equals(map.get(text));
    }
    return (value instanceof byte[] || value instanceof ByteBuffer)
        && Arrays.equals(Scalars.bytes(value), bytes);
  }

  private boolean spells(List<?> numbers) {
    if (numbers.size() != bytes.length) {
      return false;
    }
    for (int i = 0; i < bytes.length; i++) {
      if (!(numbers.get(i) instanceof Number number && number.doubleValue() == bytes[i])) {
        return false;
      }
    }
    return true;
  }
}
