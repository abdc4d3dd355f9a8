package io.cdcwriter.internal.dryrun;

import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.sql.Fragment;
import java.util.List;
import java.util.OptionalInt;

/**
 * What the author of an expression plainly means by the type that takes it. A pure function.
 *
 * @param inputs the types of the columns that the expression reads
 */
record CastIntent(String expression, List<ColumnType> inputs, ColumnType from, ColumnType to) {
  /** Floats have no fixed count of digits, and rank above every decimal. */
  private static final int DIGITS_PER_FLOAT_BYTE = 100;

  /** Whether the value is not the source's, or is meant to be cut, or fits whatever its type. */
  boolean needsNoCheck() {
    String function = Expressions.outerCall(expression).map(Fragment.Call::function).orElse("");
    boolean isCondition =
        Fragment.of(expression).size() > 1
            && from.bits() == 8
            && to.base() instanceof StorageType.Bool;
    return Expressions.isLiteral(expression)
        || (inputs.isEmpty() && Expressions.callsUnstable(expression))
        || (Expressions.isHash(function) && to.isInteger())
        || (function.matches("length(UTF8)?") && to.bits() >= 32)
        || isCondition;
  }

  /** Digits that the source sent must be kept, but not those that the expression adds. */
  boolean mayRound() {
    boolean divides = Fragment.of(expression).tokens().stream().anyMatch(token -> token.is("/"));
    OptionalInt sent = inputs.stream().mapToInt(CastIntent::digits).filter(n -> n >= 0).max();
    // With no number among them, the inputs may be texts that spell one.
    return (divides && from.isFloat())
        || inputs.isEmpty()
        || (sent.isPresent() && digits(from) > sent.getAsInt());
  }

  /** Returns the most digits after the point, or -1 for a type that holds no number or time. */
  private static int digits(ColumnType type) {
    StorageType base = type.base();
    if (base instanceof StorageType.Array array) {
      return digits(array.element());
    }
    if (base instanceof StorageType.Mapping map) {
      return digits(map.value());
    }
    if (base instanceof StorageType.Tuple tuple) {
      return tuple.elements().stream().mapToInt(CastIntent::digits).max().orElse(-1);
    }
    if (base instanceof StorageType.Floating number) {
      return DIGITS_PER_FLOAT_BYTE * number.width();
    }
    if (base instanceof StorageType.Decimal decimal) {
      return decimal.scale();
    }
    return type.isInteger() || base instanceof StorageType.Date ? 0 : type.fractionDigits();
  }
}
