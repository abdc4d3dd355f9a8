package io.cdcwriter.internal.receipt;

import io.cdcwriter.Version;
import io.cdcwriter.internal.buffer.ChangeIds;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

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
  record Listed(Span span, boolean rising, long[] hashes) {}

  /** Sorts changes by their streams, and leaves out those that have no position. */
  static List<Listed> list(ChangeIds ids, int[] changes) {
    Map<Long, Collector> byStream = new LinkedHashMap<>();
    Collector collector = null;
    for (int change : changes) {
      Version position = ids.position(change);
      long stream = ids.stream(change);
      if (position == null) {
        continue;
      }
      if (collector == null || collector.stream != stream) {
        int capacity = stream == ChangeIds.UNNAMED ? changes.length : 16;
        collector = byStream.computeIfAbsent(stream, key -> new Collector(key, position, capacity));
      }
      collector.add(position, ids.hash(change));
    }
    return byStream.values().stream().map(Collector::result).toList();
  }

  static List<Span> of(List<Listed> changes) {
    return changes.stream().map(Listed::span).toList();
  }

  private static final class Collector {
    private final long stream;
    private Version first;
    private Version last;
    private boolean rising = true;
    private long[] hashes;
    private int size;

    Collector(long stream, Version start, int capacity) {
      this.stream = stream;
      first = start;
      last = start;
      hashes = new long[capacity];
    }

    void add(Version position, long hash) {
      if (position.compareTo(last) >= 0) {
        last = position;
      } else {
        rising = false;
        first = position.compareTo(first) < 0 ? position : first;
      }
      hashes = size < hashes.length ? hashes : Arrays.copyOf(hashes, 2 * size);
      hashes[size++] = hash;
    }

    Listed result() {
      long[] all = size == hashes.length ? hashes : Arrays.copyOf(hashes, size);
      return new Listed(new Span(stream, first, last), rising, all);
    }
  }
}
