package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Wire;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import java.io.IOException;
import java.io.OutputStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The JSON type: as text, or path by path if its values are {@link StoredJson}. One column cannot
 * mix the two.
 */
final class JsonColumnEncoder extends Encoder {
  private final StorageType.Json shape;
  private final EncodeContext context;

  /** Has a row for each row in either case, and so counts them. */
  private final JsonEncoder text;

  private final Map<String, Encoder> typed = new LinkedHashMap<>();
  private final Map<String, Encoder> untyped = new LinkedHashMap<>();
  private boolean hasText;
  private boolean byPath;

  JsonColumnEncoder(StorageType.Json shape, EncodeContext context, int expectedRows) {
    this.shape = shape;
    this.context = context;
    text = new JsonEncoder(shape, context, expectedRows);
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (value instanceof StoredJson ? hasText : byPath) {
      throw new IllegalStateException("A column cannot mix stored JSON with other JSON");
    }
    if (value instanceof StoredJson stored) {
      appendPaths(stored.paths());
    } else {
      text.append(value);
      hasText = true;
    }
  }

  private void appendPaths(Map<String, @Nullable Object> values) throws BadValueException {
    if (!byPath) {
      byPath = true;
      for (String path : StoredJson.typedPaths(shape)) {
        ColumnType type = Objects.requireNonNull(shape.typedPaths().get(path));
        typed.put(path, padded(Encoders.create(type, context, 1)));
      }
    }
    for (String path : values.keySet()) {
      if (!typed.containsKey(path) && !untyped.containsKey(path)) {
        untyped.put(path, padded(new DynamicEncoder(context, 1)));
      }
    }
    for (Map<String, Encoder> columns : List.of(typed, untyped)) {
      for (Map.Entry<String, Encoder> column : columns.entrySet()) {
        column.getValue().append(values.get(column.getKey()));
      }
    }
    text.appendDefault();
  }

  private Encoder padded(Encoder column) throws BadValueException {
    for (int row = 0; row < text.rows(); row++) {
      column.appendDefault();
    }
    return column;
  }

  private List<Encoder> paths() {
    return byPath
        ? Stream.concat(typed.values().stream(), untyped.values().stream()).toList()
        : List.of();
  }

  @Override
  void appendDefault() throws BadValueException {
    for (Encoder path : paths()) {
      path.appendDefault();
    }
    text.appendDefault();
  }

  @Override
  void truncate(int rows) {
    paths().forEach(path -> path.truncate(rows));
    text.truncate(rows);
  }

  @Override
  long size() {
    if (!byPath) {
      return text.size();
    }
    return Long.BYTES
        + Wire.varIntSize(untyped.size())
        + untyped.keySet().stream().mapToLong(Wire::stringSize).sum()
        + paths().stream().mapToLong(Encoder::size).sum();
  }

  @Override
  void writePrefix(OutputStream out) throws IOException {
    if (!byPath) {
      text.writePrefix(out);
      return;
    }
    Wire.writeLong(out, StoredJson.FLATTENED);
    Wire.writeVarInt(out, untyped.size());
    for (String path : untyped.keySet()) {
      Wire.writeString(out, path);
    }
    for (Encoder path : paths()) {
      path.writePrefix(out);
    }
  }

  @Override
  void writeData(OutputStream out) throws IOException {
    for (Encoder column : byPath ? paths() : List.of(text)) {
      column.writeData(out);
    }
  }

  @Override
  void release() {
    paths().forEach(Encoder::release);
    text.release();
  }
}
