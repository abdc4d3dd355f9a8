package io.cdcwriter.internal.losing;

import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Lineage;
import io.cdcwriter.internal.schema.RowHash;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table's versions, at a cost that does not grow with it. It waits for no replica, since
 * nothing that is written depends on the answers.
 *
 * @param from the table, or a view's target under the table's column names
 * @param held the table's columns that it has
 * @param place names such a target at the end of a sentence
 */
record StoredVersions(Server server, Schema schema, String from, Set<String> held, String place) {
  private static final int SURVEYED_ROWS = 1_000_000;
  private static final int ROWS_TESTED_FOR_UNIQUENESS = 200_000;

  /** Fewer rows may have a version each by chance. */
  private static final int ROWS_THAT_SHOW_UNIQUENESS = 100;

  private static final Map<String, String> SETTINGS =
      Map.of(
          "transform_null_in", "1",
          "empty_result_for_aggregation_by_empty_set", "0",
          "aggregate_functions_null_for_empty", "0",
          "max_rows_to_read", "2000000",
          "read_overflow_mode", "break",
          "max_execution_time", "20",
          "readonly", "2",
          "cancel_http_readonly_queries_on_client_close", "1");

  private static final String COMPARISON =
      """
      SELECT maxIf(_cdc_version, _cdc_sent) AS sent,
        argMaxIf(_cdc_values, _cdc_version, _cdc_sent) AS sent_values,
        countIf(NOT _cdc_sent), maxIf(_cdc_version, NOT _cdc_sent),
        argMaxIf(_cdc_values, (_cdc_version, _cdc_values), NOT _cdc_sent) = sent_values,
        has(groupArrayIf(_cdc_version, NOT _cdc_sent), sent),
        has(groupArrayIf((_cdc_version, _cdc_values), NOT _cdc_sent), (sent, sent_values))
      FROM (SELECT %1$s, 1 AS _cdc_sent FROM %2$s
        UNION ALL SELECT %1$s, 0 FROM %3$s WHERE (%4$s) %5$s (SELECT %4$s FROM %2$s))
      GROUP BY _cdc_key HAVING max(_cdc_sent) = 1\
      """;

  /**
   * The versions that a table holds.
   *
   * @param lowest null if it is empty
   * @param whole false if it has more rows than were read
   */
  record Survey(@Nullable Rank lowest, @Nullable Rank highest, boolean whole) {}

  /**
   * A change, and what the table holds for its key.
   *
   * @param newest null if it holds nothing
   * @param showsSameValues whether the key's row is as the change would leave it
   * @param hasVersion whether it holds a row at the change's version
   * @param hasChange whether that row has the change's values
   */
  record Comparison(
      Rank sent,
      @Nullable Rank newest,
      boolean showsSameValues,
      boolean hasVersion,
      boolean hasChange) {
    /** A truncate stands for a tombstone of every key. */
    Comparison withTruncate(@Nullable Rank truncate) {
      return truncate == null || !sent.isBelow(truncate)
          ? this
          : new Comparison(sent, truncate.max(newest), showsSameValues, hasVersion, hasChange);
    }
  }

  StoredVersions(Server server, Schema schema) {
    this(server, schema, schema.name().sql(), schema.columns().keySet(), "");
  }

  /** Returns the views' targets that keep the latest row by the same key and version. */
  List<StoredVersions> copies(List<Column> key) {
    String version = schema.versionColumn().orElseThrow().name();
    List<String> needed =
        Stream.of(key.stream(), schema.versionColumn().stream(), schema.deleteColumn().stream())
            .flatMap(columns -> columns.map(Column::name))
            .toList();
    List<StoredVersions> copies = new ArrayList<>();
    for (Lineage.Fed fed : Lineage.ofTargets(schema.root(), column -> false)) {
      Definition table = fed.target().definition();
      Map<String, String> items = new LinkedHashMap<>();
      for (Column own : schema.columns().values()) {
        table.columns().values().stream()
            .filter(copy -> copy.type().text().equals(own.type().text()))
            .filter(copy -> fed.lineage().copies(own.name(), copy.name()))
            .forEach(
                copy ->
                    items.put(own.name(), Sql.name(copy.name()) + " AS " + Sql.name(own.name())));
      }
      // A constant in its key, such as a region, keeps the rows of other tables apart.
      boolean shared =
          table.sortingColumns().stream()
              .anyMatch(
                  name ->
                      schema.storage().columnsIn(fed.lineage().trace(Sql.name(name))).isEmpty());
      if (!shared
          && items.keySet().containsAll(needed)
          && table.engine().versionColumn().stream()
              .anyMatch(
                  name ->
                      fed.lineage().copies(version, name)
                          && !table.sortingColumns().contains(name))) {
        String rows =
            "(SELECT %s FROM %s)".formatted(String.join(", ", items.values()), table.name().sql());
        copies.add(
            new StoredVersions(
                server, schema, rows, items.keySet(), " in the view's target " + table.name()));
      }
    }
    return copies;
  }

