package io.cdcwriter.internal.insert;

import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.RowHash;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Seeks an insert's rows in its table, by their values. */
record LookUp(Server server, Schema schema, NativeBlock block) {
  /**
   * What the table holds.
   *
   * @param rows how many of its rows equal one of the insert's
   * @param each whether each of the insert's rows is there
   * @param exact whether each is there just as often as in the insert
   */
  record Found(long rows, boolean each, boolean exact) {}

  private static final Map<String, String> SETTINGS =
      Map.of(
          "transform_null_in",
          "1",
          "empty_result_for_aggregation_by_empty_set",
          "0",
          "aggregate_functions_null_for_empty",
          "0",
          // A table whose key does not narrow the search must not be left scanning.
          "readonly",
          "2",
          "cancel_http_readonly_queries_on_client_close",
          "1");

  /** Returns why what is found would say nothing of the insert, if so. */
  Optional<String> obstacle() {
    if (!viewsTakeEveryResend()) {
      return Optional.of("they cannot be looked up in its views");
    }
    return columns().stream()
        .filter(column -> !isStoredAsSent(column))
        .map(
            column ->
                Sql.name(column.name())
                    + " is not stored as it is sent, so they cannot be looked up")
        .findFirst();
  }

  private boolean viewsTakeEveryResend() {
    return schema.views().stream().noneMatch(Target.View::hidden)
        && schema.views().stream()
            .flatMap(view -> Stream.ofNullable(view.target()))
            .flatMap(Target::withShards)
            .noneMatch(table -> table.keepsDuplicates() || OrphanTokens.canAriseIn(table));
  }

  /** A shard's column may be wider, which changes the hash. */
  private boolean isStoredAsSent(Column sent) {
    return schema
        .root()
        .withShards()
        .map(table -> table.definition().columns().get(sent.name()))
        .allMatch(
            column ->
                column != null
                    && column.isStored()
                    && column.type().text().equals(sent.type().text()));
  }

  private List<Column> columns() {
    Map<String, Column> all = schema.columns();
    return block.columns().stream()
        .map(column -> Objects.requireNonNull(all.get(column.name())))
        .toList();
  }

  Found run() {
    return among("1");
  }

  /** Seeks them among the rows that meet a condition. */
  Found among(String condition) {
    return run(condition, Map.of());
  }

  /** Seeks them among the rows that FINAL shows. */
  Found amongShown() {
    return run("1", Map.of("final", "1", "optimize_move_to_prewhere_if_final", "0"));
  }

  private Found run(String condition, Map<String, String> settings) {
    String hash = RowHash.ignoringSignOfZero(columns());
    String sql =
        """
        SELECT count(), uniqExact(%1$s) = (SELECT uniqExact(%1$s) FROM %2$s),
          sum(%1$s) = (SELECT sum(%1$s) FROM %2$s) FROM %3$s WHERE %4$s AND %5$s"""
            .formatted(hash, Statement.BATCH, schema.name().sql(), conditions(hash), condition);
    Statement query = Statement.of("look-up", sql).with(SETTINGS).with(settings).withBatch(block);
    Row row = new ConsistentReads(server, schema).select(query).get(0);
    long rows = row.number(0);
    return new Found(rows, row.number(1) == 1, rows == block.rows() && row.number(2) == 1);
  }

  /** The hash decides. The key's columns only spare the server a scan. */
  private String conditions(String hash) {
    Definition storage = schema.storage();
    Set<String> keys = storage.sortingColumns();
    keys.addAll(storage.columnsIn(storage.partitionKey()));
    List<String> compared = new ArrayList<>();
    columns().stream()
        .filter(column -> keys.contains(column.name()))
        // An index does not find NaN.
        .filter(column -> !column.type().text().contains("Float"))
        .forEach(column -> compared.add(Sql.name(column.name())));
    compared.add(hash);
    return compared.stream()
        .map(sql -> "%s %s (SELECT %s FROM %s)".formatted(sql, schema.in(), sql, Statement.BATCH))
        .collect(Collectors.joining(" AND "));
  }
}
