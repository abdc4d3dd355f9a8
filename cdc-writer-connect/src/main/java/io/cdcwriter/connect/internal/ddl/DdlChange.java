package io.cdcwriter.connect.internal.ddl;

import org.jspecify.annotations.Nullable;

/** One thing that a statement did to rows which no row event shows. */
public sealed interface DdlChange {

  record Table(String database, String name) {}

  /** What the rows that existed hold in a new column. */
  enum OldRows {
    NULL,
    /** The column's default, which is a literal. */
    DEFAULT,
    /** The zero of its type: it is NOT NULL and has no default. */
    ZERO,
    /** The result of a function, an expression or a counter. */
    UNKNOWN
  }

  /** A change of one table. */
  sealed interface OfTable extends DdlChange {
    Table table();
  }

  record DropDatabase(String database) implements DdlChange {}

  /** Also stands for CREATE OR REPLACE. */
  record DropTable(Table table) implements OfTable {}

  record Truncate(Table table) implements OfTable {}

  record RenameTable(Table table, Table to) implements OfTable {}

  record RenameColumn(Table table, String column, String to) implements OfTable {}

  record DropColumn(Table table, String column) implements OfTable {}

  /**
   * A new column.
   *
   * @param firstLabel an enum's first member, which is its zero
   */
  record AddColumn(Table table, String column, OldRows oldRows, @Nullable String firstLabel)
      implements OfTable {}

  /**
   * A column got another type, nullability or default.
   *
   * @param computed whether it is now generated, so that its values have changed
   */
  record RedefineColumn(Table table, String column, boolean computed) implements OfTable {}

  /**
   * Rows came or went in a way that cannot be followed.
   *
   * @param cause names it without quoting a value, such as "DROP PARTITION"
   */
  record UnknownRows(Table table, String cause) implements OfTable {}

  /** Any other ALTER TABLE, such as a change of key or index. */
  record OtherAlter(Table table) implements OfTable {}
}
