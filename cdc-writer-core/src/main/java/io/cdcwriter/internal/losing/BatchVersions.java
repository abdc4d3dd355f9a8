package io.cdcwriter.internal.losing;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.buffer.Cells;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.buffer.FieldVector;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.memory.ArrayPool;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Schema;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.PrimitiveIterator;
import java.util.Set;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The keys and versions of a batch's changes. It marks none of them as bad. */
final class BatchVersions {
  private static final int CHUNK = 4096;
  private static final long SAMPLE_BYTES = 1 << 20;

  /**
   * The versions of some changes.
   *
   * @param lowestKey the hash of the key that has the lowest
   * @param ordered whether none lies below the one before it
   */
  record Span(Rank lowest, long lowestKey, Rank highest, boolean ordered) {
    Span followedBy(Span next) {
      return new Span(
          lowest.min(next.lowest),
          next.lowest.isBelow(lowest) ? next.lowestKey : lowestKey,
          highest.max(next.highest),
          ordered && next.ordered && !next.lowest.isBelow(highest));
    }
  }

  /**
   * The newest changes to some keys.
   *
   * @param values the columns of the block that are no part of the key, the version or the flag
   */
  record Sample(NativeBlock block, List<Column> values) {}

  private final ChangeRange range;
  private final Binding binding;
  private final Slot version;
  private final List<Slot> key;
  private final RowEncoder encoder;
  private final boolean keyHasBytes;

  private BatchVersions(Binding binding, Slot version, ChangeRange range, ArrayPool pool) {
    this.range = range;
    this.binding = binding;
    this.version = version;
    key = binding.keys().key();
    keyHasBytes =
        key.stream().anyMatch(slot -> value(slot.after(), range.from()) instanceof byte[]);
    ChangeRange copy = new ChangeRange(range.buffer(), range.from(), range.to(), Set.of());
    encoder = new RowEncoder(binding, copy, pool, Long.MAX_VALUE);
  }

  /** Returns nothing unless the table has versions that the source gives. */
  static Optional<BatchVersions> of(RowEncoder batch, ArrayPool pool) {
    Binding binding = batch.binding();
    Slot version = binding.version();
    boolean given =
        version != null && (version.after() != null || binding.buffer().versioned() > 0);
    return version != null && given && !binding.keys().key().isEmpty() && !binding.hasHiddenKey()
        ? Optional.of(new BatchVersions(binding, version, batch.range(), pool))
        : Optional.empty();
  }

  Schema schema() {
    return binding.schema();
  }

  List<Column> key() {
    return key.stream().map(Slot::column).toList();
  }

  /** Looks only at the first change and the last. */
  Optional<Span> ends() {
    return span(IntStream.of(range.from(), range.to() - 1));
  }

  Optional<Span> span() {
    return span(IntStream.range(range.from(), range.to()));
  }

  private Optional<Span> span(IntStream changes) {
    @Nullable Span[] span = {null};
    forEach(
        changes,
        (rank, change) -> {
          Span one = new Span(rank, hash(change), rank, true);
          span[0] = span[0] == null ? one : span[0].followedBy(one);
        });
    return Optional.ofNullable(span[0]);
  }

  /** Returns the versions of the changes that write or vacate the key with this hash. */
  Optional<Span> spanOf(long keyHash) {
    IntStream.Builder changes = IntStream.builder();
    for (int change = range.from(); change < range.to(); change++) {
      if (hash(change) == keyHash
          || (range.buffer().hasBefore(change) && hash(change, true) == keyHash)) {
        changes.add(change);
      }
    }
    return span(changes.build());
  }

  /** Picks keys from all over the batch. The caller releases the block. */
  Sample sample(int mostKeys) {
    ChangeBuffer buffer = range.buffer();
    long fitting = SAMPLE_BYTES * buffer.size() / Math.max(1, buffer.bytes());
    int count = (int) Math.max(1, Math.min(Math.min(mostKeys, fitting), range.size()));
    Set<Long> picked = new HashSet<>();
    for (long i = 0; i < count; i++) {
      picked.add(hash(range.from() + (int) (i * range.size() / count)));
    }
    Map<Long, Rank> highest = new HashMap<>();
    Map<Long, Integer> newest = new HashMap<>();
    forEach(
        IntStream.range(range.from(), range.to()).filter(change -> picked.contains(hash(change))),
        (rank, change) -> {
          if (!rank.isBelow(highest.merge(hash(change), rank, Rank::max))) {
            newest.put(hash(change), change);
          }
        });
    return encode(List.copyOf(newest.values()));
  }

  private Sample encode(List<Integer> changes) {
    List<Slot> slots = new ArrayList<>(key);
    Stream.of(version, binding.deleted())
        .filter(slot -> slot != null && !slots.contains(slot))
        .forEach(slots::add);
    List<Integer> live = changes.stream().filter(c -> !range.buffer().isDelete(c)).toList();
    List<Slot> values =
        binding.slots().stream()
            .filter(slot -> slot.column().isStored() && !slots.contains(slot))
            .filter(slot -> !live.isEmpty() && live.stream().allMatch(slot::inRow))
            .toList();
    slots.addAll(values);
    Rows rows = new Rows(changes.size());
    changes.forEach(change -> rows.add(change, null));
    encoder.encode(rows, slots).release();
    Rows sound = rows.where(row -> encoder.range().includes(rows.change(row)));
    return new Sample(encoder.encode(sound, slots), values.stream().map(Slot::column).toList());
  }

  /** Visits those changes that give their key and a version that fits. */
  private void forEach(IntStream changes, ObjIntConsumer<Rank> action) {
    PrimitiveIterator.OfInt next = changes.filter(this::isPlaced).iterator();
    while (next.hasNext()) {
      Rows rows = new Rows(0);
      while (next.hasNext() && rows.size() < CHUNK) {
        rows.add(next.nextInt(), null);
      }
      List<@Nullable Object> versions = encoder.canonical(version, rows);
      for (int row = 0; row < rows.size(); row++) {
        if (encoder.range().includes(rows.change(row))) {
          action.accept(Rank.of(versions.get(row)), rows.change(row));
        }
      }
    }
  }

  private boolean isPlaced(int change) {
    return range.includes(change)
        && (range.buffer().hasVersion(change) || version.inRow(change))
        && key.stream().allMatch(slot -> slot.inRow(change));
  }

  private long hash(int change) {
    return hash(change, false);
  }

  /** Keys that are spelled alike have one hash, in any batch. */
  private long hash(int change, boolean ofOldRow) {
    long hash = 0;
    for (int i = 0; i < key.size(); i++) {
      Cells cells = ofOldRow ? key.get(i).before() : key.get(i).after();
      hash = (hash + hash(cells, change)) * 0x9E3779B97F4A7C15L;
      hash ^= hash >>> 32;
    }
    return hash;
  }

  private long hash(@Nullable Cells cells, int change) {
    if (!keyHasBytes && cells instanceof FieldVector field) {
      return field.has(change) ? field.hash(change) : 0;
    }
    Object value = value(cells, change);
    return value instanceof byte[] bytes ? Arrays.hashCode(bytes) : Objects.hashCode(value);
  }

  private static @Nullable Object value(@Nullable Cells cells, int change) {
    try {
      return cells != null && cells.has(change) ? cells.get(change) : null;
    } catch (BadValueException e) {
      return null;
    }
  }
}
