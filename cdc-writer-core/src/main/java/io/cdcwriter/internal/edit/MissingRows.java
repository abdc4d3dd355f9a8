package io.cdcwriter.internal.edit;

import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.RowHash;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;

/**
 * Gives a table the rows of another that it lacks, so that doing it again adds nothing.
 *
 * @param values the columns of {@code to} that are filled, each with its SQL over {@code from}
 * @param condition picks the rows of {@code from}
 */
record MissingRows(EditedTable from, EditedTable to, Map<Column, String> values, String condition) {
  /** Bounds the server's memory, which holds a hash for each row of a pass. */
  private static final long ROWS_PER_PASS = 10_000_000;

  /** Adds them as any insert would. */
  void insert(boolean withTombstones) {
    if (to.schema().isKeyed()) {
      insertInto(to.name(), withTombstones);
      return;
    }
    staged(
        false,
        stage ->
            stage.execute(
                "INSERT INTO %1$s (%2$s) SELECT %2$s FROM %3$s"
                    .formatted(to.name().sql(), names(), stage.name().sql())));
  }

  /** Adds rows that the table's views have seen already. */
  void attach() {
    staged(true, stage -> WorkTables.linkPartitions("ATTACH", stage, to.name()));
  }

  /** Of two processes, the later drops the other's rows before it looks for what is missing. */
  private void staged(boolean withTombstones, Consumer<EditedTable> add) {
    WorkTables stages = new WorkTables(to, "rows");
    EditedTable stage = stages.create("", List.of(), "copy rows from " + from.name());
    stages.list().stream().filter(other -> !other.equals(stage.name())).forEach(stages::drop);
    stages.fill(
        stage.name(),
        () -> {
          insertInto(stage.name(), withTombstones);
          add.accept(stage);
        });
    stages.drop(stage.name());
  }

  private String names() {
    return Sql.names(values.keySet().stream().map(Column::name).toList());
  }

  private void insertInto(TableName table, boolean withTombstones) {
    List<String> sources = new ArrayList<>();
    if (withTombstones) {
      tombstones().ifPresent(sources::add);
    }
    sources.add(from.audited().visibleRows() + " WHERE " + condition);
    long rows =
        to.select("SELECT ifNull((SELECT count() FROM " + to.name().sql() + "), 0)")
            .get(0)
            .number(0);
    long passes = rows / ROWS_PER_PASS + 1;
    for (String source : sources) {
      for (long pass = 0; pass < passes; pass++) {
        String sql =
            "INSERT INTO %s (%s) %s".formatted(table.sql(), names(), missing(source, pass, passes));
        from.execute(sql, to.schema());
      }
    }
  }

  /** Leaves out those that lost a tie, which they would win by coming later. */
  private Optional<String> tombstones() {
    Definition table = from.definition();
    List<String> rank = new ArrayList<>(table.sortingKey());
    table.engine().versionColumn().map(Sql::name).ifPresent(rank::add);
    return table
        .engine()
        .deleteColumn()
        .map(
            flag ->
                ("%1$s WHERE %2$s AND %3$s AND (%4$s) NOT IN (SELECT %4$s FROM %1$s FINAL"
                        + " WHERE (%4$s) IN (SELECT %4$s FROM %1$s WHERE %2$s))")
                    .formatted(
                        table.name().sql(), Sql.name(flag), condition, String.join(", ", rank)));
  }

  private String missing(String source, long pass, long passes) {
    List<Column> aliases = new ArrayList<>();
    List<String> offered = new ArrayList<>();
    List<String> present = new ArrayList<>();
    for (Column column : values.keySet()) {
      String alias = "_cdc_column" + aliases.size();
      aliases.add(new Column(alias, column.type(), Column.Kind.ORDINARY, ""));
      offered.add(values.get(column) + " AS " + alias);
      present.add(Sql.name(column.name()) + " AS " + alias);
    }
    String names = Sql.names(aliases.stream().map(Column::name).toList());
    String hash = RowHash.ignoringSignOfZero(aliases);
    // Without a key, a row that is there twice is wanted twice.
    String id =
        to.schema().isKeyed()
            ? hash
            : "(%1$s, row_number() OVER (PARTITION BY %1$s))".formatted(hash);
    BinaryOperator<String> rows =
        (items, clauses) ->
            "(SELECT *, %s AS _cdc_id FROM (SELECT %s FROM %s) WHERE %s %% %s = %s)"
                .formatted(id, items, clauses, hash, passes, pass);
    return "SELECT %s FROM %s WHERE _cdc_id NOT IN (SELECT _cdc_id FROM %s)"
        .formatted(
            names,
            rows.apply(String.join(", ", offered), source),
            rows.apply(String.join(", ", present), to.name().sql()));
  }
}
