package io.cdcwriter.internal.deliver;

import io.cdcwriter.internal.codec.NativeBlock;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.RowHash;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** Seeks an insert's rows in an append-only table, by their values. */
record LookUp(Server server, Retry retry, Schema schema) {
  /**
   * What the table holds.
   *
   * @param rows how many of its rows equal one of the insert's
   * @param exact whether each is there just as often as in the insert
   */
  record Found(long rows, boolean exact) {}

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

  Found run(NativeBlock block) {
    Map<String, Column> all = schema.columns();
    List<Column> stored =
        block.columns().stream()
            .map(column -> Objects.requireNonNull(all.get(column.name())))
            .filter(Column::isStored)
            .toList();
    String hash = RowHash.of(stored);
    String sql =
        "SELECT count(), sum(%s) = (SELECT sum(%s) FROM %s) FROM %s WHERE %s"
            .formatted(hash, hash, Statement.BATCH, schema.name().sql(), conditions(stored, hash));
    Statement query = Statement.of("look-up", sql).with(SETTINGS).withBatch(block);
    Row row = retry.call(() -> server.select(query)).get(0);
    return new Found(row.number(0), row.number(0) == block.rows() && row.number(1) == 1);
  }

  /** The hash decides. The key's columns only spare the server a scan. */
  private String conditions(List<Column> stored, String hash) {
    Definition storage = schema.storage();
    Set<String> keys = storage.sortingColumns();
    keys.addAll(storage.columnsIn(storage.partitionKey()));
    List<String> compared = new ArrayList<>();
    stored.stream()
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
