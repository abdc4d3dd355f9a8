package io.cdcwriter.internal.edit;

import io.cdcwriter.SourceSchema;
import io.cdcwriter.Version;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.audit.migrate.MigrationChecks;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.sql.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Adds one table's rows to another, whose columns and key may differ. */
record RowCopier(EditedTable from, EditedTable to) {

  /** Returns the types that the target needs, where the source's columns are wider. */
  List<SourceSchema.Field> widerTypes() {
    List<SourceSchema.Field> wider = new ArrayList<>();
    Set<String> key = to.schema().storage().sortingColumns();
    for (ColumnChange column : fields()) {
      ColumnType theirs = column.old().type();
      if (Conversion.typeFor(theirs, column.type()).filter(theirs::equals).isPresent()) {
        ColumnType needed = key.contains(column.name()) ? Conversion.value(theirs) : theirs;
        wider.add(new SourceSchema.Field(column.name(), needed.text()));
      }
    }
    return wider;
  }

  private List<ColumnChange> fields() {
    ColumnEditor target = new ColumnEditor(to);
    List<ColumnChange> columns = new ArrayList<>();
    new ColumnEditor(from)
        .byField()
        .forEach(
            (field, source) ->
                target
                    .columnOf(field)
                    .filter(column -> column.isStored() && source.isStored())
                    .ifPresent(
                        column ->
                            columns.add(new ColumnChange(source, column.name(), column.type()))));
    return columns;
  }

  void copy(Version above) {
    Optional<Column> version = from.schema().versionColumn();
    boolean all = above.equals(Version.of(0));
    if (version.isEmpty() && !all) {
      return;
    }
    if (from.schema().isDistributed() || to.schema().isDistributed()) {
      String names = Sql.names(fields().stream().map(ColumnChange::name).toList());
      throw new Stop(
          "it takes a person to copy rows behind a Distributed table. With the version and delete columns added, run: INSERT INTO %s (%s) SELECT %2$s FROM %s%s"
              .formatted(
                  to.name().sql(),
                  names,
                  from.name().sql(),
                  all ? "" : " WHERE " + from.above(above)));
    }
    new MigrationChecks(from.audited()).requireAllRowsVisible();
    from.awaitMutations();
    List<ColumnChange> columns = new ArrayList<>(fields());
    pair(version, to.schema().versionColumn()).ifPresent(columns::add);
    Optional<ColumnChange> flag = pair(from.schema().deleteColumn(), to.schema().deleteColumn());
    boolean sameKey =
        from.schema().isKeyed()
            && from.definition().sortingKey().equals(to.definition().sortingKey());
    if (sameKey) {
      flag.ifPresent(columns::add);
    }
    String condition = (all ? "1" : from.above(above)) + " AND " + to.aboveTruncate(from);
    if (!sameKey && to.schema().isKeyed()) {
      requireKey(columns, condition);
    }
    new MissingRows(from, to, columns, condition).insert(sameKey && flag.isPresent());
  }

  private static Optional<ColumnChange> pair(Optional<Column> source, Optional<Column> target) {
    return source.flatMap(
        old -> target.map(column -> new ColumnChange(old, column.name(), column.type())));
  }

  /** Rows that share the new key would replace each other. */
  private void requireKey(List<ColumnChange> columns, String condition) {
    Definition target = to.definition();
    Set<String> key = target.withInputs(target.sortingColumns());
    key.removeAll(target.derivedColumns());
    List<ColumnChange> given =
        columns.stream().filter(column -> key.contains(column.name())).toList();
    List<String> faults = new ArrayList<>(List.of(given.size() < key.size() ? "1" : "count() > 1"));
    List<String> values = new ArrayList<>();
    for (ColumnChange column : given) {
      values.add(Sql.name(column.old().name()));
      if (!column.type().acceptsNull()) {
        faults.add("isNull(" + Sql.name(column.old().name()) + ")");
      }
    }
    String sql =
        "SELECT 1 FROM %s WHERE %s GROUP BY %s HAVING %s LIMIT 1"
            .formatted(
                from.audited().visibleRows(),
                condition,
                values.isEmpty() ? "tuple()" : String.join(", ", values),
                String.join(" OR ", faults));
    if (!from.select(sql).isEmpty()) {
      throw new Stop(
          "the rows of %s do not each have a value of their own for the key %s. Take a new snapshot of the source's table."
              .formatted(from.name(), Sql.names(key)));
    }
  }
}
