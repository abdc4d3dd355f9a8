package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.column.StoredJson;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Which of a row's values a patch keeps, and which the server has to compute again.
 *
 * <p>A MATERIALIZED column that depends on the row alone is always computed again. One that reads a
 * clock, a random number or a dictionary is kept, unless the patch gives an input or it is the
 * version. A DEFAULT column is kept, unless the patch gives its EPHEMERAL input, or changes an
 * input by which the row is sorted or partitioned.
 */
final class Inheritance {
  private final Binding binding;
  private final Definition table;
  private final PendingRows rows;
  private final List<Slot> patchable;
  private final List<Slot> json;

  /** EPHEMERAL columns that a MATERIALIZED one reads. They are not stored, so not read back. */
  private final List<Slot> unreadable;

  /** Computed columns, with the inputs that they must follow. */
  private final Map<Slot, List<Slot>> followers = new HashMap<>();

  /** DEFAULT columns that follow their inputs unless a change of the range sends them. */
  private final Map<Slot, List<Slot>> sentFollowers = new HashMap<>();

  Inheritance(Binding binding, PendingRows rows) {
    this.binding = binding;
    this.rows = rows;
    patchable = rows.patchable().stream().filter(slot -> !isEphemeral(slot)).toList();
    json = patchable.stream().filter(slot -> StoredJson.fits(slot.column().type())).toList();
    table = binding.schema().storage();
    unreadable = binding.slots().stream().filter(this::feedsMaterialized).toList();
    Keys keys = binding.keys();
    Set<String> placing = new HashSet<>(table.sortingColumns());
    placing.addAll(table.columnsIn(table.partitionKey()));
    for (Slot slot : patchable) {
      // A row's place is judged by such a column's inputs, so the two must not drift apart.
      boolean placed = table.withInputs(placing).contains(slot.name());
      boolean places = placed && !keys.position().contains(slot);
      Set<String> inputs = inputs(slot.column());
      List<Slot> followed =
          binding.slots().stream()
              .filter(input -> inputs.contains(input.name()))
              .filter(
                  input ->
                      isEphemeral(input)
                          || binding.isOnlyCopied(slot)
                          || (places && keys.position().contains(input)))
              .toList();
      if (!followed.isEmpty()) {
        followers.put(slot, followed);
      }
      if (placed && !places && slot.after() != null && slot.column().isWritable()) {
        sentFollowers.put(
            slot, patchable.stream().filter(input -> inputs.contains(input.name())).toList());
      }
    }
  }

  private boolean feedsMaterialized(Slot slot) {
    return isEphemeral(slot)
        && table.columns().values().stream()
            .filter(column -> column.isStored() && isMaterialized(column))
            .anyMatch(column -> inputs(column).contains(slot.name()));
  }

  private boolean isMaterialized(Column column) {
    Slot slot = binding.slot(column.name());
    return slot == null || binding.isOnlyCopied(slot);
  }

  private Set<String> inputs(Column column) {
    Set<String> inputs = new HashSet<>(table.inputsOf(column.expression()));
    if (Expressions.hidesInputs(column.expression())) {
      binding.slots().stream()
          .filter(Inheritance::isEphemeral)
          .map(Slot::name)
          .forEach(inputs::add);
    }
    return inputs;
  }

  private static boolean isEphemeral(Slot slot) {
    return slot.column().kind() == Column.Kind.EPHEMERAL;
  }

  /** Returns why the change cannot copy the values that it leaves out, if it cannot. */
  Optional<String> inexact(Edit edit, History.Known base) {
    if (json.isEmpty()) {
      return Optional.empty();
    }
    DerivedRow values = Objects.requireNonNull(base.values()).get();
    return json.stream()
        .filter(slot -> !slot.inRow(edit.change()) && rows.isInexact(slot, values.get(slot)))
        .findFirst()
        .map(
            slot ->
                slot
                    + ": the stored JSON can be copied only as text here, which would change the"
                    + " types of its values. Send the column too");
  }

  /** Returns why the patch cannot make a whole row, if it cannot. */
  Optional<String> gap(Edit patch, History.Known base) {
    for (Slot slot : unreadable) {
      if (!slot.inRow(patch.change())) {
        return Optional.of(
            "the patch lacks the EPHEMERAL "
                + slot
                + ", which a MATERIALIZED column is computed from");
      }
    }
    return inexact(patch, base);
  }

  /** Returns the columns whose values a patch, which moves its row like this, takes over. */
  List<Slot> kept(Edit patch, Position from, Position to) {
    sentFollowers.forEach(
        (slot, inputs) -> {
          if (!slot.inRow(patch.change())
              && inputs.stream().anyMatch(input -> patch.sets(input, binding.keys()))) {
            // The outcome must not depend on its neighbours, so the patch goes without them.
            throw new RowEncoder.TooLarge();
          }
        });
    if (followers.isEmpty()) {
      return patchable;
    }
    return patchable.stream().filter(slot -> !isOutdated(slot, patch, from, to)).toList();
  }

  private boolean isOutdated(Slot slot, Edit patch, Position from, Position to) {
    List<Slot> inputs = followers.getOrDefault(slot, List.of());
    return from.differs(to, inputs)
        || inputs.stream()
            .filter(input -> isEphemeral(input) || binding.isOnlyCopied(slot))
            .anyMatch(input -> patch.sets(input, binding.keys()));
  }
}
