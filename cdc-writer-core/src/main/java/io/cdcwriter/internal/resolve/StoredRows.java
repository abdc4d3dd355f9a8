package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.transport.Row;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * What a read-back found: the newest row, or tombstone, at each position of each key.
 *
 * @param bytes an estimate of the heap that it takes
 */
public record StoredRows(List<String> columns, List<Row> rows, long bytes) {
  static final StoredRows NONE = new StoredRows(List.of(), List.of(), 0);

  /** Returns the types of the paths of each JSON column that had to be read as text. */
  Map<?, ?> pathTypes(Row row) {
    return row.values().size() > columns.size()
            && row.values().get(columns.size()) instanceof Map<?, ?> byColumn
        ? byColumn
        : Collections.emptyMap();
  }
}
