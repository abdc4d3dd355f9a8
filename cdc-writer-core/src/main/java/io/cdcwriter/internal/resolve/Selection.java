package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.buffer.Cells;
import io.cdcwriter.internal.buffer.FieldVector;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.transport.Row;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Picks the keys whose changes have to be resolved. The others are written as in a batch without
 * read-back. Keys are told apart by a hash, since one that is picked by chance only takes longer.
 */
final class Selection {
  private final RowEncoder encoder;
  private final Binding binding;
  private final Keys keys;
  private final Rows all;
  private final int[] hashes;
  private final BitSet pickedKeys = new BitSet();
  private final BitSet pickedRows = new BitSet();

  /** Keeps 16 to 32 times as many values of a hash as there are changes. */
  private final int mask;

  /** A change whose key cannot be stored may be marked bad. */
  Selection(RowEncoder encoder) {
    this.encoder = encoder;
    binding = encoder.binding();
    keys = binding.keys();
    all = Rows.of(encoder.range());
    mask = -1 >>> Math.max(6, Integer.numberOfLeadingZeros(all.size()) - 4);
    boolean picksAll = binding.hasHiddenKey() || (keys.mayMove() && !Lookup.findsMoves(binding));
    Rows dependent = picksAll ? all : all.where(row -> !isOwnRow(all.change(row)));
    if (dependent.size() == all.size()) {
      hashes = new int[0];
      pickedRows.set(0, all.size());
      return;
    }
    Rows withOld = dependent.where(row -> binding.buffer().hasBefore(dependent.change(row)));
    for (Rows rows : List.of(dependent, encoder.fields(withOld, keys.key(), Slot::before))) {
      for (int hash : hashes(rows)) {
        pickedKeys.set(hash & mask);
      }
    }
    hashes = hashes(all);
    if (keys.mayMove()) {
      pickMovesWithinRange();
    }
    pickRows();
  }

  /** Whether the change is just its own row, unless the table holds its key elsewhere. */
  static boolean standsAlone(Binding binding, int change) {
    List<Slot> position = binding.keys().position();
    return switch (binding.buffer().operation(change)) {
      case UPSERT, TRUNCATE -> true;
      case UPDATE -> isUnmoved(position, change);
      case DELETE ->
          !binding.keys().mayMove()
              && !binding.keys().tombstonesNeedValues()
              && position.stream().allMatch(slot -> slot.inRow(change));
      case PATCH, VACATE -> false;
    };
  }

  private static boolean isUnmoved(List<Slot> position, int change) {
    for (Slot slot : position) {
      if (slot.inOldRow(change)
          && slot.inRow(change)
          && !same(slot.before(), change, slot.after(), change)) {
        return false;
      }
    }
    return true;
  }

  private static boolean same(
      @Nullable Cells cells, int change, @Nullable Cells others, int other) {
    return cells instanceof FieldVector first
        && others instanceof FieldVector second
        && first.same(change, second, other);
  }

  /** Where rows may move, it has to say what a stored row is compared with. */
  private boolean isOwnRow(int change) {
    if (keys.mayMove()) {
      for (Slot slot : keys.position()) {
        if (!slot.inRow(change)) {
          return false;
        }
      }
    }
    return standsAlone(binding, change);
  }

  private int[] hashes(Rows rows) {
    int[] sums = new int[rows.size()];
    for (Slot slot : keys.key()) {
      List<@Nullable Object> values = encoder.canonical(slot, rows);
      for (int row = 0; row < sums.length; row++) {
        sums[row] = Key.mix(sums[row], values.get(row));
      }
    }
    return sums;
  }

  private void pickMovesWithinRange() {
    BitSet seen = new BitSet();
    Map<Integer, Integer> lastChange = new HashMap<>();
    BitSet repeated = new BitSet();
    for (int hash : hashes) {
      (seen.get(hash & mask) ? repeated : seen).set(hash & mask);
    }
    for (int row = 0; row < hashes.length; row++) {
      int bit = hashes[row] & mask;
      int change = all.change(row);
      Integer last =
          repeated.get(bit) && !pickedKeys.get(bit) ? lastChange.put(hashes[row], change) : null;
      if (last != null
          && !keys.position().stream()
              .allMatch(slot -> same(slot.after(), last, slot.after(), change))) {
        pickedKeys.set(bit);
      }
    }
  }

  /** Picks the keys of these rows too, where rows may move, and returns whether any may be new. */
  boolean pick(StoredRows stored) {
    if (!keys.mayMove() || stored.rows().isEmpty() || pickedRows.cardinality() == all.size()) {
      return false;
    }
    int[] columns =
        keys.key().stream().mapToInt(slot -> stored.columns().indexOf(slot.name())).toArray();
    if (Arrays.stream(columns).anyMatch(column -> column < 0)) {
      // They were read before the key was changed.
      pickedRows.set(0, all.size());
      return true;
    }
    for (Row row : stored.rows()) {
      int hash = 0;
      for (int column : columns) {
        hash = Key.mix(hash, row.values().get(column));
      }
      pickedKeys.set(hash & mask);
    }
    return pickRows();
  }

  private boolean pickRows() {
    int before = pickedRows.cardinality();
    for (int row = 0; row < hashes.length; row++) {
      if (pickedKeys.get(hashes[row] & mask)) {
        pickedRows.set(row);
      }
    }
    return pickedRows.cardinality() > before;
  }

  /** Returns the own rows of the included changes that are to be resolved. */
  Rows picked() {
    return all.where(row -> pickedRows.get(row) && isIncluded(row));
  }

  Rows others() {
    return all.where(
        row -> !pickedRows.get(row) && isIncluded(row), all.size() - pickedRows.cardinality());
  }

  private boolean isIncluded(int row) {
    return encoder.range().includes(all.change(row));
  }
}
