package io.cdcwriter.internal.dryrun;

import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.sql.Fragment;
import java.util.List;

/**
 * What the author of an expression plainly means by the type that takes it. A pure function.
 *
 * @param inputs the types of the columns that the expression reads
 */
record CastIntent(String expression, List<ColumnType> inputs, ColumnType from, ColumnType to) {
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
}
