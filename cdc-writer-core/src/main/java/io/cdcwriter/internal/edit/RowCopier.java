package io.cdcwriter.internal.edit;

import io.cdcwriter.SourceSchema;
import io.cdcwriter.Version;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.audit.migrate.MigrationChecks;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.TypeText;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.sql.Sql;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Adds one table's rows to another, whose columns and key may differ. */
record RowCopier(EditedTable from, EditedTable to) {

  /** Returns the types that the target needs, where the source's columns are wider. */
  List<SourceSchema.Field> widerTypes() {
    List<SourceSchema.Field> wider = new ArrayList<>();
    Set<String> key = to.schema().storage().sortingColumns();
    shared()
        .forEach(
            (target, source) -> {
              ColumnType theirs = Conversion.value(source.type());
              ColumnType ours = Conversion.value(target.type());
              ColumnType needed = theirs.holdsAllOf(ours) ? theirs : ours;
              boolean takesNull =
                  from.schema().fields().takesNull(source.name()) && !key.contains(target.name());
              wider.add(
                  new SourceSchema.Field(
                      to.schema().fields().nameOf(target),
                      (takesNull ? needed.orNull() : needed).text()));
            });
    return wider;
  }

  /** Returns the source's column for each of the target's that holds the same field. */
  private Map<Column, Column> shared() {
    Map<Column, Column> shared = new LinkedHashMap<>();
    from.fields()
        .all()
        .forEach(
            (field, source) ->
                to.fields()
                    .columnOf(field)
                    .filter(target -> target.isStored() && source.isStored())
                    .ifPresent(target -> shared.put(target, source)));
    return shared;
  }

  /** A column and its flag are converted as the tuple that they make. */
  private Map<Column, String> values() {
    Map<Column, String> values = new LinkedHashMap<>();
    shared()
        .forEach(
            (target, source) -> {
              Optional<Column> sourceFlag = from.fields().flagOf(source);
              Optional<Column> targetFlag = to.fields().flagOf(target);
              String value =
                  Conversion.sql(
                      sourceFlag
                          .map(flag -> "(" + Sql.names(List.of(flag.name(), source.name())) + ")")
                          .orElse(Sql.name(source.name())),
                      withFlag(source, sourceFlag),
                      withFlag(target, targetFlag));
              values.put(target, targetFlag.isPresent() ? "tupleElement(" + value + ", 2)" : value);
              targetFlag.ifPresent(flag -> values.put(flag, "tupleElement(" + value + ", 1)"));
            });
    return values;
  }

  private static ColumnType withFlag(Column column, Optional<Column> flag) {
    return flag.isPresent() ? ColumnType.parse(TypeText.orNull(column.type())) : column.type();
  }

  void copy(Version above) {
    boolean all = above.equals(Version.of(0));
    Map<Column, String> values = values();
    from.versionColumn()
        .ifPresent(
            source ->
                to.versionColumn().ifPresent(target -> values.put(target, cast(source, target))));
    boolean sameKey =
        from.schema().isKeyed() && to.schema().isKeyed() && keyOf(from).equals(keyOf(to));
    Optional<Column> deleted = from.schema().deleteColumn().filter(flag -> sameKey);
    deleted.ifPresent(
        source ->
            to.schema()
                .deleteColumn()
                .ifPresent(target -> values.put(target, cast(source, target))));
    String condition = (all ? "1" : from.above(above)) + " AND " + to.survivors(from);
    if (from.schema().isDistributed() || to.schema().isDistributed()) {
      throw new Stop(
          "it takes a person to copy rows behind a Distributed table. Run: INSERT INTO %s (%s) SELECT %s FROM %s WHERE %s"
              .formatted(
                  to.name().sql(),
                  Sql.names(values.keySet().stream().map(Column::name).toList()),
                  String.join(", ", values.values()),
                  deleted.isPresent() ? from.name().sql() : from.audited().visibleRows(),
                  condition));
    }
    new MigrationChecks(from.audited()).requireAllRowsVisible();
    from.awaitMutations();
    if (!sameKey && to.schema().isKeyed()) {
      requireKey(condition);
    }
    new MissingRows(from, to, values, condition)
        .insert(deleted.isPresent() && to.schema().deleteColumn().isPresent());
    if (all && !sameKey) {
      to.audited().truncates().carry(from.schema(), to.schema());
    }
  }

  private static Set<String> keyOf(EditedTable table) {
    return Set.copyOf(table.schema().storage().sortingKey());
  }

  /** A row of an append-only table may have no version, and then any change replaces it. */
  private static String cast(Column source, Column target) {
    String name = Sql.name(source.name());
    boolean needsOne = source.type().acceptsNull() && !target.type().acceptsNull();
    return "accurateCast(%s, %s)"
        .formatted(needsOne ? "ifNull(" + name + ", 0)" : name, Sql.text(target.type().text()));
  }

  /** Rows that share the new key would replace each other. */
  private void requireKey(String condition) {
    Definition target = to.definition();
    Set<String> key = target.withInputs(target.sortingColumns());
    key.removeAll(target.derivedColumns());
    key.removeIf(name -> to.schema().fields().flagged(name).isPresent());
    Map<Column, Column> given = shared();
    given.keySet().removeIf(column -> !key.contains(column.name()));
    List<String> faults = new ArrayList<>(List.of(given.size() < key.size() ? "1" : "count() > 1"));
    List<String> values = new ArrayList<>();
    given.forEach(
        (column, source) -> {
          values.add(Sql.name(source.name()));
          from.fields().flagOf(source).ifPresent(flag -> values.add(Sql.name(flag.name())));
          if (!column.type().acceptsNull()) {
            faults.add("isNull(" + Sql.name(source.name()) + ")");
          }
        });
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
