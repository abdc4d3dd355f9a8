package io.cdcwriter.internal.encode;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.ChangeVersions;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.buffer.Cells;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.codec.column.NativeReader;
import io.cdcwriter.internal.codec.column.StoredJson;
import io.cdcwriter.internal.memory.ArrayPool;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Encodes rows column by column. A bad value marks its change in the range and leaves a default in
 * its place, so one pass finds every bad row, and a block with one must not be sent.
 */
public final class RowEncoder {
  private final Binding binding;
  private final ChangeBuffer buffer;
  private final ChangeRange range;
  private final ArrayPool pool;
  private long maxBytes;
  private Map<Slot, @Nullable Object> literals = Map.of();
  private final Map<Slot, Map<Object, @Nullable Object>> filled = new HashMap<>();

  /** The rows would take more memory than a batch may. Fewer changes have to go at a time. */
  public static final class TooLarge extends RuntimeException {
    private static final long serialVersionUID = 1;

    public TooLarge() {
      super(null, null, false, false);
    }
  }

  public RowEncoder(Binding binding, ChangeRange range, ArrayPool pool, long maxBytes) {
    this.binding = binding;
    this.buffer = binding.buffer();
    this.range = range;
    this.pool = pool;
    this.maxBytes = range.size() > 1 ? maxBytes : Long.MAX_VALUE;
  }

  public Binding binding() {
    return binding;
  }

  public ChangeRange range() {
    return range;
  }

  /** Returns how much memory the work on this range may take. */
  public long maxBytes() {
    return maxBytes;
  }

  /** Lowers {@link #maxBytes()}. A single change has no limit, since it cannot be split. */
  public void limitTo(long bytes) {
    maxBytes = range.size() > 1 ? Math.min(maxBytes, bytes) : maxBytes;
  }

  /** Gives the values of DEFAULT literals, to fill in for rows that leave those columns out. */
  void padWith(Map<Slot, @Nullable Object> literals) {
    this.literals = literals;
  }

  /** Gives these rows a value each for a column that they leave out. */
  public void fill(Slot slot, Rows rows, List<@Nullable Object> values) {
    Map<Object, @Nullable Object> byRow = new HashMap<>();
    for (int row = 0; row < rows.size(); row++) {
      byRow.put(rows.identity(row), values.get(row));
    }
    filled.put(slot, byRow);
  }

  public void forgetFilled() {
    filled.clear();
  }

  private boolean isFilled(Slot slot, Rows rows, int row) {
    Map<Object, @Nullable Object> byRow = filled.isEmpty() ? null : filled.get(slot);
    return byRow != null && byRow.containsKey(rows.identity(row));
  }

  /** Whether the row has a value for the column. */
  public boolean gives(Slot slot, Rows rows, int row) {
    DerivedRow derived = rows.derived(row);
    int change = rows.change(row);
    if ((slot == binding.deleted() && isTombstone(rows, row)) || isFilled(slot, rows, row)) {
      return true;
    }
    return derived != null
        ? derived.has(slot)
        : slot.inRow(change) || (slot == binding.version() && buffer.hasVersion(change));
  }

  private boolean isTombstone(Rows rows, int row) {
    DerivedRow derived = rows.derived(row);
    return derived != null
        ? derived.kind() != DerivedRow.Kind.ROW
        : buffer.isDelete(rows.change(row));
  }

  /** Returns the columns for which any of the rows has a value. */
  public List<Slot> listed(Rows rows) {
    List<Slot> listed = new ArrayList<>();
    for (Slot slot : binding.slots()) {
      boolean possible =
          slot.after() != null
              || rows.hasDerivedRows()
              || slot == binding.version()
              || slot == binding.deleted();
      for (int row = 0; possible && row < rows.size(); row++) {
        if (gives(slot, rows, row)) {
          listed.add(slot);
          break;
        }
      }
    }
    return listed;
  }

  public NativeBlock encode(Rows rows) {
    return encode(rows, listed(rows));
  }

  public NativeBlock encode(Rows rows, Collection<Slot> slots) {
    List<NativeBlock.Column> columns = new ArrayList<>();
    long room = maxBytes;
    for (Slot slot : slots) {
      ColumnEncoder data = encode(slot, rows, room);
      columns.add(new NativeBlock.Column(slot.name(), slot.column().type(), data));
      room -= data.size();
    }
    return new NativeBlock(rows.size(), columns);
  }

