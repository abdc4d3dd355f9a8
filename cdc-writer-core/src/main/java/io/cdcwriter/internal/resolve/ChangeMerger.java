package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.resolve.History.Known;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides, change by change, what each does to the row that its key has by then. */
final class ChangeMerger {
  private final Binding binding;
  private final Keys keys;
  private final PendingRows table;
  private final List<Slot> patchable;
  private final Inheritance inheritance;
  private final Defaults defaults;
  private final Partitions partitions;
  private final Expiry expiry;
  private final Staleness staleness;
  private final PatchOrder order;
  private final Map<Integer, String> refused = new HashMap<>();
  private int superseded;

  ChangeMerger(
      Binding binding,
      PendingRows table,
      Resolver.Answers answers,
      Staleness staleness,
      PatchOrder order) {
    this.binding = binding;
    this.table = table;
    this.staleness = staleness;
    this.order = order;
    keys = binding.keys();
    patchable = table.patchable();
    inheritance = new Inheritance(binding, table);
    defaults = answers.defaults();
    partitions = answers.partitions();
    expiry = answers.expiry();
  }

  Resolver.Resolution result() {
    return new Resolver.Resolution(table.rows(), table.replaced(), refused, superseded, order);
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
    Known place = edit.isWholeRow() ? own(edit) : table.history(edit.to()).current();
    return place == null
        || partitions.differ(edit.change(), place, own(replacement))
        || (!edit.isWholeRow() && edit.to().differs(replacement.to(), keys.partition()));
  }

  private Known own(Edit wholeRow) {
    return new Known(
        wholeRow.to(), wholeRow.version(), wholeRow.live(), () -> table.newRow(wholeRow));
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
    if (!table.remove(edit, null)) {
      skip();
    }
  }

  /** Its tombstone would hide from the patch that follows how old the values are. */
  private void vacate(Edit edit) {
    History history = table.history(edit.from());
    Known row = history.current();
    if (row == null
        || history.isAfter(edit.version())
        || !row.live()
        || !refuse(
            edit,
            staleness.obstacle(row.version(), edit).or(() -> inheritance.inexact(edit, row)))) {
      delete(edit);
    }
  }

  private void upsert(Edit edit) {
    History history = table.history(edit.to());
    DerivedRow pinned =
        partitions.pins(history, edit) ? partitions.pin(history, table.newRow(edit)) : null;
    Known row =
        pinned == null
            ? own(edit)
            : new Known(edit.to(), edit.version(), edit.live(), () -> pinned);
    if (history.current() == null
        && !edit.changesKey()
        && !table.wasRead(edit)
        && edit.from().differs(edit.to(), keys.position())) {
      history.addStored(new Known(edit.from(), null, true, () -> table.oldRow(edit)));
    }
    if (refuse(edit, partitions.obstacle(edit.change(), history, row))) {
      return;
    }
    if (edit.changesKey()) {
      table.remove(edit, edit.to());
    }
    if (history.isAt(edit.version())) {
      order.replaced(edit);
    }
    if (!history.isAfter(edit.version())) {
      put(edit, row, pinned);
      return;
    }
    order.lost(edit);
    if (keys.isWide()
        || partitions.differ(edit.change(), Objects.requireNonNull(history.current()), row)) {
      skip();
    } else {
      // The engine drops it, but views see it just as they would in a batch without read-back.
      table.addLoser(edit);
    }
  }

  private void patch(Edit edit) {
    History target = table.history(edit.to());
    History source = table.history(edit.from());
    Known base = source.isAfter(edit.version()) ? null : source.current();
    boolean vacated = edit.changesKey() && source.isAt(edit.version());
    boolean hasValues = base != null && (base.live() || vacated) && base.values() != null;
    if (target.isAfter(edit.version()) && !edit.changesKey()) {
      patchLate(edit, Objects.requireNonNull(target.current()));
    } else if (target.isAfter(edit.version()) || (!hasValues && target.isAt(edit.version()))) {
      skip();
      if (edit.changesKey() && !source.live().isEmpty()) {
        table.remove(edit, null);
      }
    } else if (source.current() == null
        && target.current() == null
        && !staleness.hasAnyBefore(edit)
        && expiry.accountsFor(edit)) {
      skip();
    } else if (base == null || !hasValues) {
      refuse(edit, Optional.of("the table has no row for this patch to build on"));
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
    if (partitions.pins(table.history(to), edit)) {
      partitions.pin(table.history(to), values);
    }
    Known row = new Known(to, edit.version(), edit.live(), () -> values);
    if (refuse(
        edit,
        partitions
            .obstacle(edit.change(), table.history(to), row)
            .or(() -> table.obstacle(edit, to)))) {
      return;
    }
    if (edit.changesKey()) {
      table.remove(edit, to);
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
    row.copy(defaults.complete(old, edit, kept), kept);
    row.copy(table.newRow(edit), binding.slots());
    return row;
  }

  private void put(Edit edit, Known row, @Nullable DerivedRow derived) {
    table.put(edit, row, derived);
    staleness.written(row.position(), edit.version());
  }
}
