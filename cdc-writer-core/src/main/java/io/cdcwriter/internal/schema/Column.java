package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.sql.Sql;

/**
 * One column of a table.
 *
 * @param expression what the server computes for it; empty if nothing
 */
public record Column(String name, ColumnType type, Kind kind, String expression, String comment) {
  public Column(String name, ColumnType type, Kind kind, String expression) {
    this(name, type, kind, expression, "");
  }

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

  public Column withType(ColumnType other) {
    return new Column(name, other, kind, expression, comment);
  }

  public Column withDefault(String sql) {
    return new Column(name, type, Kind.DEFAULT, sql, comment);
  }

  /** Returns it as CREATE TABLE and ADD COLUMN take it. */
  public String definition() {
    return Sql.name(name)
        + " "
        + type.text()
        + (isComputed() ? " " + kind + " " + expression : "")
        + (comment.isEmpty() ? "" : " COMMENT " + Sql.text(comment));
  }

  public boolean isComputed() {
    return !expression.isEmpty();
  }
}
