package io.cdcwriter.connect.internal.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What Debezium sends for a large value that an update left alone, in each type's spelling. */
public final class Placeholder {
  public static final String DEFAULT = "__debezium_unavailable_value";

  private final String text;
  private final byte[] bytes;
  private final String uuid;
  private final String[] spellings;

  public Placeholder(String text) {
    this.text = text;
    bytes = text.getBytes(UTF_8);
    uuid = UUID.nameUUIDFromBytes(bytes).toString();
    spellings =
        new String[] {
          text,
          Json.write(Map.of(text, text)), // hstore
          Base64.getEncoder().encodeToString(bytes), // bytes in JSON, or as text
          HexFormat.of().formatHex(bytes)
        };
  }

  /**
   * Returns the image without the fields that it matches, or the image itself if there are none.
   */
  public Map<String, @Nullable Object> removeFrom(Map<String, @Nullable Object> image) {
    List<String> leftOut = new ArrayList<>();
    image.forEach(
        (name, value) -> {
          if (matches(value)) {
            leftOut.add(name);
          }
        });
    if (leftOut.isEmpty()) {
      return image;
    }
    Map<String, @Nullable Object> rest = new LinkedHashMap<>();
    image.forEach(rest::put);
    leftOut.forEach(rest::remove);
    return rest;
  }

  /** Takes the value as the event holds it, before its type has been applied. */
  private boolean matches(@Nullable Object value) {
    if (value instanceof String string) {
      // A set would hash each value.
      return Arrays.asList(spellings).contains(string);
    }
    if (value instanceof Number || value instanceof Boolean) {
      return false; // A test for an interface is slow where it fails.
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
