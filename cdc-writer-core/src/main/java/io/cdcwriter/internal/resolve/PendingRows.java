package io.cdcwriter.internal.resolve;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.resolve.History.Known;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The stored rows of a range's keys, and the rows and tombstones to insert over them. No I/O. */
final class PendingRows {
  private final RowEncoder encoder;
  private final Binding binding;
  private final Keys keys;
  private final Tombstones tombstones;
  private final Map<Integer, Integer> rejectedTombstones;
  private final Partitions partitions;
  private final TombstoneTimes times;
  private final List<Slot> patchable;
  private final boolean read;
  private final Histories histories;
  private final Rows rows;
  private final List<DerivedRow> afterRow = new ArrayList<>();
  private int replaced;

  PendingRows(
      RowEncoder encoder,
      int changes,
      StoredRows stored,
      Tombstones tombstones,
      Map<Integer, Integer> rejectedTombstones,
      Resolver.Answers answers) {
    this.encoder = encoder;
    this.tombstones = tombstones;
    this.rejectedTombstones = rejectedTombstones;
    partitions = answers.partitions();
    times = answers.times();
    binding = encoder.binding();
    keys = binding.keys();
    histories = new Histories(encoder, stored, changes);
    rows = new Rows(changes);
    read = !stored.columns().isEmpty();
    patchable =
        binding.slots().stream()
            .filter(slot -> slot != binding.version() && slot != binding.deleted())
            .toList();
  }

  History history(Position position) {
    return histories.of(position);
  }

  /** Whether the stored rows of the change's keys are known. */
  boolean wasRead(Edit edit) {
    return read && edit.needsReadBack(keys);
  }

  List<Slot> patchable() {
    return patchable;
  }

  Rows rows() {
    return rows;
  }

  /** Returns how many rows are for a key that has an earlier one. */
  int replaced() {
    return replaced;
  }

  /** Whether this stored value would change if it were written again. */
  boolean isInexact(Slot slot, @Nullable Object value) {
    return histories.isInexact(slot, value);
  }

  /** Writes a change's own row, although its key has a newer one. */
  void addLoser(Edit edit) {
    rows.add(edit.change(), null);
  }

  /**
   * Writes a key's new row, and deletes its rows in other positions.
   *
   * @param derived null if it is the change's own row
   */
  void put(Edit edit, Known row, @Nullable DerivedRow derived) {
    Position to = row.position();
    History history = history(to);
    for (Known old : history.live()) {
      if (old.position().differs(to, keys.sorting())
          || (partitions.canBeLeft() && partitions.differ(edit.change(), old, row))) {
        addTombstone(edit, old, to, keys.tombstoneNeeds(), DerivedRow.Kind.TOMBSTONE);
      }
    }
    rows.add(edit.change(), derived);
    afterRow.forEach(tombstone -> rows.add(edit.change(), tombstone));
    if (derived != null && tiesInCopy(edit, to)) {
      DerivedRow again = new DerivedRow(binding.slots().size(), derived.kind(), derived.lineage());
      again.copy(derived, binding.slots());
      again.followRow();
      rows.add(edit.change(), again);
    }
    afterRow.clear();
    replaced += history.isPending() ? 1 : 0;
    history.replaceWith(row);
  }

  /**
   * Whether a patch's tombstone has no lower version to take, so that in a copy it beats the row
   * before it.
   */
  private boolean tiesInCopy(Edit edit, Position to) {
    return edit.operation() == Operation.PATCH
        && tombstones.hasCopy()
        && history(to).isAt(edit.version())
        && history(to).live().stream()
            .filter(old -> Objects.equals(old.version(), edit.version()))
            .anyMatch(old -> old.position().differs(to, keys.sorting()));
  }

  /** Returns why a patch cannot put its row there. A copy may need it twice, which others count. */
  Optional<String> obstacle(Edit patch, Position to) {
    return tiesInCopy(patch, to) && binding.schema().duplicatesMatter()
        ? Optional.of(
            "the patch moves a row of its own version, which the views cannot all follow. Give it a higher version, or send the whole row")
        : Optional.empty();
  }

