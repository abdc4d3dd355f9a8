package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.Rows;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Which stored rows to read: those that equal any of these rows in these columns. */
record Lookup(Rows rows, List<Slot> columns) {
  /** Finds every row of the changes' keys. */
  static Lookup byKey(Binding binding, List<Edit> edits) {
    Rows rows = new Rows(edits.size());
    for (Edit edit : edits) {
      rows.add(edit.change(), null);
      if (edit.changesKey()) {
        rows.add(edit.change(), image(binding, edit.from()));
      }
    }
    return new Lookup(rows, binding.keys().key());
  }

  /**
   * Looks only where the changes say that their rows are and go, if all of them say so and a search
   * by key would scan. What it finds counts only once it is {@linkplain #confirms confirmed}.
   */
  static Optional<Lookup> byPosition(Binding binding, List<Edit> edits) {
    if (!sparesScan(binding) || !edits.stream().allMatch(edit -> isPlaced(binding, edit))) {
      return Optional.empty();
    }
    Rows rows = new Rows(2 * edits.size());
    for (Edit edit : edits) {
      rows.add(edit.change(), image(binding, edit.from()));
      rows.add(edit.change(), image(binding, edit.to().over(edit.from())));
    }
    return Optional.of(new Lookup(rows, binding.keys().position()));
  }

  private static boolean sparesScan(Binding binding) {
    Keys keys = binding.keys();
    return !keys.sorting().stream().limit(keys.key().size()).allMatch(keys.key()::contains)
        && keys.sorting().stream()
            .map(Slot::name)
            .toList()
            .containsAll(binding.schema().storage().sortingColumns());
  }

  private static boolean isPlaced(Binding binding, Edit edit) {
    return edit.from().isKnown()
        && edit.version() != null
        && !edit.changesKey()
        && (binding.buffer().hasBefore(edit.change())
            || binding.buffer().isDelete(edit.change())
            || !binding.keys().mayMove());
  }

  /**
   * Whether each key's row is where its first change says, and is older than that change. A key has
   * one live row unless a move was cut short, and the replay of that move meets its own version or
   * misses its row.
   */
  static boolean confirms(Histories found, List<Edit> edits, Keys keys) {
    Set<Key> seen = new HashSet<>();
    for (Edit edit : edits) {
      History history = found.of(edit.from());
      History.Known row = history.current();
      if (row == null
          || history.isAfter(edit.version())
          || history.isAt(edit.version())
          || (seen.add(edit.from().key())
              && (!row.live() || row.position().differs(edit.from(), keys.position())))) {
        return false;
      }
    }
    return true;
  }

  private static DerivedRow image(Binding binding, Position position) {
    DerivedRow image = new DerivedRow(binding.slots().size(), DerivedRow.Kind.ROW, position);
    position.copyTo(image);
    return image;
  }
}
