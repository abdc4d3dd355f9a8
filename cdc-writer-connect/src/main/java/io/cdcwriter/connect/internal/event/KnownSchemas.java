package io.cdcwriter.connect.internal.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Remembers how recent JSON records began, from the first brace through the schema up to the
 * payload. That is most of a record, and it is far quicker to compare than to parse or to hash.
 * Records are strings or UTF-8. Thread-safe.
 */
final class KnownSchemas<T> {
  /** Some thousands of tables fit. Past that it starts again. */
  private static final int MAX_LENGTH = 16 << 20;

  /** What was remembered for a record's start, and the text after that. */
  record Match<T>(T schema, String rest) {}

  private final TreeMap<Object, T> starts = new TreeMap<>(KnownSchemas::compare);
  private long length;

  @Nullable Match<T> find(Object record) {
    Map.Entry<Object, T> known = floor(record);
    if (known == null) {
      return null;
    }
    if (record instanceof byte[] bytes && known.getKey() instanceof byte[] start) {
      return Arrays.equals(bytes, 0, Math.min(bytes.length, start.length), start, 0, start.length)
          ? new Match<>(known.getValue(), Json.text(bytes, start.length))
          : null;
    }
    // Unlike startsWith, equals compares many characters at a time.
    return record instanceof String text
            && known.getKey() instanceof String start
            && text.length() > start.length()
            && text.substring(0, start.length()).equals(start)
        ? new Match<>(known.getValue(), text.substring(start.length()))
        : null;
  }

  /** No start begins with another, so a record sorts right after its own. */
  private synchronized Map.@Nullable Entry<Object, T> floor(Object record) {
    return starts.floorEntry(record);
  }

  synchronized void add(Object record, String start, T schema) {
    if (length > MAX_LENGTH) {
      starts.clear();
      length = 0;
    }
    if (starts.put(record instanceof byte[] ? start.getBytes(UTF_8) : start, schema) == null) {
      length += start.length();
    }
  }

  private static int compare(Object one, Object other) {
    if (one instanceof byte[] bytes) {
      return other instanceof byte[] otherBytes ? Arrays.compare(bytes, otherBytes) : 1;
    }
    return other instanceof String text ? ((String) one).compareTo(text) : -1;
  }
}
