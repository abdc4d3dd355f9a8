package io.cdcwriter.internal.encode;

import io.cdcwriter.internal.bind.Slot;
import java.util.Arrays;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** A row that no single change holds, such as a patch laid over a stored row, or a tombstone. */
public final class DerivedRow {
  private static final Object ABSENT = new Object();

  private final @Nullable Object[] values;
  private final Kind kind;
  private final Object lineage;
  private boolean followsRow;

  /** An optional tombstone is for a key with no row, so nothing is lost if it is rejected. */
  public enum Kind {
    ROW,
    TOMBSTONE,
    OPTIONAL_TOMBSTONE
  }

  /**
   * Starts an image with no values.
   *
   * @param lineage equal for rows that take their values from the same whole row
   */
  public DerivedRow(int slots, Kind kind, Object lineage) {
    values = new Object[slots];
    Arrays.fill(values, ABSENT);
    this.kind = kind;
    this.lineage = lineage;
  }

  public Kind kind() {
    return kind;
  }

  public Object lineage() {
    return lineage;
  }

  /** Whether it may be stored only once the row before it is. */
  boolean followsRow() {
    return followsRow;
  }

  public void followRow() {
    followsRow = true;
  }

  /** Takes the values that the other image has for these columns. */
  public void copy(DerivedRow other, Collection<Slot> slots) {
    for (Slot slot : slots) {
      if (other.has(slot)) {
        set(slot, other.get(slot));
      }
    }
  }

  public boolean has(Slot slot) {
    return values[slot.index()] != ABSENT;
  }

  public @Nullable Object get(Slot slot) {
    return values[slot.index()];
  }

  public void set(Slot slot, @Nullable Object value) {
    values[slot.index()] = value;
  }
}