  /**
   * Deletes the change's old key, and returns false if something newer is there.
   *
   * @param to where the row goes, if this is a key change
   */
  boolean remove(Edit edit, @Nullable Position to) {
    History history = history(edit.from());
    if (history.isAfter(edit.version())) {
      return false;
    }
    if (history.live().isEmpty()) {
      if (!history.isAt(edit.version())) {
        removeUnknown(edit, to);
      }
      return true;
    }
    boolean keepsValues = edit.operation() != Operation.DELETE;
    Known newest = Objects.requireNonNull(history.current());
    List<Known> live = new ArrayList<>(history.live());
    // The newest goes last, so that a read-back finds its values among tombstones of one version.
    if (live.remove(newest)) {
      live.add(newest);
    }
    live.forEach(
        old ->
            addTombstone(
                edit,
                old,
                to,
                keepsValues ? patchable : keys.tombstoneNeeds(),
                DerivedRow.Kind.TOMBSTONE));
    Known last = live.get(live.size() - 1);
    history.replaceWith(
        new Known(last.position(), edit.version(), false, keepsValues ? last.values() : null));
    return true;
  }

  /** Writes the tombstone that the change itself describes, as its row may yet arrive late. */
  private void removeUnknown(Edit edit, @Nullable Position to) {
    int rejections = rejectedTombstones.getOrDefault(edit.change(), 0);
    if (rejections < 2) {
      Supplier<DerivedRow> values =
          () -> binding.buffer().hasBefore(edit.change()) ? oldRow(edit) : newRow(edit);
      DerivedRow.Kind kind =
          wasRead(edit) ? DerivedRow.Kind.OPTIONAL_TOMBSTONE : DerivedRow.Kind.TOMBSTONE;
      DerivedRow tombstone =
          addTombstone(
              edit,
              new Known(edit.from(), null, true, values),
              to,
              rejections == 0 ? patchable : List.of(),
              kind);
      if (!times.fill(edit.change(), tombstone)) {
        // Refused at once, since the tombstone is among the rows by now.
        encoder
            .range()
            .refuse(
                edit.change(),
                "the table has no such row, and a TTL would remove the tombstone at once. Give the"
                    + " columns that the TTL reads");
      }
      if (edit.operation() == Operation.VACATE) {
        // At its own version the patch that follows would take the blanks for the row's values.
        tombstones.lower(edit, tombstone, null);
      }
    }
    history(edit.from()).replaceWith(new Known(edit.from(), edit.version(), false, null));
  }

  private DerivedRow addTombstone(
      Edit edit, Known old, @Nullable Position to, Collection<Slot> kept, DerivedRow.Kind kind) {
    DerivedRow values = Objects.requireNonNull(old.values()).get();
    boolean atOldVersion = tombstones.needsOldVersion(edit, old);
    if (atOldVersion && (to == null || !old.position().key().equals(to.key()))) {
      // No new row of this key tells a late change that it is late.
      rows.add(edit.change(), tombstones.of(edit, old.position(), values, kept, kind));
    }
    Edit dated = atOldVersion ? edit.withVersion(old.version()) : edit;
    DerivedRow tombstone = tombstones.of(dated, old.position(), values, kept, kind);
    if (to != null && !atOldVersion) {
      tombstones.keepBelow(edit, tombstone, old, to);
    }
    if (to != null
        && edit.operation() == Operation.PATCH
        && tombstones.spares(edit, tombstone, old.position(), to)) {
      // Stored without the new row, it would take the values that a replay needs with it.
      tombstone.followRow();
      afterRow.add(tombstone);
    } else {
      rows.add(edit.change(), tombstone);
    }
    return tombstone;
  }

  DerivedRow newRow(Edit edit) {
    DerivedRow row = encoder.fields(edit.change(), binding.slots(), Slot::after);
    Slot version = binding.version();
    if (version != null && edit.version() != null) {
      row.set(version, edit.version());
    }
    return row;
  }

  DerivedRow oldRow(Edit edit) {
    return encoder.fields(edit.change(), patchable, Slot::before);
  }
}
