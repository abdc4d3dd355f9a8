package io.cdcwriter.internal.encode;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.Version;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.ChangeVersions;
import io.cdcwriter.internal.bind.ColumnAction;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.buffer.FieldVector;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.sql.Sql;
import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Checks the shape of changes before their values are encoded. What is wrong with one row makes it
 * bad. What the table can never take stops the table.
 */
public final class ChangeValidator {
  /** Ends a message about a table that lacks what deletes need. */
  public static final String NEEDS_TOMBSTONES =
      "That needs a ReplacingMergeTree with a version and a delete column, neither MATERIALIZED;"
          + " SchemaGuard prints the SQL.";

  private final RowEncoder encoder;
  private final Binding binding;
  private final ChangeRange range;
  private final ChangeBuffer buffer;

  public ChangeValidator(RowEncoder encoder) {
    this.encoder = encoder;
    binding = encoder.binding();
    range = encoder.range();
    buffer = range.buffer();
  }

  public void run() {
    binding.plan().actions().forEach(this::refuseAmbiguous);
    requireKeys();
    checkOperations();
    checkVersions();
    checkDeleteFlags();
  }

  private void refuseAmbiguous(FieldVector field, ColumnAction action) {
    if (action instanceof ColumnAction.Refuse refusal) {
      range.refuseAll(field::has, refusal.reason());
    }
  }

  private void requireKeys() {
    List<Slot> key = binding.keys().key();
    for (Slot slot : key) {
      String lacks = " lacks the key column " + Sql.name(slot.name());
      if (!isInEveryChange(slot)) {
        String why =
            slot.column().isComputed()
                ? ". Its DEFAULT could merge two rows; send it, or name the source's key with the table option key"
                : "";
        range.refuseAll(
            change -> !slot.inRow(change) && !isBesideRow(slot, change), "the row" + lacks + why);
      }
      if (buffer.operations().contains(Operation.UPDATE)
          || buffer.operations().contains(Operation.PATCH)) {
        range.refuseAll(
            change ->
                buffer.hasBefore(change) && !slot.inOldRow(change) && !isBesideRow(slot, change),
            "the old image" + lacks);
      }
    }
    for (Slot slot : binding.keys().sorting()) {
      if (binding.schema().isKeyed() && !isInEveryChange(slot) && !slot.hasConstantDefault()) {
        String why =
            slot.column().isComputed()
                ? ". Its DEFAULT is not a constant, so the row could be stored beside its old one; send it"
                : "";
        range.refuseAll(
            change -> isWholeRow(change) && !slot.inRow(change) && !isBesideRow(slot, change),
            "the row lacks the sorting column " + Sql.name(slot.name()) + why);
      }
    }
    if (key.isEmpty() && binding.slots().stream().noneMatch(ChangeValidator::isInEveryChange)) {
      List<Slot> sent =
          binding.slots().stream()
              .filter(slot -> slot.after() != null && !(slot.after() instanceof ChangeVersions))
              .toList();
      range.refuseAll(
          change -> sent.stream().noneMatch(slot -> slot.inRow(change)),
          "no field of the row matches a column");
    }
  }

  private boolean isBesideRow(Slot slot, int change) {
    return slot == binding.version() && buffer.hasVersion(change);
  }

  private static boolean isInEveryChange(Slot slot) {
    return slot.after() instanceof FieldVector field && field.isInEveryChange();
  }

  private boolean isWholeRow(int change) {
    return buffer.operation(change) == Operation.UPSERT
        || buffer.operation(change) == Operation.UPDATE;
  }

  private void checkOperations() {
    if (buffer.operations().size() == 1 && buffer.operations().contains(Operation.UPSERT)) {
      return;
    }
    Slot version = binding.version();
    if (!binding.schema().isKeyed()) {
      stopAt(
          change -> buffer.operation(change) != Operation.UPSERT,
          "cannot be applied to an append-only table. " + NEEDS_TOMBSTONES);
    } else if (binding.deleted() == null || version == null) {
      stopAt(buffer::isDelete, "has to delete a row. " + NEEDS_TOMBSTONES);
    } else {
      stopAt(
          change -> buffer.isDelete(change) && !buffer.hasVersion(change) && !version.inRow(change),
          "has no version. Give it one, or give the time of deletion in the field "
              + Sql.name(version.name())
              + ".");
    }
  }

  private void checkVersions() {
    Column column = binding.schema().versionColumn().orElse(null);
    Slot version = binding.version();
    if (column == null) {
      return;
    }
    if (buffer.versioned() > 0 && (version == null || column.type().isTime())) {
      stopAt(
          buffer::hasVersion,
          "gives a position, but the version column %s is %s. Give the version as a field of the row, or use an integer column."
              .formatted(
                  Sql.name(column.name()), version == null ? "computed by the server" : "a time"));
    }
    if (version == null) {
      return;
    }
    if (buffer.versioned() < buffer.size() && !column.isComputed() && !isInEveryChange(version)) {
      range.refuseAll(
          change -> !buffer.hasVersion(change) && !version.inRow(change),
          "the change has no version, and its row lacks the version column "
              + Sql.name(column.name()));
    }
    if (buffer.versioned() > 0 && version.after() != null) {
      refuseTwoVersions(version);
    }
  }

  /** A delete may carry the deleted row, whose version is rightly older. */
  private void refuseTwoVersions(Slot version) {
    Rows all = Rows.of(range);
    Rows both = all.where(row -> isVersionedTwice(version, all.change(row)));
    List<@Nullable Object> inRows =
        encoder.canonical(version, encoder.fields(both, List.of(version), Slot::after));
    for (int row = 0; row < both.size(); row++) {
      Version own = Objects.requireNonNull(buffer.version(both.change(row)));
      if (Versions.rank(own).compareTo(Versions.rank(Objects.requireNonNull(inRows.get(row))))
          != 0) {
        range.refuse(
            both.change(row),
            version
                + ": the row has another value for the version column than the change's version. Give only one of them");
      }
    }
  }

  private boolean isVersionedTwice(Slot version, int change) {
    return buffer.hasVersion(change) && version.inRow(change) && !buffer.isDelete(change);
  }

  /** The server stores any other flag, and then fails every read with FINAL. */
  private void checkDeleteFlags() {
    Slot deleted = binding.deleted();
    if (deleted == null
        || deleted.after() == null
        || (deleted.after() instanceof FieldVector field && field.holdsOnlyFlags())) {
      return;
    }
    Rows rows = Rows.of(range);
    List<@Nullable Object> flags = encoder.canonical(deleted, rows);
    for (int row = 0; row < rows.size(); row++) {
      if (Versions.rank(Objects.requireNonNull(flags.get(row))).compareTo(BigDecimal.ONE) > 0) {
        range.refuse(rows.change(row), deleted + ": the delete column takes only 0 or 1");
      }
    }
  }

  private void stopAt(IntPredicate impossible, String problem) {
    int change = range.first(impossible);
    if (change >= 0) {
      throw new Stop(buffer.change(change) + " " + problem);
    }
  }
}
