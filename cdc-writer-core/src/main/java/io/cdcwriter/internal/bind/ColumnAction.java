package io.cdcwriter.internal.bind;

import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.schema.Column;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What to do about one field that the source sends. */
public sealed interface ColumnAction {
  record Write(Column column) implements ColumnAction {}

  /** The field is a list of maps, whose members go to the columns of a Nested structure. */
  record Spread(String structure, List<Column> columns) implements ColumnAction {}

  /** The caller has said that the field is not to be stored: always, or while it has no column. */
  record Exclude(boolean always) implements ColumnAction {}

  /** The column is an ALIAS, which stores nothing. */
  record Ignore(Column alias) implements ColumnAction {}

  /** There is no column, and only nulls to lose. {@link StrayNulls} has the last word. */
  record SkipNull() implements ColumnAction {}

  /** Each row that has the field is bad. */
  record Refuse(String reason) implements ColumnAction {}

  /** The table stops. If a new column would mend that, it is given. */
  record Halt(String reason, @Nullable MissingColumn missing) implements ColumnAction {
    Halt(String reason) {
      this(reason, null);
    }
  }

  /** An action that needs an ALTER first. */
  sealed interface Alter extends ColumnAction {
    /** Returns the column as it is to be afterwards. */
    Column wanted();

    /** Returns the NULL flag that is to be added beside it, if any. */
    default @Nullable Column flag() {
      return null;
    }

    default List<Column> columns() {
      return Stream.concat(Stream.of(wanted()), Stream.ofNullable(flag())).toList();
    }
  }

  record MakeWritable(Column materialized) implements Alter {
    @Override
    public Column wanted() {
      return materialized.withDefault(materialized.expression());
    }
  }

  /** Its default is what older rows hold, or {@link Field#NULL}. It is null if that is unknown. */
  record Add(Column wanted, @Nullable Column flag, @Nullable Object constantDefault)
      implements Alter {}

  record Widen(Column column, ColumnType type, @Nullable Column flag) implements Alter {
    @Override
    public Column wanted() {
      return column.withType(type);
    }
  }
}
