package io.cdcwriter.internal.bind;

import io.cdcwriter.internal.buffer.Cells;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.text.ValueRules.Fallback;
import io.cdcwriter.internal.codec.type.ColumnType;

/** Whether each value of an array, map or tuple column stands for something other than NULL. */
record NullFlag(Cells values, ColumnType type, ValueRules rules) implements Cells {
  @Override
  public boolean has(int change) {
    return values.has(change);
  }

  @Override
  public Boolean get(int change) {
    try {
      if (rules.fallback() instanceof Fallback.Refuse) {
        return values.get(change) != null;
      }
      // A table option may put NULL in place of a bad value.
      ColumnEncoder trial = ColumnEncoder.create(type, rules, 1);
      values.encode(change, trial);
      return !trial.hasFlaggedNull();
    } catch (BadValueException e) {
      // The value's own column gives the reason.
      return false;
    }
  }
}
