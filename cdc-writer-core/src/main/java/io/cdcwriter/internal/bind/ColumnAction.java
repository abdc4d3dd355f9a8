package io.cdcwriter.internal.bind;

import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.schema.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What to do about one field that the source sends. */
public sealed interface ColumnAction {
  record Write(Column column) implements ColumnAction {}

  /** The field is a list of maps, whose members go to the columns of a Nested structure. */
  record Spread(List<Column> columns) implements ColumnAction {}

  /** The caller has said that the field is not to be stored: always, or while it has no column. */
  record Exclude(boolean always) implements ColumnAction {}

  /** The column is an ALIAS, which stores nothing. */
  record Ignore(Column alias) implements ColumnAction {}

  /** There is no column, and only nulls to lose. {@link StrayNulls} has the last word. */
  record SkipNull() implements ColumnAction {}

  /** Each row that has the field is bad. */
  record Refuse(String reason) implements ColumnAction {}

  record Halt(String reason) implements ColumnAction {}

  /** An action that needs an ALTER first. */
  sealed interface Alter extends ColumnAction {
    /** Returns the column as it is to be afterwards. */
    Column wanted();
  }

  record MakeWritable(Column materialized) implements Alter {
    @Override
    public Column wanted() {
      return new Column(
          materialized.name(), materialized.type(), Column.Kind.DEFAULT, materialized.expression());
    }
  }

  record Add(String name, ColumnType type, @Nullable Object constantDefault) implements Alter {
    @Override
    public Column wanted() {
      return new Column(name, type, Column.Kind.ORDINARY, "");
    }
  }

  record Widen(Column column, ColumnType type) implements Alter {
    @Override
    public Column wanted() {
      return new Column(column.name(), type, column.kind(), column.expression());
    }
  }
}
