package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.audit.table.Columns;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * The columns of a comparison. A source row is {@code given} and a stored row is {@code fetched};
 * both start with {@code compared}, which starts with {@code key}.
 *
 * @param sent the columns that any row of the source has
 */
public record ComparedColumns(
    Set<Column> sent,
    List<Column> key,
    List<Column> compared,
    List<Column> given,
    List<Column> fetched) {

  static ComparedColumns of(
      AuditedTable audited, List<Column> key, Set<Column> sent, boolean forRepair) {
    Optional<Column> flag = audited.schema().deleteColumn();
    List<Column> compared =
        Columns.union(
            key,
            audited.storedColumns().stream()
                .filter(column -> sent.contains(column) && !flag.equals(Optional.of(column)))
                .filter(
                    column -> audited.only().isEmpty() || audited.only().contains(column.name()))
                .toList());
    if (!forRepair) {
      return new ComparedColumns(Set.copyOf(sent), key, compared, compared, compared);
    }
    List<Column> inputs =
        sent.stream().filter(column -> column.kind() == Column.Kind.EPHEMERAL).toList();
    List<Column> readable =
        audited.storedColumns().stream().filter(column -> column.type().supported()).toList();
    return new ComparedColumns(
        Set.copyOf(sent),
        key,
        compared,
        Columns.union(compared, inputs),
        Columns.union(compared, readable));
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
