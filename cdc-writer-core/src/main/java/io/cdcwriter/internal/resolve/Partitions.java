package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.encode.ChangeValidator;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.resolve.History.Known;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Tells whether two rows lie in different partitions, which only the server can compute.
 *
 * <p>FINAL breaks a tie between partitions by their order, and not by that of the inserts. So a
 * change that takes a row to another partition is bad unless its version is higher.
 */
final class Partitions {
  private final Binding binding;
  private final Keys keys;
  private final Computed partition;
  private final boolean computable;

  /** If not, a DEFAULT column is judged by its inputs, though a row may hold any value in it. */
  private final boolean followFromPosition;

  /** The inputs that the server may fill differently each time, as from its clock. */
  private final List<Slot> unstable;

  Partitions(RowEncoder encoder, Server server) {
    binding = encoder.binding();
    keys = binding.keys();
    Definition table = binding.schema().storage();
    String expression = "toString(tuple(" + table.partitionKey() + "))";
    partition = new Computed(encoder, server, expression, List.of());
    computable = Computed.isPossible(table, expression);
    followFromPosition = followFromPosition(binding);
    unstable =
        partition.inputs().stream()
            .filter(slot -> slot != binding.version())
            .filter(
                slot ->
                    binding.isOnlyCopied(slot)
                        || Expressions.callsUnstable(slot.column().expression()))
            .toList();
  }

  static boolean followFromPosition(Binding binding) {
    Definition table = binding.schema().storage();
    return table.columnsIn(table.partitionKey()).stream()
        .flatMap(name -> Stream.ofNullable(binding.slot(name)))
        .allMatch(binding.keys().position()::contains);
  }

  /** Whether the change may be a replay that the server would now put in another partition. */
  boolean pins(History history, Edit edit) {
    return !unstable.isEmpty() && history.isAt(edit.version());
  }

  /** Gives the row what the server filled in for its key's row, and returns it. */
  DerivedRow pin(History history, DerivedRow row) {
    row.copy(
        inputsOf(Objects.requireNonNull(history.current())),
        unstable.stream().filter(slot -> !row.has(slot)).toList());
    return row;
  }

  /** Answers no until the partitions are {@linkplain #fetch fetched}. */
  boolean differ(int change, Known old, Known row) {
    boolean mayDiffer =
        old.position().differs(row.position(), keys.partition())
            || (keys.mayRepartition()
                && !(followFromPosition
                    && old.position().knows(keys.partition())
                    && row.position().knows(keys.partition())));
    if (!mayDiffer || !computable) {
      return mayDiffer;
    }
    Optional<Row> before = partition.of(change, inputsOf(old));
    Optional<Row> after = partition.of(change, inputsOf(row));
    return before.isPresent() && after.isPresent() && !before.equals(after);
  }

  private DerivedRow inputsOf(Known row) {
    DerivedRow inputs = new DerivedRow(binding.slots().size(), DerivedRow.Kind.ROW, this);
    if (row.values() != null) {
      inputs.copy(row.values().get(), partition.inputs());
    }
    row.position().copyTo(inputs);
    return inputs;
  }

  /** Returns why the new row cannot take the place of what its key has, if it cannot. */
  Optional<String> obstacle(int change, History history, Known row) {
    Known current = history.current();
    if (current == null
        || history.isAfter(row.version())
        || current.position().differs(row.position(), keys.sorting())) {
      return Optional.empty();
    }
    // FINAL settles a tie between partitions by their order, so no tombstone can decide it.
    if (history.isAt(row.version())
        && differ(change, current, row)
        // With a twin in its place, the tie is there already.
        && history.live().stream()
            .noneMatch(twin -> history.isAt(twin.version()) && !differ(change, twin, row))) {
      return Optional.of(
          "its key has a row of the same version in another partition, and ClickHouse would not"
              + " pick the later one. Give it a higher version, or delete that row with SQL");
    }
    // With a version, FINAL hides the old row even where no tombstone can be written.
    if (binding.schema().versionColumn().isEmpty() && differ(change, current, row)) {
      return Optional.of(
          "the row moves to another partition, so the old one has to be deleted. "
              + ChangeValidator.NEEDS_TOMBSTONES.replaceFirst("\\.$", ""));
    }
    return Optional.empty();
  }

  /** Whether a tombstone can be written that hides the old row and not the new one. */
  boolean canBeLeft() {
    return binding.deleted() != null && binding.version() != null;
  }

  boolean fetch() {
    return partition.fetch();
  }
}
