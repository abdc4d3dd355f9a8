package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.Wire;
import io.cdcwriter.internal.codec.type.ColumnType;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;

/** One block of the Native format, as an insert or an external table takes it over HTTP. */
public record NativeBlock(int rows, List<Column> columns) {
  public record Column(String name, ColumnType type, ColumnEncoder data) {}

  public NativeBlock {
    columns = List.copyOf(columns);
  }

  public List<String> names() {
    return columns.stream().map(Column::name).toList();
  }

  /** Returns the number of bytes that {@link #writeTo} writes. */
  public long size() {
    long size = Wire.varIntSize(columns.size()) + (long) Wire.varIntSize(rows);
    for (Column column : columns) {
      size += Wire.stringSize(column.name());
      size += Wire.stringSize(column.type().text());
      size += column.data().size();
    }
    return size;
  }

  /**
   * Writes the block. Every call writes the same bytes.
   *
   * @throws IllegalStateException a column has another number of rows; nothing was written
   */
  public void writeTo(OutputStream out) throws IOException {
    for (Column column : columns) {
      if (column.data().rows() != rows) {
        throw new IllegalStateException(
            "Column " + column.name() + " has " + column.data().rows() + " rows, not " + rows);
      }
    }
    Wire.writeVarInt(out, columns.size());
    Wire.writeVarInt(out, rows);
    for (Column column : columns) {
      Wire.writeString(out, column.name());
      Wire.writeString(out, column.type().text());
      column.data().writeTo(out);
    }
  }

  public void release() {
    columns.forEach(column -> column.data().release());
  }
}
