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
  private final Resolver.Answers answers;
  private final Partitions partitions;
  private final Staleness staleness;
  private final PatchOrder order;
  private final Map<List<@Nullable Object>, History> histories = new HashMap<>();
  private final Rows rows = new Rows(0);
  private final Map<Integer, String> refused = new HashMap<>();
  private final List<Edit> rowless = new ArrayList<>();
  private final List<DerivedRow> afterRow = new ArrayList<>();
  private int superseded;

  ChangeMerger(
      RowEncoder encoder,
      StoredRows stored,
      Tombstones tombstones,
      Map<Integer, Integer> rejectedTombstones,
      Resolver.Answers answers,
      Staleness staleness,
      PatchOrder order) {
    this.answers = answers;
    this.staleness = staleness;
    this.order = order;
    partitions = answers.partitions();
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
    stored.rows().forEach(row -> addStored(slots, row, stored.inexact(row)));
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

  private void addStored(List<Slot> slots, Row row, List<String> inexact) {
    DerivedRow values = new DerivedRow(binding.slots().size(), DerivedRow.Kind.ROW, new Object());
    for (int i = 0; i < slots.size(); i++) {
      values.set(slots.get(i), row.values().get(i));
    }
    inexact.stream().map(this::storedSlot).forEach(slot -> inheritance.cannotCopy(slot, values));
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
    expired.forEach(patch -> refused.remove(patch.change()));
    return new Resolver.Resolution(rows, refused, superseded + expired.size(), order);
  }

  /**
   * Applies the next change.
   *
   * @param replacement a later whole row of the same key and version
   */
  void apply(Edit edit, @Nullable Edit replacement) {
    if (replacement != null && wouldTieAcrossPartitions(edit, replacement)) {
      skip();
      return;
    }
    switch (edit.operation()) {
      case UPSERT, UPDATE -> upsert(edit);
      case PATCH -> patch(edit);
      case DELETE -> delete(edit);
      case VACATE -> vacate(edit);
      case TRUNCATE -> throw new IllegalStateException("A truncate is a batch of its own");
    }
  }

  private boolean wouldTieAcrossPartitions(Edit edit, Edit replacement) {
    Known place = edit.isWholeRow() ? own(edit) : history(edit.to()).current();
    return place == null || partitions.differ(edit.change(), place, own(replacement));
  }

  private Known own(Edit wholeRow) {
    return new Known(wholeRow.to(), wholeRow.version(), wholeRow.live(), () -> newRow(wholeRow));
  }

  /** Counts a change that is left out for a newer one. */
  private void skip() {
    superseded++;
  }

  /** Returns whether there is a reason. */
  private boolean refuse(Edit edit, Optional<String> reason) {
    if (reason.isPresent()) {
      refused.put(edit.change(), reason.get());
      if (ReadBack.carriesValues(binding.buffer())) {
        staleness.setAside(edit.change());
      }
    }
    return reason.isPresent();
  }

  private void delete(Edit edit) {
    if (!remove(edit, null)) {
      skip();
    }
  }

  /** Its tombstone would hide from the patch that follows how old the values are. */
  private void vacate(Edit edit) {
    Known row = history(edit.from()).current();
    if (row == null
        || !row.live()
        || !refuse(
            edit,
            staleness.obstacle(row.version(), edit).or(() -> inheritance.inexact(edit, row)))) {
      delete(edit);
    }
  }

  private void upsert(Edit edit) {
    History history = history(edit.to());
    Known row = own(edit);
    if (history.current() == null
        && !edit.changesKey()
        && !edit.needsReadBack(keys)
        && edit.from().differs(edit.to(), keys.position())) {
      history.addStored(new Known(edit.from(), null, true, () -> oldRow(edit)));
    }
    if (refuse(edit, partitions.obstacle(edit.change(), history, row))) {
      return;
    }
    if (edit.changesKey()) {
      remove(edit, edit.to());
    }
    if (history.isAt(edit.version())) {
      order.replaced(edit);
    }
    if (!history.isAfter(edit.version())) {
      put(edit, row, null);
    } else if (keys.isWide()
        || partitions.differ(edit.change(), Objects.requireNonNull(history.current()), row)) {
      skip();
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
    boolean hasValues = base != null && (base.live() || vacated) && base.values() != null;
    if (target.isAfter(edit.version()) && !edit.changesKey()) {
      patchLate(edit, Objects.requireNonNull(target.current()));
    } else if (target.isAfter(edit.version()) || (!hasValues && target.isAt(edit.version()))) {
      skip();
      if (edit.changesKey() && !source.live().isEmpty()) {
        remove(edit, null);
      }
    } else if (base == null || !hasValues) {
      refuse(edit, Optional.of("the table has no row for this patch to build on"));
      if (source.current() == null && target.current() == null) {
        rowless.add(edit);
      }
    } else {
      patch(edit, base);
    }
  }

  private void patch(Edit edit, Known base) {
    if (refuse(
        edit, inheritance.gap(edit, base).or(() -> staleness.obstacle(base.version(), edit)))) {
      return;
    }
    Position to = edit.to().over(base.position());
    DerivedRow values = patched(edit, base, to);
    Known row = new Known(to, edit.version(), edit.live(), () -> values);
    if (refuse(edit, partitions.obstacle(edit.change(), history(to), row))) {
      return;
    }
    if (edit.changesKey()) {
      remove(edit, to);
    } else if (!staleness.lacksAny(base.version(), edit)) {
      order.patched(edit, base.version());
    }
    put(edit, row, values);
  }

  /** Merges a patch that is older than its key's row into that row, unless it is a replay. */
  private void patchLate(Edit patch, Known newer) {
    Optional<Set<String>> setSince =
        newer.live() ? order.setSince(patch, newer.version()) : Optional.empty();
    List<Slot> own =
        patchable.stream()
            .filter(slot -> patch.sets(slot, keys))
            .filter(slot -> setSince.isPresent() && !setSince.get().contains(slot.name()))
            .toList();
    if (own.isEmpty()) {
      skip();
      return;
    }
    boolean reachesOthers =
        patch.to().differs(newer.position(), own)
            || !patch.live()
            || patchable.stream()
                .anyMatch(slot -> slot.inRow(patch.change()) && !slot.column().isStored());
    Optional<String> tooLate =
        Optional.of(
                "the patch comes after a later one of its key, and does more than set stored values."
                    + " Have the source send the whole row")
            .filter(reason -> reachesOthers);
    if (!refuse(patch, tooLate.or(() -> inheritance.gap(patch, newer)))) {
      Edit edit = patch.withVersion(newer.version());
      DerivedRow values = patched(edit, newer, newer.position());
      values.copy(
          Objects.requireNonNull(newer.values()).get(),
          patchable.stream().filter(slot -> setSince.orElseThrow().contains(slot.name())).toList());
      put(edit, new Known(newer.position(), edit.version(), true, () -> values), values);
    }
  }

  private DerivedRow patched(Edit edit, Known base, Position to) {
    List<Slot> kept = inheritance.kept(edit, base.position(), to);
    DerivedRow old = Objects.requireNonNull(base.values()).get();
    DerivedRow row = new DerivedRow(binding.slots().size(), DerivedRow.Kind.ROW, old.lineage());
    row.copy(answers.defaults().complete(old, edit, kept), kept);
    row.copy(newRow(edit), binding.slots());
    return row;
  }

  /**
   * Writes a key's new row, and deletes its rows in other positions.
   *
   * @param derived null if it is the change's own row
   */
  private void put(Edit edit, Known row, @Nullable DerivedRow derived) {
    Position to = row.position();
    History history = history(to);
    for (Known old : history.live()) {
      if (old.position().differs(to, keys.sorting())
          || (partitions.canBeLeft() && partitions.differ(edit.change(), old, row))) {
        bury(edit, old, to, keys.tombstoneNeeds(), DerivedRow.Kind.TOMBSTONE);
      }
    }
    rows.add(edit.change(), derived);
    afterRow.forEach(tombstone -> rows.add(edit.change(), tombstone));
    afterRow.clear();
    history.replaceWith(row);
    staleness.written(to, edit.version());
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
      if (!answers.times().fill(edit.change(), tombstone)) {
        // Refused at once, since the tombstone is among the rows by now.
        encoder
            .range()
            .refuse(
                edit.change(),
                "the table has no such row, and its TTL would remove the tombstone at once. Give the"
                    + " columns that the TTL reads");
      }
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
    DerivedRow row = encoder.fields(edit.change(), binding.slots(), Slot::after);
    Slot version = binding.version();
    if (version != null && edit.version() != null) {
      row.set(version, edit.version());
    }
    return row;
  }

  private DerivedRow oldRow(Edit edit) {
    return encoder.fields(edit.change(), patchable, Slot::before);
  }
}
