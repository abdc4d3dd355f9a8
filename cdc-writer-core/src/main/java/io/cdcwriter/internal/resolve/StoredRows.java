package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.transport.Row;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a read-back found: the newest row, or tombstone, at each position of each key.
 *
 * @param bytes an estimate of the heap that it takes
 */
public record StoredRows(List<String> columns, List<Row> rows, long bytes) {
  static final StoredRows NONE = new StoredRows(List.of(), List.of(), 0);

  /** Returns the types of the paths of a JSON column, if it had to be read as text. */
  Optional<Map<?, ?>> pathTypes(Row row, String column) {
    return row.values().size() > columns.size()
            && row.values().get(columns.size()) instanceof Map<?, ?> byColumn
            && byColumn.get(column) instanceof Map<?, ?> types
        ? Optional.of(types)
        : Optional.empty();
  }
}
