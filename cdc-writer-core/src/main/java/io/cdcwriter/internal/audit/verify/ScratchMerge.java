package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.CdcException;
import io.cdcwriter.audit.MergeTest;
import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.audit.table.Columns;
import io.cdcwriter.internal.audit.verify.SourceBatch.Unfit;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Session;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Replays a key's rows and a sentinel in a scratch table. That has the real one's keys and engine
 * arguments, and no replicas, views or TTL. A column of its own tells where each row came from.
 */
public final class ScratchMerge {
  private static final Column ORIGIN = Columns.plain("_cdc_writer_origin", "String");

  private final AuditedTable audited;

  /** The scratch table's rows are on one server, whatever a load balancer does. */
  private final Session session;

  public ScratchMerge(AuditedTable audited) {
    this.audited = audited;
    session = Session.onOneServer(audited.server());
  }

  @SuppressWarnings("NullAway") // javac 17 hides the nullness of type arguments in another jar.
  public MergeTest run(KeyRows rows) {
    Schema schema = audited.schema();
    audited.requireReplacing();
    audited.requireKeysWithoutSecrets();
    if (!audited.services().settings().allowDdl()) {
      throw new CdcException("that takes a scratch table, and DDL is switched off");
    }
    if (rows.stored().isEmpty()) {
      throw new CdcException("a key has no stored row to compete with");
    }
    List<Column> columns = Columns.union(KeyRows.engineColumns(schema), List.of(ORIGIN));
    Map<String, @Nullable Object> sentinel = sentinel(rows);
    TableName scratch =
        new TableName(
            schema.name().database(),
            "_cdc_writer_merge_test_" + UUID.randomUUID().toString().substring(0, 8));

    try {
      execute(create(scratch, schema.storage(), columns));
      List<List<@Nullable Object>> copies =
          rows.stored().stream().map(row -> values(columns, row.values(), row.part())).toList();
      insert(scratch, audited.block(columns, copies));
      insert(
          scratch, audited.block(columns, List.of(values(columns, sentinel, MergeTest.SENTINEL))));
      execute("OPTIMIZE TABLE " + scratch.sql() + " FINAL");
      Statement query =
          audited.statement(
              "SELECT %s FROM %s FINAL ORDER BY 1".formatted(ORIGIN.name(), scratch.sql()));
      List<Row> winners = new ArrayList<>();
      send(parameters -> winners.addAll(audited.server().select(query.with(parameters))));
      return new MergeTest(
          rows.key(),
          schema.storage().engine().versionColumn().map(sentinel::get).orElse(null),
          winners.stream().map(row -> row.text(0)).toList());
    } finally {
      execute("DROP TABLE IF EXISTS " + scratch.sql() + " SYNC");
    }
  }

  @SuppressWarnings("NullAway") // javac 17 hides the nullness of type arguments in another jar.
  private static Map<String, @Nullable Object> sentinel(KeyRows rows) {
    Map<String, @Nullable Object> sentinel =
        new HashMap<>(
            rows.visible().isEmpty()
                ? rows.stored().get(rows.stored().size() - 1).values()
                : rows.visible().get(0));
    sentinel.putAll(rows.expected());
    rows.audited().schema().deleteColumn().ifPresent(flag -> sentinel.put(flag.name(), false));
    for (Object value : sentinel.values()) {
      if (value instanceof Unfit unfit) {
        throw new CdcException(unfit.reason());
      }
    }
    return sentinel;
  }

  private static List<@Nullable Object> values(
      List<Column> columns, Map<String, @Nullable Object> row, String origin) {
    List<@Nullable Object> values = new ArrayList<>();
    columns.forEach(column -> values.add(column.equals(ORIGIN) ? origin : row.get(column.name())));
    return values;
  }

  private static String create(TableName scratch, Definition real, List<Column> columns) {
    return ("CREATE TABLE IF NOT EXISTS %s (%s) ENGINE = ReplacingMergeTree(%s)%s ORDER BY (%s)"
            + " SETTINGS allow_nullable_key = 1")
        .formatted(
            scratch.sql(),
            columns.stream()
                .map(column -> Sql.name(column.name()) + " " + column.type().text())
                .collect(Collectors.joining(", ")),
            String.join(", ", real.engine().arguments()),
            real.partitionKey().isEmpty() ? "" : " PARTITION BY " + real.partitionKey(),
            String.join(", ", real.sortingKey()));
  }

  private void insert(TableName scratch, NativeBlock block) {
    send(
        parameters -> {
          Map<String, String> settings = new HashMap<>(parameters);
          settings.put("log_comment", "cdc-writer audit");
          settings.put("max_partitions_per_insert_block", "0");
          settings.put("optimize_on_insert", "0");
          audited.server().insert(scratch, block, settings);
        });
  }

  private void execute(String sql) {
    send(parameters -> audited.server().execute(audited.statement(sql).with(parameters)));
  }

  private void send(Consumer<Map<String, String>> request) {
    audited.retry().run(() -> session.send(request));
  }
}
