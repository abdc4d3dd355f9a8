package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.buffer.FieldVector;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Picks the changes that have to be resolved: those that are more than their own row, and all
 * others of their keys. The rest are written as in a batch without read-back.
 */
final class Selection {
  /** Keys are told apart by a hash. A change that is picked by chance only takes longer. */
  private static final int BITS_PER_CHANGE = 64;

  private static final int MAX_BITS = 1 << 26;

  private Selection() {}

  /** Whether the change is just its own row, whatever the table holds. */
  static boolean standsAlone(Binding binding, int change) {
    List<Slot> position = binding.keys().position();
    return switch (binding.buffer().operation(change)) {
      case UPSERT, TRUNCATE -> true;
      case UPDATE -> isUnmoved(position, change);
      case DELETE ->
          !binding.keys().tombstonesNeedValues()
              && position.stream().allMatch(slot -> slot.inRow(change));
      case PATCH, VACATE -> false;
    };
  }

  private static boolean isUnmoved(List<Slot> position, int change) {
    for (Slot slot : position) {
      if (slot.inOldRow(change)
          && slot.inRow(change)
          && !(slot.before() instanceof FieldVector before
              && slot.after() instanceof FieldVector after
              && before.same(change, after, change))) {
        return false;
      }
    }
    return true;
  }

  /** Returns the changes' own rows. One whose key cannot be stored may be marked bad. */
  static Rows of(RowEncoder encoder) {
    Binding binding = encoder.binding();
    Rows all = Rows.of(encoder.range());
    if (binding.keys().mayMove() || binding.hasHiddenKey()) {
      return all;
    }
    Rows dependent = all.where(row -> !standsAlone(binding, all.change(row)));
    if (dependent.size() == all.size()) {
      return all;
    }
    Rows withOld = dependent.where(row -> binding.buffer().hasBefore(dependent.change(row)));
    int bits = (int) Math.min(MAX_BITS, (long) BITS_PER_CHANGE * all.size());
    BitSet keys = new BitSet(bits);
    for (Rows rows :
        List.of(dependent, encoder.fields(withOld, binding.keys().key(), Slot::before))) {
      for (int hash : hashes(encoder, rows)) {
        keys.set(Math.floorMod(hash, bits));
      }
    }
    int[] hashes = hashes(encoder, all);
    return all.where(row -> keys.get(Math.floorMod(hashes[row], bits)));
  }

  private static int[] hashes(RowEncoder encoder, Rows rows) {
    int[] hashes = new int[rows.size()];
    for (Slot slot : encoder.binding().keys().key()) {
      List<@Nullable Object> values = encoder.canonical(slot, rows);
      for (int row = 0; row < hashes.length; row++) {
        hashes[row] = Key.mix(hashes[row], values.get(row));
      }
    }
    return hashes;
  }
}
