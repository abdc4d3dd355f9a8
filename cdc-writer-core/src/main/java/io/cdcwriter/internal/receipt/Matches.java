package io.cdcwriter.internal.receipt;

import io.cdcwriter.Change.Occurrence;
import io.cdcwriter.Version;
import io.cdcwriter.internal.buffer.ChangeIds;
import io.cdcwriter.internal.buffer.Span;
import io.cdcwriter.internal.receipt.Receipt.Found;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.LongFunction;
import java.util.function.Predicate;

/**
 * Pairs a batch's changes with those that receipts list. Equal changes are paired one to one, so
 * that a source which has sent a row twice at one position gets it twice. No I/O.
 */
final class Matches {
  /**
   * The changes that other runs have sent.
   *
   * @param open those whose receipt does not say how their insert went
   */
  record Pairs(BitSet stored, Map<Found, BitSet> open) {}

  private record Copies(UUID receipt, int count) {}

  private final ChangeIds ids;
  private final int[] changes;

  private final Map<UUID, Map<Long, Found>> byIdAndStream = new HashMap<>();
  private final Map<Long, List<Copies>> byHash = new HashMap<>();

  Matches(ChangeIds ids, int[] changes, List<Found> found) {
    this.ids = ids;
    this.changes = changes;

    for (Found each : found) {
      byIdAndStream
          .computeIfAbsent(each.receipt().id(), id -> new HashMap<>())
          .put(each.receipt().span().stream(), each);
    }
  }

  void add(UUID receipt, long hash, int count) {
    if (byIdAndStream.containsKey(receipt)) {
      byHash.computeIfAbsent(hash, unused -> new ArrayList<>(1)).add(new Copies(receipt, count));
    }
  }

  boolean isEmpty() {
    return byHash.isEmpty();
  }

  /**
   * Returns the test for a receipt whose source has sent other changes at these positions. Where
   * some changes equal that source's all the same, that is chance and no replay.
   *
   * @param passed each stream's highest position before these changes. One below that has merely
   *     come late.
   * @param furthest how far other runs have come. More changes may follow at that very position.
   */
  Predicate<Found> contradicts(
      Map<Long, Version> passed, LongFunction<Optional<Version>> furthest) {
    Map<Long, Version> highest = new HashMap<>(passed);
    Map<Long, NavigableSet<Version>> unknown = new HashMap<>();
    Map<Long, Version> lastKnown = new HashMap<>();
    for (int change : changes) {
      Version position = ids.position(change);
      long stream = ids.stream(change);
      if (position == null || position.compareTo(highest.getOrDefault(stream, position)) < 0) {
        continue;
      }
      highest.put(stream, position);
      NavigableSet<Version> positions = unknown.computeIfAbsent(stream, unused -> new TreeSet<>());
      // Beside a known change, an unknown one is a second source's.
      if (byHash.containsKey(ids.hash(change))) {
        lastKnown.put(stream, position);
        positions.remove(position);
      } else if (!position.equals(lastKnown.get(stream))) {
        positions.add(position);
      }
    }
    return found -> {
      Span span = found.receipt().span();
      boolean closed =
          furthest.apply(span.stream()).filter(end -> end.compareTo(span.last()) > 0).isPresent();
      NavigableSet<Version> positions = unknown.get(span.stream());
      return found.receipt().gapless()
          && positions != null
          && !positions.subSet(span.first(), true, span.last(), closed).isEmpty();
    };
  }

  /**
   * Pairs the changes with the copies of some runs, after those that its own run has used up or
   * saved as letters. A letter is paired as it would have been in the run that saved it.
   */
  Pairs pair(Occurrences own, Predicate<UUID> runs) {
    Pairs pairs = new Pairs(new BitSet(), new LinkedHashMap<>());
    Map<Long, Integer> seen = new HashMap<>();
    for (int change : changes) {
      List<Copies> listed = byHash.get(ids.hash(change));
      if (listed == null) {
        continue;
      }
      Occurrence letter = ids.occurrence(change);
      int copy =
          letter != null
              ? letter.number()
              : own.count(ids.hash(change)) + seen.merge(ids.hash(change), 1, Integer::sum);
      List<Map.Entry<Found, Integer>> open = new ArrayList<>(0);
      for (Copies copies : listed) {
        Found source = byIdAndStream.getOrDefault(copies.receipt, Map.of()).get(ids.stream(change));
        if (source == null) {
          continue;
        }
        Receipt receipt = source.receipt();
        if (receipt.run().equals(own.run())) {
          copy += receipt.isOpen() ? 0 : copies.count;
        } else if (letter != null && receipt.run().equals(letter.run())) {
          // What that run stored were other changes. What it skipped has used up copies.
          copy += receipt.state() == Receipt.State.SKIPPED ? copies.count : 0;
        } else if (receipt.state() == Receipt.State.STORED && runs.test(receipt.run())) {
          copy -= copies.count;
        } else if (receipt.isOpen() && runs.test(receipt.run())) {
          open.add(Map.entry(source, copies.count));
        }
      }
      pairs.stored.set(change, copy <= 0);
      for (int i = 0; i < open.size() && copy > 0; i++) {
        copy -= open.get(i).getValue();
        if (copy <= 0) {
          pairs.open.computeIfAbsent(open.get(i).getKey(), unused -> new BitSet()).set(change);
        }
      }
    }
    return pairs;
  }
}
