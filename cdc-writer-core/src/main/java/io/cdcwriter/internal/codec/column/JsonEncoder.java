package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Wire;
import io.cdcwriter.internal.codec.json.ArrayNumbers;
import io.cdcwriter.internal.codec.type.StorageType;
import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** The JSON type, sent as text in which nothing is left for the server to round or guess. */
final class JsonEncoder extends StringEncoder {
  private final StorageType.Json shape;
  private final ArrayNumbers arrayNumbers = new ArrayNumbers();

  JsonEncoder(StorageType.Json shape, EncodeContext context, int expectedRows) {
    super(context, expectedRows);
    this.shape = shape;
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    arrayNumbers.startRow(rows());
    put(JsonWriter.write(JsonDocuments.toSend(value, shape, context, arrayNumbers)).text());
  }

  @Override
  void truncate(int keptRows) {
    super.truncate(keptRows);
    arrayNumbers.truncate(keptRows);
  }

  @Override
  void appendDefault() throws BadValueException {
    put("{}");
  }

  @Override
  long size() {
    return Long.BYTES + super.size();
  }

  @Override
  void writePrefix(OutputStream out) throws IOException {
    Wire.writeLong(out, Wire.JSON_AS_TEXT);
  }
}
