package io.cdcwriter.internal.bind;

import io.cdcwriter.internal.buffer.Cells;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.sql.Sql;
import org.jspecify.annotations.Nullable;

/** A column that may be written, and where a buffer holds its values. Equal only to itself. */
public final class Slot {
  private final int index;
  private final Column column;
  private final ValueRules rules;
  private final @Nullable Cells after;
  private final @Nullable Cells before;

  Slot(int index, Column column, ValueRules rules, @Nullable Cells after, @Nullable Cells before) {
    this.index = index;
    this.column = column;
    this.rules = rules;
    this.after = after;
    this.before = before;
  }

  /** Returns its position among the binding's slots. */
  public int index() {
    return index;
  }

  public Column column() {
    return column;
  }

  public String name() {
    return column.name();
  }

  public ValueRules rules() {
    return rules;
  }

  /** Returns the new images' values, or null if no change sends the column. */
  public @Nullable Cells after() {
    return after;
  }

  /** Returns the old images' values, or null if none has the column. */
  public @Nullable Cells before() {
    return before;
  }

  public boolean hasConstantDefault() {
    return column.kind() == Column.Kind.DEFAULT && Expressions.isLiteral(column.expression());
  }

  public boolean inRow(int change) {
    return after != null && after.has(change);
  }

  public boolean inOldRow(int change) {
    return before != null && before.has(change);
  }

  /** Returns the reason that a dead letter gives for a value of this column. */
  public String reason(BadValueException cause) {
    return this + ": " + cause.getMessage();
  }

  @Override
  public String toString() {
    return "column " + Sql.name(name()) + " " + column.type().describe();
  }
}
