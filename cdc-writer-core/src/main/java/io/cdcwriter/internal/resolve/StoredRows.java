package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.transport.Row;
import java.util.List;

/**
 * What a read-back found: the newest row, or tombstone, at each position of each key.
 *
 * @param bytes an estimate of the heap that it takes
 */
public record StoredRows(List<String> columns, List<Row> rows, long bytes) {
  static final StoredRows NONE = new StoredRows(List.of(), List.of(), 0);

  /** Returns the columns whose values would not be the same once they were written again. */
  List<String> inexact(Row row) {
    return row.values().size() > columns.size() ? row.texts(columns.size()) : List.of();
  }
}
