package io.cdcwriter.internal.buffer;

import io.cdcwriter.Version;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** A range of a buffer's changes that is delivered together, and which of them are left out. */
public final class ChangeRange {
  private final ChangeBuffer buffer;
  private final int from;
  private final int to;
  private final BitSet leftOut = new BitSet();
  private final NavigableMap<Integer, String> bad = new TreeMap<>();

  private @Nullable ChangeIds ids;
  private int[] replayed = {};

  /** Starts with the changes that an earlier delivery has set aside left out. */
  public ChangeRange(ChangeBuffer buffer, int from, int to, Set<Integer> setAside) {
    this.buffer = buffer;
    this.from = from;
    this.to = to;
    setAside.stream().filter(change -> change >= from && change < to).forEach(this::skip);
    buffer.refused().forEach((change, refused) -> refuse(change, refused.reason()));
  }

  public ChangeBuffer buffer() {
    return buffer;
  }

  public int from() {
    return from;
  }

  public int to() {
    return to;
  }

  public int size() {
    return to - from;
  }

  /** Returns how many changes are not left out. */
  public int remaining() {
    return size() - leftOut.cardinality();
  }

  public boolean includes(int change) {
    return !leftOut.get(change);
  }

  public int[] included() {
    int[] changes = new int[remaining()];
    for (int i = 0, change = from; i < changes.length; change++) {
      change = leftOut.nextClearBit(change);
      changes[i++] = change;
    }
    return changes;
  }

  /** Returns the first included change that passes the test, or -1. */
  public int first(IntPredicate test) {
    for (int change = from; change < to; change++) {
      if (test.test(change) && includes(change)) {
        return change;
      }
    }
    return -1;
  }

  /** Leaves out a change that has no effect. */
  public void skip(int change) {
    leftOut.set(change);
  }

  /** Notes what identifies the changes, and leaves out those that are stored already. */
  public void identify(ChangeIds ids, int[] replayed) {
    this.ids = ids;
    this.replayed = replayed;
    Arrays.stream(replayed).forEach(this::skip);
  }

  /** Returns null unless the changes get receipts. */
  public @Nullable ChangeIds ids() {
    return ids;
  }

  public int[] replayed() {
    return replayed;
  }

  /** Leaves out a bad row. Its first reason stands. */
  public void refuse(int change, String reason) {
    if (change >= from && change < to && includes(change)) {
      leftOut.set(change);
      bad.put(change, reason);
    }
  }

  public void refuseAll(IntPredicate isBad, String reason) {
    for (int change = from; change < to; change++) {
      if (isBad.test(change)) {
        refuse(change, reason);
      }
    }
  }

  /** Returns the reason for each bad row. */
  public NavigableMap<Integer, String> bad() {
    return Collections.unmodifiableNavigableMap(bad);
  }

  /** Names the changes, by their versions if they have any. */
  @Override
  public String toString() {
    return describe(size(), buffer.version(from), buffer.version(to - 1));
  }

  public static String describe(long count, @Nullable Version first, @Nullable Version last) {
    if (count == 1) {
      return first == null
          ? "the values of the first change that is not known to be stored"
          : "the values of the change at version " + first;
    }
    return first == null || last == null
        ? "the first %s changes that are not known to be stored".formatted(count)
        : "the %s changes from version %s to %s".formatted(count, first, last);
  }
}
