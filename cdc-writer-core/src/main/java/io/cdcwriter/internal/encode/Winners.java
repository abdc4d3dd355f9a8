package io.cdcwriter.internal.encode;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.FieldVector;
import io.cdcwriter.internal.memory.ArrayPool;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/** Finds the rows that the engine would drop at once, because the batch has a newer one. */
public final class Winners {
  /** Keys that were chosen to collide would make the search quadratic. They are just all sent. */
  private static final int MAX_PROBES = 64;

  private Winners() {}

  /** Returns the superseded rows, or nothing if dropping rows could change a result. */
  public static Optional<BitSet> superseded(Binding binding, Rows rows, ArrayPool pool) {
    ChangeBuffer buffer = binding.buffer();
    if (binding.version() == null
        || rows.hasDerivedRows()
        || binding.hasHiddenKey()
        || buffer.versioned() < buffer.size()
        || !binding.schema().views().isEmpty()
        || !binding.schema().storage().checks().isEmpty()) {
      return Optional.empty();
    }
    List<FieldVector> position = new ArrayList<>();
    for (Slot slot : binding.keys().position()) {
      if (slot.after() instanceof FieldVector field
          && (field.isInEveryChange() || Arrays.stream(rows.changes()).allMatch(field::has))) {
        position.add(field);
      } else if (rows.size() > 0) {
        return Optional.empty();
      }
    }
    return Optional.of(search(buffer, position.toArray(FieldVector[]::new), rows, pool));
  }

  private static BitSet search(
      ChangeBuffer buffer, FieldVector[] position, Rows rows, ArrayPool pool) {
    int[] winners = pool.ints(2 * rows.size());
    Arrays.fill(winners, -1);
    int mask = winners.length - 1;
    BitSet superseded = new BitSet();
    for (int row = 0; row < rows.size(); row++) {
      int change = rows.change(row);
      int hash = hash(position, change);
      int at = hash & mask;
      // The bits of the hash above a row's number spare most looks at another key.
      int entry = (hash & ~mask) | row;
      for (int probes = 0; probes < MAX_PROBES; probes++, at = (at + 1) & mask) {
        if (winners[at] == -1) {
          winners[at] = entry;
          break;
        }
        int rival = winners[at] & mask;
        if (((winners[at] ^ hash) & ~mask) == 0 && same(position, change, rows.change(rival))) {
          boolean wins = buffer.compareVersions(change, rows.change(rival)) >= 0;
          superseded.set(wins ? rival : row);
          winners[at] = wins ? entry : winners[at];
          break;
        }
      }
    }
    pool.recycle(winners);
    return superseded;
  }

  private static int hash(FieldVector[] position, int change) {
    long hash = 0;
    for (FieldVector field : position) {
      hash = (hash + field.hash(change)) * 0x9E3779B97F4A7C15L;
      hash ^= hash >>> 32;
    }
    return (int) hash;
  }

  private static boolean same(FieldVector[] position, int first, int second) {
    for (FieldVector field : position) {
      if (!field.same(first, field, second)) {
        return false;
      }
    }
    return true;
  }
}
