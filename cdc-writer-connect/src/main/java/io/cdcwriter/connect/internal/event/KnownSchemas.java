package io.cdcwriter.connect.internal.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Remembers how recent JSON records began, from the first brace through the schema up to the
 * payload. That is most of a record, and it is far quicker to compare than to parse or to hash.
 * Records are strings or UTF-8. Thread-safe.
 */
final class KnownSchemas<T> {
  /** Some thousands of tables fit. Past that it starts again. */
  private static final int MAX_LENGTH = 16 << 20;

  /** What was remembered for a start, and its length in the record's bytes or characters. */
  record Start<T>(T schema, int length) {}

  /**
   * The records that begin with "abc:" are those that sort from there up to "abc;", where an empty
   * entry stands. No start begins with another, so these ranges do not overlap.
   */
  private final TreeMap<Object, Optional<Start<T>>> ranges = new TreeMap<>(KnownSchemas::compare);

  private long length;

  synchronized Optional<Start<T>> find(Object record) {
    Map.Entry<Object, Optional<Start<T>>> range = ranges.floorEntry(record);
    return range == null ? Optional.empty() : range.getValue();
  }

  /** Takes the record's text up to the colon before its payload, without that colon. */
  synchronized void add(Object record, String head, T schema) {
    if (length > MAX_LENGTH) {
      ranges.clear();
      length = 0;
    }
    Object from = spell(head + ':', record);
    int size = from instanceof byte[] bytes ? bytes.length : head.length() + 1;
    if (ranges.put(from, Optional.of(new Start<>(schema, size))) == null) {
      ranges.put(spell(head + ';', record), Optional.empty());
      length += size;
    }
  }

  private static Object spell(String text, Object like) {
    return like instanceof byte[] ? text.getBytes(UTF_8) : text;
  }

  private static int compare(Object one, Object other) {
    if (one instanceof byte[] bytes) {
      return other instanceof byte[] otherBytes ? Arrays.compare(bytes, otherBytes) : 1;
    }
    return other instanceof String text ? ((String) one).compareTo(text) : -1;
  }
}
