package io.cdcwriter.internal.bind;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.TableOptions.OnMissing;
import io.cdcwriter.internal.bind.ColumnAction.Halt;
import io.cdcwriter.internal.bind.ColumnAction.SkipNull;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.buffer.FieldVector;
import io.cdcwriter.internal.codec.Names;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.FieldColumns;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/**
 * Decides on a field that has no column and holds only nulls. If its name is misspelt, the column
 * that was meant would keep its value in a patch, and get its default in a whole row. A delete
 * needs only its key, which is checked anyway.
 */
record StrayNulls(Schema schema, TableConfig config, ChangeRange range) {
  ColumnAction decide(FieldVector field) {
    FieldColumns fields = schema.fields();
    for (Column column : schema.columns().values()) {
      if (column.isWritable()
          && fields
              .fieldOf(column.name())
              .filter(own -> Names.areAlike(field.name(), own))
              .isPresent()
          && misses(field, column, fields)) {
        return new Halt(
            "the source sends null for the field %s, which has no column, and leaves out the column %s. Mend the name, or exclude the field."
                .formatted(Sql.name(field.name()), Sql.name(column.name())));
      }
    }
    // Under ADD the caller expects new fields, and a null gives no type for a column.
    if (config.whenMissing(field.name(), fields.names()) != OnMissing.ADD
        && range.first(change -> field.has(change) && isPatch(change)) >= 0) {
      return new Halt(
          "a patch sets the field %1$s to null, which has no column. If it is no typo, exclude it or run: ALTER TABLE %2$s ADD COLUMN %1$s Nullable(<type>)"
              .formatted(Sql.name(field.name()), schema.name().sql()),
          new MissingColumn(
              field.name(), List.of(Sql.name(field.name()) + " Nullable(<type>)"), false, ""));
    }
    return new SkipNull();
  }

  /** Whether a change that has the field leaves the column out, which need not then be NULL. */
  private boolean misses(FieldVector field, Column column, FieldColumns fields) {
    boolean defaultsToNull =
        fields.takesNull(column.name())
            && (!column.isComputed() || column.expression().equals("NULL"));
    List<FieldVector> spellings =
        range.buffer().after().all().stream()
            .filter(other -> fields.match(other.name()).contains(column.name()))
            .toList();
    IntPredicate misses =
        change ->
            field.has(change)
                && !range.buffer().isDelete(change)
                && (isPatch(change) || !defaultsToNull)
                && spellings.stream().noneMatch(other -> other.has(change));
    return !isEngines(column) && range.first(misses) >= 0;
  }

  /** A change fills these by itself. */
  private boolean isEngines(Column column) {
    return Stream.concat(schema.versionColumn().stream(), schema.deleteColumn().stream())
        .anyMatch(column::equals);
  }

  private boolean isPatch(int change) {
    return range.buffer().operation(change) == Operation.PATCH;
  }
}
