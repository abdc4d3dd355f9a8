package io.cdcwriter.internal.edit;

import io.cdcwriter.SourceSchema;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Names;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.dryrun.Widenings;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Row;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Decides how columns get new names or types, refuses what would do harm, and does the rest. */
record ColumnEditor(EditedTable table) {

  /** Returns the columns that hold a field of the source, by the field's name. */
  Map<String, Column> byField() {
    Map<String, Column> fields = new LinkedHashMap<>(table.schema().columns());
    fields.values().removeIf(column -> column.kind() == Column.Kind.ALIAS);
    table.schema().versionColumn().map(Column::name).ifPresent(fields::remove);
    table.schema().deleteColumn().map(Column::name).ifPresent(fields::remove);
    return fields;
  }

  Optional<Column> columnOf(String field) {
    Map<String, Column> columns = table.schema().columns();
    List<String> matches = Names.match(field, columns.keySet());
    return matches.size() != 1
            || table.audited().config().excludes(matches.get(0), columns.keySet())
        ? Optional.empty()
        : Optional.ofNullable(columns.get(matches.get(0)))
            .filter(column -> column.kind() != Column.Kind.ALIAS);
  }

  List<ColumnChange> rename(String from, String to) {
    return columnOf(from)
        .filter(column -> !table.schema().columns().containsKey(to))
        .map(column -> new ColumnChange(column, to, column.type()))
        .stream()
        .toList();
  }

  List<ColumnChange> retype(List<SourceSchema.Field> fields) {
    ServerTypes server = new ServerTypes(table.schema().serverVersion());
    List<ColumnChange> changes = new ArrayList<>();
    for (SourceSchema.Field field : fields) {
      Column column = columnOf(field.name()).orElse(null);
      if (column == null || field.inferred()) {
        continue;
      }
      ColumnType declared = ColumnType.parse(field.type());
      ColumnType type =
          Conversion.typeFor(column.type(), server.created(declared))
              .orElseThrow(
                  () ->
                      new Stop(
                          "column %s is %s, and its values have no exact cast to %s. Rename the table, and take a new snapshot of the source's."
                              .formatted(Sql.name(column.name()), column.type(), declared)));
      if (!type.equals(column.type())) {
        changes.add(new ColumnChange(column, column.name(), type));
      }
    }
    return changes;
  }

  /** Stops if the changes need a person. It changes nothing. */
  void check(List<ColumnChange> changes) {
    String statement =
        "ALTER TABLE " + table.name().sql() + " " + String.join(", ", clauses(changes));
    table.requireEditable(
        purpose(changes),
        changes.stream().anyMatch(this::isFixed)
            ? statement + " (which for a key takes a copy of the table, and EXCHANGE TABLES)"
            : statement);
    for (ColumnChange change : changes) {
      harm(change)
          .ifPresent(
              harm -> {
                throw new Stop(
                    "to %s %s. Change that first, or run: %s"
                        .formatted(purpose(List.of(change)), harm, statement));
              });
    }
  }

  private Optional<String> harm(ColumnChange change) {
    String name = change.old().name();
    if (change.renames()) {
      return table.schema().root().views().stream()
          .filter(
              view ->
                  view.definition() == null
                      || table
                          .definition()
                          .columnsReadBy(view.definition().select())
                          .contains(name))
          .findFirst()
          .map(view -> "would break the view " + view.name());
    }
    return table.audited().config().mayWiden(name, table.schema().columns().keySet())
        ? widenings().harmInAnyWay(change.old(), change.column())
        : Optional.of("is ruled out by the table option neverWiden");
  }

  private Widenings widenings() {
    return new DryRun(table.ddl().server(), table.schema()).widenings();
  }

  void apply(List<ColumnChange> changes) {
    if (!changes.stream().allMatch(this::worksInPlace)) {
      new Rebuilder(table).run(changes, purpose(changes));
      return;
    }
    table.awaitMutations();
    table.alter(clauses(changes), purpose(changes));
    // An ALTER can succeed and change nothing, so only the catalogue proves it.
    Map<String, Column> now = table.load(table.name()).definition().columns();
    for (ColumnChange change : changes) {
      Column column = now.get(change.name());
      if (column == null || !column.type().holdsAllOf(change.type())) {
        throw EditedTable.notYet(
            "an ALTER to %s succeeded, but the table does not show it".formatted(purpose(changes)));
      }
    }
  }

  private boolean isFixed(ColumnChange change) {
    return table.fixedColumns().contains(change.old().name());
  }

  private boolean worksInPlace(ColumnChange change) {
    Column old = change.old();
    if (isFixed(change) || change.renames()) {
      return !isFixed(change);
    }
    boolean keepsEmptyValue =
        old.type().acceptsNull() || !(change.type().acceptsNull() || change.type().isText());
    return Conversion.isPlain(old.type(), change.type())
        && new ServerTypes(table.schema().serverVersion()).widensExactly(old.type())
        && !widenings().needsRebuild(old, change.column())
        && (keepsEmptyValue || old.isComputed() || isInEveryPart(old));
  }

  /** A part that is older than the column would show the new type's empty value. */
  private boolean isInEveryPart(Column column) {
    String sql =
        "SELECT 1 FROM system.parts_columns WHERE database = %s AND table = %s AND active GROUP BY name HAVING NOT max(column = %s) LIMIT 1"
            .formatted(
                Sql.text(table.name().database()),
                Sql.text(table.name().table()),
                Sql.text(column.name()));
    List<Row> lacking = new ArrayList<>();
    return !Catalog.isDenied(() -> lacking.addAll(table.select(sql))) && lacking.isEmpty();
  }

  private static List<String> clauses(List<ColumnChange> changes) {
    return changes.stream()
        .map(
            change ->
                change.renames()
                    ? "RENAME COLUMN %s TO %s"
                        .formatted(Sql.name(change.old().name()), Sql.name(change.name()))
                    : "MODIFY COLUMN " + change.declaration())
        .toList();
  }

  private static String purpose(List<ColumnChange> changes) {
    return changes.stream()
        .map(
            change ->
                change.renames()
                    ? "rename column %s to %s"
                        .formatted(Sql.name(change.old().name()), Sql.name(change.name()))
                    : "change column %s to %s".formatted(Sql.name(change.name()), change.type()))
        .collect(Collectors.joining(" and "));
  }
}
