package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.ByteSink;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.memory.ArrayPool;

/** What the encoders of one column share. */
final class EncodeContext {
  final ValueRules rules;
  final ArrayPool pool;

  /** How many values were changed. Whoever takes a value back also resets this. */
  long changes;

  final Runnable countChange = () -> changes++;

  boolean hasRounded;

  /** How many Variants are trying their types. A value must not be clamped into the wrong one. */
  int choosing;

  /** Whether each String in the column stands for a time. */
  boolean timesAsText;

  EncodeContext(ValueRules rules, ArrayPool pool) {
    this.rules = rules;
    this.pool = pool;
  }

  ByteSink sink(long expectedBytes) {
    return new ByteSink(pool, expectedBytes);
  }

  /** Counts a value that is about to be clamped, or refuses it if the column does not clamp. */
  void clampOrRefuse(String range) throws BadValueException {
    if (choosing > 0 || !(rules.fallback() instanceof ValueRules.Fallback.Clamp)) {
      throw new BadValueException(
          "the value is outside the range " + range + "; use a wider type, or clamp the column");
    }
    changes++;
  }

  /** Counts a value that is about to lose digits, or refuses it if the column must be exact. */
  void roundOrRefuse() throws BadValueException {
    if (rules.exact()) {
      throw new BadValueException(
          "the value has more digits than the column keeps, and rounding it could merge two rows,"
              + " tie two versions or drop digits that the source declares; use a finer type, name"
              + " the column in the table option round (a key or version needs convertWhenBad), or"
              + " name the source's key if this is not part of it");
    }
    countRounding();
  }

  void countRounding() {
    hasRounded = true;
    changes++;
  }
}
