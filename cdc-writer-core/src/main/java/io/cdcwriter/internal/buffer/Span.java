package io.cdcwriter.internal.buffer;

import io.cdcwriter.Version;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The positions between which some changes of one stream lie.
 *
 * @param stream a hash of its name
 */
public record Span(long stream, Version first, Version last) {

  /**
   * Some changes of one stream.
   *
   * @param rising whether no position is below the one before it
   */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  public record Listed(Span span, boolean rising, long[] hashes) {}

  /** Sorts changes by their streams, and leaves out those that have no position. */
  public static List<Listed> list(ChangeIds ids, int[] changes) {
    Map<Long, Collector> byStream = new LinkedHashMap<>();
    Collector collector = null;
    for (int change : changes) {
      long stream = ids.stream(change);
      if (!ids.hasPosition(change)) {
        continue;
      }
      if (collector == null || collector.stream != stream) {
        int capacity = stream == ChangeIds.UNNAMED ? changes.length : 16;
        collector = byStream.computeIfAbsent(stream, key -> new Collector(ids, change, capacity));
      }
      collector.add(change);
    }
    return byStream.values().stream().map(Collector::result).toList();
  }

  public static List<Span> of(List<Listed> changes) {
    return changes.stream().map(Listed::span).toList();
  }

  private static final class Collector {
    private final ChangeIds ids;
    private final long stream;
    private int lowest;
    private int highest;
    private boolean rising = true;
    private long[] hashes;
    private int size;

    Collector(ChangeIds ids, int first, int capacity) {
      this.ids = ids;
      stream = ids.stream(first);
      lowest = first;
      highest = first;
      hashes = new long[capacity];
    }

    void add(int change) {
      if (ids.compare(change, highest) >= 0) {
        highest = change;
      } else {
        rising = false;
        lowest = ids.compare(change, lowest) < 0 ? change : lowest;
      }
      hashes = size < hashes.length ? hashes : Arrays.copyOf(hashes, 2 * size);
      hashes[size++] = ids.hash(change);
    }

    Listed result() {
      Span span =
          new Span(
              stream,
              Objects.requireNonNull(ids.position(lowest)),
              Objects.requireNonNull(ids.position(highest)));
      return new Listed(span, rising, size == hashes.length ? hashes : Arrays.copyOf(hashes, size));
    }
  }
}
