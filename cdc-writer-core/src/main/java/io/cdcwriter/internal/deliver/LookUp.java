package io.cdcwriter.internal.deliver;

import io.cdcwriter.internal.codec.NativeBlock;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.RowHash;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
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
record LookUp(Server server, Retry retry, Schema schema) {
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

  /**
   * Whether the views take every resend and count none twice, so that only the table is in doubt.
   */
  boolean speaksForViews() {
    return schema.views().stream().noneMatch(Target.View::hidden)
        && schema.views().stream()
            .flatMap(view -> Stream.ofNullable(view.target()))
            .flatMap(Target::withShards)
            .noneMatch(table -> table.keepsDuplicates() || OrphanTokens.canAriseIn(table));
  }

  /** Returns nothing if the table cannot tell, or not soon, or not to this user. */
  Optional<Found> tryTo(NativeBlock block) {
    try {
      return speaksForViews() ? Optional.of(run(block, retry.brief())) : Optional.empty();
    } catch (ServerFault fault) {
      return Optional.empty();
    }
  }

  Found run(NativeBlock block) {
    return run(block, retry);
  }

  private Found run(NativeBlock block, Retry patience) {
    Map<String, Column> all = schema.columns();
    List<Column> stored =
        block.columns().stream()
            .map(column -> Objects.requireNonNull(all.get(column.name())))
            .filter(Column::isStored)
            .toList();
    String hash = RowHash.of(stored);
    String sql =
        """
        SELECT count(), uniqExact(%1$s) = (SELECT uniqExact(%1$s) FROM %2$s),
          sum(%1$s) = (SELECT sum(%1$s) FROM %2$s) FROM %3$s WHERE %4$s"""
            .formatted(hash, Statement.BATCH, schema.name().sql(), conditions(stored, hash));
    Statement query = Statement.of("look-up", sql).with(SETTINGS).withBatch(block);
    Row row = patience.call(() -> server.select(query)).get(0);
    long rows = row.number(0);
    return new Found(rows, row.number(1) == 1, rows == block.rows() && row.number(2) == 1);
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
