package io.cdcwriter.internal.edit;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.dryrun.Widenings;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Grants;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Changes columns in place or by a rebuild, and refuses what would do harm. */
record ColumnEditor(EditedTable table) {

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
    return table.fields().mayWiden(change.old())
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

  /** Stops if the flag needs a person. It changes nothing. */
  void checkFlag(Column flag) {
    String statement =
        "ALTER TABLE %s ADD COLUMN IF NOT EXISTS %s"
            .formatted(table.name().sql(), flag.definition());
    table.requireEditable("add column " + Sql.name(flag.name()), statement);
    if (table
        .schema()
        .fields()
        .with(flag)
        .flagged(flag.name())
        .filter(table.fields()::mayWiden)
        .isEmpty()) {
      throw new Stop(
          "a column has to take NULL, and the table option neverWiden rules that out. Run: "
              + statement);
    }
  }

  /** Makes it true in the stored rows, and false in later ones that leave its field out. */
  void addFlag(Column flag) {
    String name = Sql.name(flag.name());
    String purpose = "add column " + name;
    table.alter(List.of("ADD COLUMN IF NOT EXISTS " + flag.definition()), purpose);
    if (!isInEveryPart(flag)) {
      table.awaitMutations();
      table.alter(List.of("MATERIALIZE COLUMN " + name), purpose);
      table.audited().retry().run(table::awaitMutations);
    }
    // Without its default, a part that lacks the flag would show NULL.
    if (isInEveryPart(flag)) {
      table.alter(List.of("MODIFY COLUMN " + name + " REMOVE DEFAULT"), purpose);
    }
  }

  private boolean isFixed(ColumnChange change) {
    return table.fixedColumns().contains(change.old().name());
  }

  private boolean worksInPlace(ColumnChange change) {
    Column old = change.old();
    // The comment says which field a column holds, so the two have to change at once.
    if (isFixed(change) || change.changesComment()) {
      return false;
    }
    if (change.renames()) {
      return true;
    }
    boolean keepsEmptyValue =
        old.type().acceptsNull() || !(change.type().acceptsNull() || change.type().isText());
    return Conversion.isPlain(old.type(), change.type())
        && !Expressions.hasSecret(change.clause())
        && new ServerTypes(table.schema().serverVersion()).widensExactly(old.type())
        && !widenings().needsRebuild(old, change.column())
        && (keepsEmptyValue || old.isComputed() || isInEveryPart(old));
  }

  /** A part that is older than the column shows its default, or its type's empty value. */
  private boolean isInEveryPart(Column column) {
    String sql =
        "SELECT 1 FROM system.parts_columns WHERE %s AND active GROUP BY name HAVING NOT max(column = %s) LIMIT 1"
            .formatted(table.name().condition(), Sql.text(column.name()));
    return Grants.ifAllowed(() -> table.select(sql).isEmpty()).orElse(false);
  }

  private static List<String> clauses(List<ColumnChange> changes) {
    return changes.stream().map(ColumnChange::clause).toList();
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
