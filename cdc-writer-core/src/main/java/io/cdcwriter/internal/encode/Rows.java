package io.cdcwriter.internal.encode;

import io.cdcwriter.internal.buffer.ChangeRange;
import java.util.Arrays;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Rows to insert, in order. Each stands for a change, and is that change's own row or an image. */
public final class Rows {
  private int[] changes;
  private @Nullable DerivedRow[] derivedRows = {};
  private int size;

  public Rows(int capacity) {
    changes = new int[capacity];
  }

  /** Returns each included change's own row. */
  public static Rows of(ChangeRange range) {
    Rows rows = new Rows(range.remaining());
    for (int change = range.from(); change < range.to(); change++) {
      if (range.includes(change)) {
        rows.changes[rows.size++] = change;
      }
    }
    return rows;
  }

  public void add(int change, @Nullable DerivedRow derived) {
    if (size == changes.length) {
      changes = Arrays.copyOf(changes, 2 * size + 1);
    }
    if (derived != null) {
      derivedRows =
          size < derivedRows.length ? derivedRows : Arrays.copyOf(derivedRows, changes.length);
      derivedRows[size] = derived;
    }
    changes[size++] = change;
  }

  public void addFrom(Rows other, int row) {
    add(other.change(row), other.derived(row));
  }

  public int size() {
    return size;
  }

  /** Returns the change of each row. */
  public int[] changes() {
    return Arrays.copyOf(changes, size);
  }

  public int change(int row) {
    return changes[row];
  }

  public @Nullable DerivedRow derived(int row) {
    return row < derivedRows.length ? derivedRows[row] : null;
  }

  /** Returns what tells the row from all others of its batch. */
  Object identity(int row) {
    DerivedRow derived = derived(row);
    return derived != null ? derived : changes[row];
  }

  /** Returns where the rows from this one on stop being the own rows of consecutive changes. */
  int endOfRun(int start) {
    int end = start;
    while (end < size && changes[end] - end == changes[start] - start && derived(end) == null) {
      end++;
    }
    return end;
  }

  public boolean hasDerivedRows() {
    return derivedRows.length > 0;
  }

  /** Leaves out the derived ones. */
  public Rows withoutTombstones() {
    return hasDerivedRows()
        ? where(
            row -> {
              DerivedRow derived = derived(row);
              return derived == null || derived.kind() == DerivedRow.Kind.ROW;
            })
        : this;
  }

  public Rows range(int from, int to) {
    Rows rows = new Rows(to - from);
    for (int row = from; row < to; row++) {
      rows.addFrom(this, row);
    }
    return rows;
  }

  public Rows where(IntPredicate keepRow) {
    return where(keepRow, 0);
  }

  /** Spares the growing of arrays where it is known how many rows will be kept. */
  public Rows where(IntPredicate keepRow, int capacity) {
    Rows rows = new Rows(capacity);
    for (int row = 0; row < size; row++) {
      if (keepRow.test(row)) {
        rows.addFrom(this, row);
      }
    }
    return rows;
  }
}
