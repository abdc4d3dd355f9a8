package io.cdcwriter.internal.audit.table;

import io.cdcwriter.CdcException;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.codec.column.NativeReader;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Engine;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.state.TruncateLog;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The table under audit as one call found it, and the way to ask the server about it.
 *
 * @param only the columns that the caller has asked for; empty for all
 */
public record AuditedTable(
    Services services, Schema schema, TableConfig config, Scope scope, Set<String> only) {
  /** These statements read whole tables, which the request timeout is not meant for. */
  private static final Duration TIMEOUT = Duration.ofHours(12);

  /** A profile could otherwise make FINAL show a row that has been replaced. */
  private static final Map<String, String> SETTINGS =
      Map.of(
          "do_not_merge_across_partitions_select_final", "0",
          "use_skip_indexes_if_final", "0",
          "optimize_move_to_prewhere_if_final", "0",
          "transform_null_in", "1");

  public static AuditedTable load(
      Services services, TableName name, TableConfig config, Scope scope) {
    Schema schema = schemaOf(services, name);
    if (schema.root().definition().isHidden() || schema.storage().isHidden()) {
      throw new CdcException("the user's grants hide its definition. Grant SELECT on all of it.");
    }
    config.requireColumns(schema);
    Set<String> only = new LinkedHashSet<>();
    for (String column : scope.columns()) {
      List<String> matches =
          schema.columns().containsKey(column) ? List.of(column) : schema.fields().match(column);
      if (matches.size() != 1) {
        throw new CdcException("it has no one column named " + Sql.name(column));
      }
      only.addAll(matches);
      schema.fields().flagOf(matches.get(0)).ifPresent(flag -> only.add(flag.name()));
    }
    return new AuditedTable(services, schema, config, scope, only);
  }

  private static Schema schemaOf(Services services, TableName name) {
    return services
        .settings()
        .openRetry()
        .call(() -> services.catalog().load(name))
        .orElseThrow(() -> new Catalog.Missing(name));
  }

  public Schema reload(TableName name) {
    return schemaOf(services, name);
  }

  public void requireUnaltered() {
    if (!reload(schema.name()).fingerprints().equals(schema.fingerprints())) {
      throw new CdcException("its definition changed meanwhile. Run this again.");
    }
  }

  public void requireReplacing() {
    if (!schema.isKeyed()) {
      throw new CdcException(
          "its engine is %s, in which no row replaces another"
              .formatted(schema.storage().engine().name()));
    }
  }

  /** As it is printed, such a key would fail, or place the rows elsewhere. */
  public void requireKeysWithoutSecrets() {
    Definition table = schema.storage();
    if (Expressions.hasSecret(table.sortingKey() + table.partitionKey())) {
      throw new CdcException("its sorting or partition key holds a secret that the server hides");
    }
  }

  public Server server() {
    return services.server();
  }

  /** Returns the way to run a statement that reads the table's rows. */
  public ConsistentReads rows() {
    return new ConsistentReads(server(), schema);
  }

  public TruncateLog truncates() {
    return TruncateLog.of(schema.name(), services.ddl(sql -> {}));
  }

  public Retry retry() {
    return services.settings().retry().observedBy(fault -> tell("retrying: " + fault.getMessage()));
  }

  public void tell(String progress) {
    scope.progress().accept(progress);
  }

  /** Returns how much memory one stage of the work may hold. */
  public long stageBytes() {
    return services.settings().batchBytes();
  }

  public List<Column> storedColumns() {
    return schema.columns().values().stream().filter(Column::isStored).toList();
  }

  /** Whether rows with equal sorting keys become one. */
  public boolean merges() {
    Engine.Family family = schema.storage().engine().family();
    return family == Engine.Family.REPLACING || family == Engine.Family.COMBINING;
  }

  /** Returns the FROM clause for the rows that a reader sees. */
  public String visibleRows() {
    return schema.name().sql() + (merges() ? " FINAL" : "");
  }

  /** Returns a condition that the expressions are a row of the attached block. */
  public String inBatch(String expressions) {
    return "(%s) %s (SELECT * FROM %s)".formatted(expressions, schema.in(), Statement.BATCH);
  }

  public Statement statement(String sql) {
    return Statement.of("audit", sql).with(DryRun.SETTINGS).with(SETTINGS).withTimeout(TIMEOUT);
  }

  Statement statement(String sql, NativeBlock batch) {
    return statement(sql)
        .withBatch(batch)
        .withTimeout(services.settings().connection().requestTimeout());
  }

  public List<Row> select(String sql) {
    return retry().call(() -> server().select(statement(sql)));
  }

  /** Encodes values that were decoded, to which the table's options no longer apply. */
  public NativeBlock block(List<Column> columns, List<? extends List<@Nullable Object>> rows) {
    List<NativeBlock.Column> encoded = new ArrayList<>();
    for (Column column : columns) {
      int index = encoded.size();
      encoded.add(
          encode(column, schema.strictRules(), rows.stream().map(row -> row.get(index)).toList()));
    }
    return new NativeBlock(rows.size(), encoded);
  }

  /** Returns a caller's value as the column would store it. It is never clamped or replaced. */
  public Object asStored(Column column, Object value) {
    ValueRules exact = config.rules(schema).apply(column).withoutFallback();
    return Objects.requireNonNull(decode(encode(column, exact, List.of(value)), 1).get(0));
  }

  public List<@Nullable Object> decode(NativeBlock.Column column, int rows) {
    return NativeReader.decode(column, rows, schema.serverZone());
  }

  private static NativeBlock.Column encode(Column column, ValueRules rules, List<?> values) {
    try {
      ColumnEncoder data = ColumnEncoder.of(column.type(), rules, values);
      return new NativeBlock.Column(column.name(), column.type(), data);
    } catch (BadValueException e) {
      throw new CdcException(reason(column, e));
    }
  }

  public static String reason(Column column, BadValueException cause) {
    return "column %s %s: %s".formatted(Sql.name(column.name()), column.type(), cause.getMessage());
  }
}