  Survey survey() {
    String sql =
        "SELECT count(), min(%1$s), max(%1$s) FROM (SELECT %1$s FROM %2$s LIMIT %3$s)"
            .formatted(version(), from, SURVEYED_ROWS);
    Row row = server.select(query(sql)).get(0);
    return row.number(0) == 0
        ? new Survey(null, null, true)
        : new Survey(rank(row, 1), rank(row, 2), row.number(0) < SURVEYED_ROWS);
  }

  List<Comparison> compare(List<Column> key, BatchVersions.Sample sample) {
    List<Column> compared =
        sample.values().stream().filter(column -> held.contains(column.name())).toList();
    String values = compared.isEmpty() ? "1" : RowHash.ignoringSignOfZero(compared);
    // Zero stands for no row, as it does where the table has nothing for a key.
    String shown =
        schema
            .deleteColumn()
            .filter(Column::isWritable)
            .map(flag -> "if(%s = 1, 0, %s)".formatted(Sql.name(flag.name()), values))
            .orElse(values);
    String fields =
        "%s AS _cdc_key, %s AS _cdc_version, toUInt64(%s) AS _cdc_values"
            .formatted(RowHash.ignoringSignOfZero(key), version(), shown);
    String sql = COMPARISON.formatted(fields, Statement.BATCH, from, names(key), schema.in());
    return server.select(query(sql).withBatch(sample.block())).stream()
        .map(
            row ->
                new Comparison(
                    rank(row, 0),
                    row.number(2) == 0 ? null : rank(row, 3),
                    row.number(4) == 1 && (row.number(1) == 0 || !compared.isEmpty()),
                    row.number(5) == 1,
                    row.number(6) == 1))
        .toList();
  }

  /**
   * Returns the sample's versions that the table holds, if it has each version for one key only.
   */
  List<Rank> taken(List<Column> key, BatchVersions.Sample sample) {
    String sql =
        """
        SELECT uniqExact(%1$s) AS _cdc_versions, uniqExact(%1$s, %2$s) = _cdc_versions,
          groupUniqArrayIf(%1$s, %1$s IN (SELECT %1$s FROM %4$s))
        FROM (SELECT %3$s FROM %5$s LIMIT %6$s)\
        """
            .formatted(
                version(),
                RowHash.of(key),
                Stream.concat(Stream.of(version()), key.stream().map(part -> Sql.name(part.name())))
                    .distinct()
                    .collect(Collectors.joining(", ")),
                Statement.BATCH,
                from,
                ROWS_TESTED_FOR_UNIQUENESS);
    Row row = server.select(query(sql).withBatch(sample.block())).get(0);
    return row.number(0) >= ROWS_THAT_SHOW_UNIQUENESS && row.number(1) == 1
        ? ((List<?>) Objects.requireNonNull(row.values().get(2))).stream().map(Rank::of).toList()
        : List.of();
  }

  private String version() {
    return Sql.name(schema.versionColumn().orElseThrow().name());
  }

  private static String names(List<Column> columns) {
    return Sql.names(columns.stream().map(Column::name).toList());
  }

  private static Rank rank(Row row, int column) {
    return Rank.of(row.values().get(column));
  }

  private static Statement query(String sql) {
    return Statement.of("versions", sql).with(SETTINGS);
  }
}
