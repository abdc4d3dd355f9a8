package io.cdcwriter.internal.insert;

import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.RowHash;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.Statement;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Seeks an insert's rows in its table, by their values. */
record RowSearch(Server server, Schema schema, NativeBlock block) {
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
        .filter(column -> !schema.storesAsSent(column))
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
            .formatted(
                hash,
                Statement.BATCH,
                schema.name().sql(),
                RowHash.isInBatch(schema, columns()),
                condition);
    Statement query = Statement.of("look-up", sql).with(SETTINGS).with(settings).withBatch(block);
    Row row = new ConsistentReads(server, schema).select(query).get(0);
    long rows = row.number(0);
    return new Found(rows, row.number(1) == 1, rows == block.rows() && row.number(2) == 1);
  }
}
