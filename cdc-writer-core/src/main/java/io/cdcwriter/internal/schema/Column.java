package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.codec.type.ColumnType;

/**
 * One column of a table.
 *
 * @param expression what the server computes for it; empty if nothing
 */
public record Column(String name, ColumnType type, Kind kind, String expression) {
  /** Where a column's value comes from. */
  public enum Kind {
    ORDINARY,
    DEFAULT,
    EPHEMERAL,
    MATERIALIZED,
    ALIAS,
    UNKNOWN
  }

  /** Whether an insert may list it. */
  public boolean isWritable() {
    return kind == Kind.ORDINARY || kind == Kind.DEFAULT || kind == Kind.EPHEMERAL;
  }

  public boolean isStored() {
    return kind == Kind.ORDINARY || kind == Kind.DEFAULT || kind == Kind.MATERIALIZED;
  }

  public boolean isComputed() {
    return !expression.isEmpty();
  }
}
