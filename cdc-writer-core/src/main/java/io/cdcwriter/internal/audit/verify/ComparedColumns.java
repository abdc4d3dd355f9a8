package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.audit.table.Columns;
import io.cdcwriter.internal.audit.table.DeleteMarker;
import io.cdcwriter.internal.codec.type.TypedValue;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The columns of a comparison. A source row is {@code given} and a stored row is {@code fetched};
 * both start with {@code compared}, which starts with {@code key}.
 *
 * @param sent the columns that any row of the source has
 * @param keyless whether the table has no key, so that all the compared columns stand in for one
 * @param marker how the table shows deleted rows that its engine does not hide
 */
public record ComparedColumns(
    Set<Column> sent,
    List<Column> key,
    List<Column> compared,
    List<Column> given,
    List<Column> fetched,
    boolean keyless,
    Optional<DeleteMarker> marker,
    QueryTarget query) {

  static ComparedColumns of(
      AuditedTable audited, SourceBatch batch, Set<Column> sent, boolean forRepair) {
    boolean keyless = batch.key().isEmpty();
    Optional<Column> flag = audited.schema().deleteColumn();
    List<Column> compared =
        Columns.union(
            batch.key(),
            audited.storedColumns().stream()
                .filter(column -> sent.contains(column) && !flag.equals(Optional.of(column)))
                .filter(
                    column -> audited.only().isEmpty() || audited.only().contains(column.name()))
                .toList());
    List<Column> readable =
        audited.storedColumns().stream().filter(column -> column.type().supported()).toList();
    if (compared.isEmpty()) {
      compared = readable; // The source is empty, and the table's rows still need a name.
    }
    List<Column> key = keyless ? compared : batch.key();
    List<Column> inputs =
        sent.stream().filter(column -> column.kind() == Column.Kind.EPHEMERAL).toList();
    return new ComparedColumns(
        Set.copyOf(sent),
        key,
        compared,
        forRepair ? Columns.union(compared, inputs) : compared,
        forRepair ? Columns.union(compared, readable) : compared,
        keyless,
        DeleteMarker.of(audited.schema(), sent),
        batch.query());
  }

  /** Returns a condition that a visible row is not deleted. */
  String live() {
    return marker.map(other -> other.layout().live()).orElse("1");
  }

  /** Returns a row's value in the one spelling that all equal values have. */
  @Nullable Object normal(List<@Nullable Object> row, int index) {
    UnaryOperator<String> spelling = query.spellings().get(compared.get(index));
    return spelling == null ? row.get(index) : respelt(row.get(index), spelling);
  }

  private static @Nullable Object respelt(@Nullable Object value, UnaryOperator<String> spelling) {
    if (value instanceof TypedValue typed) {
      return respelt(typed.value(), spelling);
    }
    if (value instanceof List<?> list) {
      return list.stream().map(element -> respelt(element, spelling)).toList();
    }
    try {
      return value instanceof String text ? spelling.apply(text) : value;
    } catch (RuntimeException noSuchValue) {
      return value;
    }
  }

  List<@Nullable Object> keyOf(List<@Nullable Object> row) {
    List<@Nullable Object> values = new ArrayList<>(key.size());
    while (values.size() < key.size()) {
      values.add(normal(row, values.size()));
    }
    return values;
  }

  /** Whether an expression of the table reads nothing but the key, and what is computed from it. */
  public boolean decides(Definition table, String expression) {
    for (String name : table.columnsIn(expression)) {
      Column column = Objects.requireNonNull(table.columns().get(name));
      boolean follows =
          !Columns.names(sent).contains(name)
              && !table.columnsIn(column.expression()).isEmpty()
              && decides(table, column.expression());
      if (!follows && !Columns.names(key).contains(name)) {
        return false;
      }
    }
    return true;
  }
}
