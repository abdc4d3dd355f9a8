package io.cdcwriter.internal.receipt;

import io.cdcwriter.Version;
import io.cdcwriter.internal.buffer.ChangeIds;
import io.cdcwriter.internal.buffer.ChangeRange;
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
record Span(long stream, Version first, Version last) {

  /**
   * Some changes of one stream.
   *
   * @param rising whether no position is below the one before it
   */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  record Listed(Span span, boolean rising, long[] hashes) {}

  /** Lists the changes that a range includes. */
  static List<Listed> list(ChangeIds ids, ChangeRange range) {
    if (!ids.areAllAndRise(range.remaining())) {
      return list(ids, range.included());
    }
    Version first = Objects.requireNonNull(ids.position(range.from()));
    Version last = Objects.requireNonNull(ids.position(range.to() - 1));
    return List.of(new Listed(new Span(ChangeIds.UNNAMED, first, last), true, ids.hashes()));
  }

  /** Sorts changes by their streams, and leaves out those that have no position. */
  static List<Listed> list(ChangeIds ids, int[] changes) {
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

  static List<Span> of(List<Listed> changes) {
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
