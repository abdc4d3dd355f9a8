package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.CdcException;
import io.cdcwriter.audit.Explanation.StoredRow;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.audit.table.Columns;
import io.cdcwriter.internal.audit.table.DeleteMarker;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.codec.value.ValueCopier;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Engine;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that a table holds for one key.
 *
 * @param expected the values that the caller gave beside the key
 * @param shown the columns that the caller gets to see
 * @param stored the physical rows, by version and then in the order of their insertion
 */
public record KeyRows(
    AuditedTable audited,
    Map<String, @Nullable Object> key,
    Map<String, @Nullable Object> expected,
    List<Column> shown,
    List<Map<String, @Nullable Object>> visible,
    List<StoredRow> stored) {

  public static KeyRows read(AuditedTable audited, Map<String, ? extends @Nullable Object> row) {
    List<KeyRows> found = new ArrayList<>();
    SourceBatch.read(
        audited, SourceRows.of(List.of(row)), batch -> found.add(read(audited, batch)));
    return found.get(0);
  }

  private static KeyRows read(AuditedTable audited, SourceBatch batch) {
    Schema schema = audited.schema();
    ComparedColumns layout = ComparedColumns.of(audited, batch, batch.sent(), true);
    List<@Nullable Object> given = batch.values(layout.compared(), batch.allRows()).get(0);
    Map<String, @Nullable Object> expected = Columns.toMap(layout.compared(), given);
    Columns.names(layout.key()).forEach(expected::remove);

    List<Column> shown = new ArrayList<>(layout.fetched());
    shown.removeIf(
        column ->
            expected.isEmpty()
                ? !audited.only().isEmpty() && !audited.only().contains(column.name())
                : !expected.containsKey(column.name()));
    shown.removeAll(layout.key());
    schema.versionColumn().ifPresent(shown::remove);
    schema.deleteColumn().ifPresent(shown::remove);
    List<Column> marker = layout.marker().map(DeleteMarker::column).stream().toList();
    List<Column> read =
        Columns.union(
            Columns.union(shown, engineColumns(schema)), Columns.union(layout.key(), marker));

    NativeBlock key = audited.block(layout.key(), List.of(given));
    String where = " WHERE " + audited.inBatch(Columns.sql(layout.key()));
    String live = audited.visibleRows() + where + " AND " + layout.live();
    List<Map<String, @Nullable Object>> visible =
        fetch(audited, Columns.sql(read) + " FROM " + live, key).stream()
            .map(row -> Columns.toMap(read, row.values()))
            .toList();
    String physical =
        "%s, %s FROM %s%s ORDER BY %s"
            .formatted(
                Columns.sql(read),
                schema.isDistributed()
                    ? "concat('shard ', toString(_shard_num), ' ', _part)"
                    : "_part",
                schema.name().sql(),
                where,
                String.join(", ", schema.precedence()));
    List<StoredRow> stored =
        fetch(audited, physical, key).stream()
            .map(row -> storedRow(schema, layout, read, row))
            .toList();
    return new KeyRows(
        audited, Columns.shown(layout.key(), given), expected, shown, visible, stored);
  }

  /** Returns the columns by which the engine picks a winner. */
  static List<Column> engineColumns(Schema schema) {
    return Columns.union(
        RowLocation.position(schema),
        Stream.concat(schema.versionColumn().stream(), schema.deleteColumn().stream()).toList());
  }

  @SuppressWarnings("NullAway") // javac 17 hides the nullness of type arguments in another jar.
  private static StoredRow storedRow(
      Schema schema, ComparedColumns layout, List<Column> columns, Row row) {
    Map<String, @Nullable Object> values = Columns.toMap(columns, row.values());
    Engine engine = schema.storage().engine();
    return new StoredRow(
        row.text(columns.size()),
        engine.versionColumn().map(values::get).orElse(null),
        Engine.isDeleted(engine.deleteColumn().map(values::get).orElse(null))
            || layout.marker().filter(m -> m.isDeleted(values.get(m.column().name()))).isPresent(),
        values);
  }

  private static List<Row> fetch(AuditedTable audited, String query, NativeBlock key) {
    Statement statement =
        audited.statement("SELECT " + query).with(Map.of("max_block_size", "1024")).withBatch(key);
    return audited
        .retry()
        .call(
            () -> {
              List<Row> rows = new ArrayList<>();
              ValueCopier meter = new ValueCopier(audited.services().settings().memoryBudget());
              audited
                  .rows()
                  .select(
                      statement,
                      row -> {
                        try {
                          meter.copy(row.values());
                        } catch (BadValueException e) {
                          throw new CdcException(
                              "the key's rows exceed the memory budget. Ask for fewer columns.");
                        }
                        rows.add(row);
                      });
              return rows;
            });
  }

  /** Returns the part of a row that the caller gets to see. */
  Map<String, @Nullable Object> show(Map<String, @Nullable Object> row) {
    List<@Nullable Object> values = new ArrayList<>();
    shown.forEach(column -> values.add(row.get(column.name())));
    return Columns.shown(shown, values);
  }
}
