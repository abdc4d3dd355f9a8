package io.cdcwriter.internal.resolve;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.resolve.History.Known;
import io.cdcwriter.internal.schema.Engine;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Row;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Applies changes in order to the stored rows, and collects the rows to insert. No I/O. */
final class ChangeMerger {
  private final RowEncoder encoder;
  private final Binding binding;
  private final Keys keys;
  private final Tombstones tombstones;
  private final Map<Integer, Integer> rejectedTombstones;
  private final List<Slot> patchable;
  private final Inheritance inheritance;
  private final Map<List<@Nullable Object>, History> histories = new HashMap<>();
  private final Rows rows = new Rows(0);
  private final Map<Integer, String> unfounded = new HashMap<>();
  private final List<Edit> rowless = new ArrayList<>();
  private final List<DerivedRow> afterRow = new ArrayList<>();
  private int superseded;

  ChangeMerger(
      RowEncoder encoder,
      StoredRows stored,
      Tombstones tombstones,
      Map<Integer, Integer> rejectedTombstones) {
    this.encoder = encoder;
    this.tombstones = tombstones;
    this.rejectedTombstones = rejectedTombstones;
    binding = encoder.binding();
    keys = binding.keys();
    patchable =
        binding.slots().stream()
            .filter(slot -> slot != binding.version() && slot != binding.deleted())
            .toList();
    inheritance = new Inheritance(binding, patchable);
    List<Slot> slots = stored.columns().stream().map(this::storedSlot).toList();
    stored.rows().forEach(row -> addStored(slots, row));
  }

  private Slot storedSlot(String column) {
    Slot slot = binding.slot(column);
    if (slot == null) {
      throw Stop.inDoubt(
          encoder.range().toString(),
          "column " + Sql.name(column) + " went away while patches kept its values",
          null);
    }
    return slot;
  }

  private void addStored(List<Slot> slots, Row row) {
    DerivedRow values = new DerivedRow(binding.slots().size(), DerivedRow.Kind.ROW, new Object());
    for (int i = 0; i < slots.size(); i++) {
      values.set(slots.get(i), row.values().get(i));
    }
    Position position = new Position(keys);
    for (int i = 0; i < keys.position().size(); i++) {
      position.set(i, values.get(keys.position().get(i)));
    }
    Slot version = binding.version();
    Slot deleted = binding.deleted();
    boolean live = deleted == null || !Engine.isDeleted(values.get(deleted));
    history(position)
        .addStored(
            new Known(position, version == null ? null : values.get(version), live, () -> values));
  }

  private History history(Position position) {
    return histories.computeIfAbsent(position.key(), key -> new History());
  }

  /** Takes what picks, of the patches whose key has no row or tombstone, those to skip. */
  Resolver.Resolution result(Function<List<Edit>, Set<Edit>> expiry) {
    Set<Edit> expired = rowless.isEmpty() ? Set.of() : expiry.apply(rowless);
    expired.forEach(patch -> unfounded.remove(patch.change()));
    return new Resolver.Resolution(rows, unfounded, superseded + expired.size());
  }

  void apply(Edit edit) {
    switch (edit.operation()) {
      case UPSERT, UPDATE -> upsert(edit);
      case PATCH -> patch(edit);
      case DELETE, VACATE -> superseded += remove(edit, null) ? 0 : 1;
      case TRUNCATE -> throw new IllegalStateException("A truncate is a batch of its own");
    }
  }

  private void upsert(Edit edit) {
    History history = history(edit.to());
    if (edit.changesKey()) {
      remove(edit, edit.to());
    } else if (history.current() == null
        && !edit.needsReadBack(keys)
        && edit.from().differs(edit.to(), keys.partition())) {
      history.addStored(new Known(edit.from(), null, true, () -> oldRow(edit)));
    }
    if (!history.isAfter(edit.version())) {
      put(edit, edit.to(), null);
    } else if (keys.isWide()) {
      superseded++;
    } else {
      // The engine drops it, but views see it just as they would in a batch without read-back.
      rows.add(edit.change(), null);
    }
  }