  /** Finds the bad values without keeping a block, and returns how many a policy has changed. */
  public long check(Rows rows) {
    long changed = 0;
    for (Slot slot : listed(rows)) {
      ColumnEncoder data = encode(slot, rows, maxBytes);
      changed += data.changedValues();
      data.release();
    }
    return changed;
  }

  /** Returns one column as it would be stored, so that values compare whatever their spelling. */
  public List<@Nullable Object> canonical(Slot slot, Rows rows) {
    if (rows.size() == 0) {
      return new ArrayList<>();
    }
    NativeBlock block = encode(rows, List.of(slot));
    try {
      return NativeReader.decode(
          block.columns().get(0), rows.size(), binding.schema().serverZone());
    } finally {
      block.release();
    }
  }

  /** Returns the fields of each row's change, on one side, without its operation and version. */
  public Rows fields(Rows rows, Collection<Slot> slots, Function<Slot, @Nullable Cells> side) {
    Rows derivedRows = new Rows(rows.size());
    for (int row = 0; row < rows.size(); row++) {
      derivedRows.add(rows.change(row), fields(rows.change(row), slots, side));
    }
    return derivedRows;
  }

  public DerivedRow fields(
      int change, Collection<Slot> slots, Function<Slot, @Nullable Cells> side) {
    DerivedRow derived = new DerivedRow(binding.slots().size(), DerivedRow.Kind.ROW, change);
    for (Slot slot : slots) {
      Cells cells = side.apply(slot);
      try {
        if (cells != null && cells.has(change)) {
          derived.set(slot, cells.get(change));
        }
      } catch (BadValueException e) {
        range.refuse(change, slot.reason(e));
      }
    }
    return derived;
  }

  private ColumnEncoder encode(Slot slot, Rows rows, long room) {
    if ((long) slot.column().type().minWidth() * rows.size() > room) {
      throw new TooLarge();
    }
    boolean isEngines = slot == binding.version() || slot == binding.deleted();
    // A position that was replaced would order changes wrongly. A time may need rounding.
    ColumnEncoder out =
        ColumnEncoder.create(
            slot.column().type(),
            isEngines && !slot.column().type().isTime()
                ? slot.rules().withoutFallback()
                : slot.rules(),
            rows.size(),
            pool);
    Cells cells = cellsOfRuns(slot);
    // Each path of stored JSON takes four bytes a row in memory, and one when it is sent.
    long rowsRoom = StoredJson.fits(slot.column().type()) ? room / 4 : room;
    for (int row = 0, end = 0; row < rows.size(); row = out.rows()) {
      end = row < end ? end : rows.endOfRun(row);
      int first = rows.change(row);
      try {
        if (row < end && cells != null && cells.has(first)) {
          cells.encode(first, first + end - row, out);
        } else {
          append(slot, rows, row, out, rowsRoom);
        }
      } catch (BadValueException e) {
        int bad = out.rows();
        out.appendDefault();
        // A value that a delete merely repeats is no reason to keep the deleted row alive.
        if (isEngines || !isTombstone(rows, bad) || binding.keys().position().contains(slot)) {
          range.refuse(rows.change(bad), slot.reason(e));
        }
      }
    }
    return out;
  }

  /** Returns what a change's own row takes if the change gives it, or null if that depends. */
  private @Nullable Cells cellsOfRuns(Slot slot) {
    if (slot == binding.version() && buffer.versioned() > 0) {
      return new ChangeVersions(buffer);
    }
    return slot == binding.deleted() && buffer.hasDeletes() ? null : slot.after();
  }

  private void append(Slot slot, Rows rows, int row, ColumnEncoder out, long room)
      throws BadValueException {
    int change = rows.change(row);
    DerivedRow derived = rows.derived(row);
    Cells cells = slot.after();
    if (slot == binding.deleted() && isTombstone(rows, row)) {
      out.appendLong(1);
    } else if (derived == null && cells != null && cells.has(change)) {
      cells.encode(change, out);
    } else if (derived != null && derived.has(slot)) {
      out.append(derived.get(slot));
      // Many patches can repeat one large stored value.
      if (out.size() > room) {
        throw new TooLarge();
      }
    } else if (isFilled(slot, rows, row)) {
      out.append(filled.getOrDefault(slot, Map.of()).get(rows.identity(row)));
    } else if (slot.column().isComputed() && literals.containsKey(slot)) {
      out.append(literals.get(slot));
    } else {
      out.appendDefault();
    }
  }
}
