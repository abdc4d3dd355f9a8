package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.encode.DerivedRow;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The stored values of a row's key, sorting and partition columns, as far as they are known. */
final class Position {
  private static final Object UNKNOWN = new Object();

  private final Keys keys;
  private final @Nullable Object[] values;
  private @Nullable Key key;

  Position(Keys keys) {
    this.keys = keys;
    values = new Object[keys.position().size()];
    Arrays.fill(values, UNKNOWN);
  }

  /** Comes before any other use. */
  void set(int index, @Nullable Object value) {
    values[index] = value;
  }

  Key key() {
    if (key == null) {
      key = new Key(keys, values);
    }
    return key;
  }

  boolean isKnown() {
    return knows(keys.position());
  }

  boolean knows(List<Slot> slots) {
    for (int i = 0; i < values.length; i++) {
      if (values[i] == UNKNOWN && slots.contains(keys.position().get(i))) {
        return false;
      }
    }
    return true;
  }

  /** Whether any of these columns is known to differ. */
  boolean differs(Position other, List<Slot> slots) {
    for (int i = 0; i < values.length; i++) {
      if (values[i] != UNKNOWN
          && other.values[i] != UNKNOWN
          && !Objects.equals(values[i], other.values[i])
          && slots.contains(keys.position().get(i))) {
        return true;
      }
    }
    return false;
  }

  /** Returns this position, with what it leaves open taken from the other. */
  Position over(Position base) {
    if (isKnown()) {
      return this;
    }
    Position merged = new Position(keys);
    for (int i = 0; i < values.length; i++) {
      merged.values[i] = values[i] != UNKNOWN ? values[i] : base.values[i];
    }
    return merged;
  }

  void copyTo(DerivedRow derived) {
    for (int i = 0; i < values.length; i++) {
      if (values[i] != UNKNOWN) {
        derived.set(keys.position().get(i), values[i]);
      }
    }
  }
}
