package io.cdcwriter.internal.dryrun;

import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.transport.ErrorRules.Action;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Has the server compute the DEFAULT values that only some rows leave out, so that all can share an
 * insert. That takes a query for each column. One that cannot be filled exactly is left to divide
 * the rows.
 */
public final class SparseDefaults {
  /** What a value takes on the heap beside its own bytes. */
  private static final int BYTES_PER_VALUE = 80;

  private final DryRun dryRun;
  private final RowEncoder encoder;
  private final Rows rows;
  private final Schema schema;
  private final Definition table;
  private final List<Slot> listed;

  public SparseDefaults(DryRun dryRun, RowEncoder encoder, Rows rows) {
    this.dryRun = dryRun;
    this.encoder = encoder;
    this.rows = rows;
    schema = encoder.binding().schema();
    table = schema.root().definition();
    listed = encoder.listed(rows);
  }

  /**
   * Gives the values to the encoder.
   *
   * @throws RowEncoder.TooLarge they take too much memory, or cannot be computed for some row
   */
  public void fill() {
    // A column's inputs have fewer inputs than it has, and so come first.
    List<Slot> sparse =
        listed.stream()
            .filter(this::divides)
            .sorted(Comparator.comparingInt(slot -> withInputs(slot).size()))
            .toList();
    long values = sparse.stream().mapToLong(slot -> lacking(slot).size()).sum();
    long room = encoder.maxBytes() / 2 - values * BYTES_PER_VALUE;
    if (room < sparse.size()) {
      throw new RowEncoder.TooLarge();
    }
    for (Slot slot : sparse) {
      if (canFill(slot)) {
        fill(slot, lacking(slot), room / sparse.size());
      }
    }
  }

  private void fill(Slot slot, Rows lacking, long maxBytes) {
    List<Slot> inputs = inputs(slot);
    // A block needs a column to have rows.
    NativeBlock block = encoder.encode(lacking, inputs.isEmpty() ? List.of(slot) : inputs);
    try {
      List<String> given = inputs.stream().map(Slot::name).toList();
      List<@Nullable Object> values = dryRun.defaults(slot.column(), block, given, maxBytes);
      if (canSend(slot.column(), values)) {
        encoder.fill(slot, lacking, values);
      }
    } catch (ServerFault fault) {
      if (fault.action() == Action.ISOLATE || fault.mayBeFromRow()) {
        // A batch that is small enough has few inserts anyway, and its bad row is found as usual.
        throw new RowEncoder.TooLarge();
      }
      fault.throwIfMayPass();
    } finally {
      block.release();
    }
  }

  private boolean divides(Slot slot) {
    Column column = slot.column();
    return column.isComputed()
        && !Expressions.isLiteral(column.expression())
        && IntStream.range(0, rows.size()).anyMatch(row -> !encoder.gives(slot, rows, row));
  }

  private Rows lacking(Slot slot) {
    return rows.where(row -> !encoder.gives(slot, rows, row));
  }

  private Set<String> withInputs(Slot slot) {
    return table.withInputs(Set.of(slot.name()));
  }

  private List<Slot> inputs(Slot slot) {
    Set<String> read = withInputs(slot);
    return listed.stream().filter(input -> input != slot && read.contains(input.name())).toList();
  }

  private boolean canFill(Slot slot) {
    return slot.column().equals(table.columns().get(slot.name()))
        && inputs(slot).stream().noneMatch(this::divides)
        && withInputs(slot).stream().map(table.columns()::get).allMatch(this::isRepeatable);
  }

  /** A random input that the insert computes anew would no longer match what was made from it. */
  private boolean isRepeatable(Column column) {
    boolean isSent = listed.stream().anyMatch(slot -> slot.name().equals(column.name()));
    return (isSent || !Expressions.callsUnstable(column.expression()))
        // An insert sizes a missing array of a Nested structure by the others.
        && EngineChecks.nestedWith(table, column.name()).size() < 2
        && !Expressions.hasSecret(column.expression())
        // A value that was read does not say which of its possible types it had.
        && Stream.of(StorageType.Json.class, StorageType.Dynamic.class, StorageType.Variant.class)
            .noneMatch(column.type()::contains);
  }

  /** The server stores some values that it would be wrong to take from a source. */
  private boolean canSend(Column column, List<@Nullable Object> values) {
    try {
      return ColumnEncoder.of(column.type(), schema.strictRules(), values).changedValues() == 0;
    } catch (BadValueException e) {
      return false;
    }
  }
}