  private void patch(Edit edit) {
    History target = history(edit.to());
    History source = history(edit.from());
    Known base = source.isAfter(edit.version()) ? null : source.current();
    boolean vacated = edit.changesKey() && source.isAt(edit.version());
    Supplier<DerivedRow> values = base != null && (base.live() || vacated) ? base.values() : null;
    if (target.isAfter(edit.version()) || (values == null && target.isAt(edit.version()))) {
      superseded++;
      if (edit.changesKey() && !source.live().isEmpty()) {
        remove(edit, null);
      }
    } else if (base == null || values == null) {
      unfounded.put(edit.change(), "the table has no row for this patch to build on");
      if (source.current() == null && target.current() == null) {
        rowless.add(edit);
      }
    } else {
      patch(edit, base.position(), values.get());
    }
  }

  private void patch(Edit edit, Position from, DerivedRow base) {
    Optional<String> gap = inheritance.gap(edit.change());
    if (gap.isPresent()) {
      unfounded.put(edit.change(), gap.get());
      return;
    }
    Position to = edit.to().over(from);
    DerivedRow row = new DerivedRow(binding.slots().size(), DerivedRow.Kind.ROW, base.lineage());
    row.copy(base, inheritance.kept(edit.change(), from, to));
    row.copy(newRow(edit), binding.slots());
    Slot version = binding.version();
    if (version != null) {
      row.set(version, edit.version());
    }
    if (edit.changesKey()) {
      remove(edit, to);
    }
    put(edit, to, row);
  }

  /** Writes a key's new row, and deletes its rows in other positions. */
  private void put(Edit edit, Position to, @Nullable DerivedRow derived) {
    History history = history(to);
    for (Known old : history.live()) {
      boolean resorted = old.position().differs(to, keys.sorting());
      // Under FINAL the new row hides one in another partition anyway, so this only frees the disk.
      boolean repartitioned =
          edit.operation() != Operation.UPSERT
              && tombstones.arePossible()
              && old.position().differs(to, keys.partition());
      if (resorted || repartitioned) {
        bury(edit, old, to, keys.tombstoneNeeds(), DerivedRow.Kind.TOMBSTONE);
      }
    }
    rows.add(edit.change(), derived);
    afterRow.forEach(tombstone -> rows.add(edit.change(), tombstone));
    afterRow.clear();
    history.replaceWith(
        new Known(to, edit.version(), edit.live(), () -> derived != null ? derived : newRow(edit)));
  }

  /**
   * Deletes the change's old key, and returns false if something newer is there.
   *
   * @param to where the row goes, if this is a key change
   */
  private boolean remove(Edit edit, @Nullable Position to) {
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
            bury(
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
          edit.needsReadBack(keys) ? DerivedRow.Kind.OPTIONAL_TOMBSTONE : DerivedRow.Kind.TOMBSTONE;
      DerivedRow tombstone =
          bury(
              edit,
              new Known(edit.from(), null, true, values),
              to,
              rejections == 0 ? patchable : List.of(),
              kind);
      if (edit.operation() == Operation.VACATE) {
        // At its own version the patch that follows would take the blanks for the row's values.
        tombstones.lower(edit, tombstone, null);
      }
    }
    history(edit.from()).replaceWith(new Known(edit.from(), edit.version(), false, null));
  }

  private DerivedRow bury(
      Edit edit, Known old, @Nullable Position to, Collection<Slot> kept, DerivedRow.Kind kind) {
    DerivedRow tombstone =
        tombstones.of(edit, old.position(), Objects.requireNonNull(old.values()).get(), kept, kind);
    if (to != null) {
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

  private DerivedRow newRow(Edit edit) {
    return encoder.fields(edit.change(), binding.slots(), Slot::after);
  }

  private DerivedRow oldRow(Edit edit) {
    return encoder.fields(edit.change(), patchable, Slot::before);
  }
}
