package io.cdcwriter.internal.resolve;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.encode.Grouping;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.schema.Engine;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A change, with the values that identify and order it as they would be stored.
 *
 * @param from the old image's position; the same as {@code to} if there is no old image
 * @param version null if the table has no version column, or the server fills it
 * @param live false if the row itself sets the delete column
 */
record Edit(
    int change,
    Operation operation,
    Position from,
    Position to,
    @Nullable Object version,
    boolean live) {

  /** Reads these changes. One whose position cannot be stored is marked bad. */
  static List<Edit> of(RowEncoder encoder, Rows rows, Grouping.Literals literals) {
    Binding binding = encoder.binding();
    ChangeBuffer buffer = binding.buffer();
    Rows withOld = rows.where(row -> buffer.hasBefore(rows.change(row)));
    List<Position> news = positions(encoder, rows);
    List<Position> olds =
        positions(encoder, encoder.fields(withOld, binding.keys().position(), Slot::before));
    List<@Nullable Object> versions = given(encoder, binding.version(), rows);
    List<@Nullable Object> flags = given(encoder, binding.deleted(), rows);
    placeByDefaults(binding, rows, news, literals);
    int versionInKey =
        binding.version() == null ? -1 : binding.keys().key().indexOf(binding.version());
    List<Edit> edits = new ArrayList<>();
    for (int row = 0, old = 0; row < rows.size(); row++) {
      int change = rows.change(row);
      Position from = buffer.hasBefore(change) ? olds.get(old++) : news.get(row);
      if (versionInKey >= 0 && !from.knows(binding.keys().key())) {
        // The table is a history, in which each change is about its own version.
        from.set(versionInKey, versions.get(row));
      }
      boolean live = !Engine.isDeleted(flags.get(row));
      edits.add(
          new Edit(change, buffer.operation(change), from, news.get(row), versions.get(row), live));
    }
    return edits;
  }

  /** A whole row that leaves out a sorting column will lie where its default says. */
  private static void placeByDefaults(
      Binding binding, Rows rows, List<Position> positions, Grouping.Literals literals) {
    for (Slot slot : binding.keys().sorting().stream().filter(Slot::hasConstantDefault).toList()) {
      List<@Nullable Object> value = null;
      for (int row = 0; row < rows.size(); row++) {
        int change = rows.change(row);
        if (!slot.inRow(change) && isWholeRow(binding.buffer().operation(change))) {
          value = value != null ? value : literals.of(List.of(slot.column()));
          positions.get(row).set(binding.keys().position().indexOf(slot), value.get(0));
        }
      }
    }
  }

  private static List<Position> positions(RowEncoder encoder, Rows rows) {
    Keys keys = encoder.binding().keys();
    List<Position> positions = new ArrayList<>();
    for (int row = 0; row < rows.size(); row++) {
      positions.add(new Position(keys));
    }
    for (int i = 0; i < keys.position().size(); i++) {
      Slot slot = keys.position().get(i);
      List<@Nullable Object> values = encoder.canonical(slot, rows);
      for (int row = 0; row < rows.size(); row++) {
        if (encoder.gives(slot, rows, row)) {
          positions.get(row).set(i, values.get(row));
        }
      }
    }
    return positions;
  }

  /** Returns a column's values, with null for the rows that leave it out. */
  private static List<@Nullable Object> given(RowEncoder encoder, @Nullable Slot slot, Rows rows) {
    if (slot == null) {
      return Arrays.<@Nullable Object>asList(new Object[rows.size()]);
    }
    List<@Nullable Object> values = encoder.canonical(slot, rows);
    for (int row = 0; row < rows.size(); row++) {
      if (!encoder.gives(slot, rows, row)) {
        values.set(row, null);
      }
    }
    return values;
  }

  /** Returns, by change, the last whole row that follows it with its key and its version. */
  static Map<Integer, Edit> lastOfTies(List<Edit> edits) {
    Map<Integer, Edit> lastOfTies = new HashMap<>();
    Map<Key, Edit> following = new HashMap<>();
    for (int i = edits.size() - 1; i >= 0; i--) {
      Edit edit = edits.get(i);
      Edit last = following.get(edit.to.key());
      if (edit.changesKey() || edit.operation == Operation.VACATE || edit.version == null) {
        following.remove(edit.from.key());
        following.remove(edit.to.key());
      } else if (last != null && edit.version.equals(last.version)) {
        lastOfTies.put(edit.change, last);
      } else if (edit.isWholeRow()) {
        following.put(edit.to.key(), edit);
      } else {
        following.remove(edit.to.key());
      }
    }
    return lastOfTies;
  }

  boolean isWholeRow() {
    return isWholeRow(operation);
  }

  private static boolean isWholeRow(Operation operation) {
    return operation == Operation.UPSERT || operation == Operation.UPDATE;
  }

  /** Whether it gives the column a value, other than to name its row. */
  boolean sets(Slot slot, Keys keys) {
    return slot.inRow(change) && (!keys.key().contains(slot) || from.differs(to, List.of(slot)));
  }

  Edit withVersion(@Nullable Object other) {
    return new Edit(change, operation, from, to, other, live);
  }

  boolean changesKey() {
    return !from.key().equals(to.key());
  }

  /** Without one, a move's tombstone has to take the stored row's version. */
  private boolean hasVersionBefore() {
    return version instanceof Long || version instanceof BigInteger;
  }

  /** Whether the stored row is read for it. */
  boolean needsReadBack(Keys keys) {
    return keys.mayMove() || needsStoredValues(keys, from.isKnown());
  }

  /**
   * Whether it cannot be applied at all without the stored row.
   *
   * @param placed whether it says where its old row is
   */
  boolean needsStoredValues(Keys keys, boolean placed) {
    // The stored values were accepted once. Those that a delete repeats may be the refused ones.
    boolean tombstoneNeedsIt = keys.tombstonesNeedValues() || !placed;
    return switch (operation) {
      case PATCH, VACATE -> true;
      case DELETE -> tombstoneNeedsIt;
      case UPDATE -> (tombstoneNeedsIt || !hasVersionBefore()) && from.differs(to, keys.position());
      case UPSERT, TRUNCATE -> false;
    };
  }
}
