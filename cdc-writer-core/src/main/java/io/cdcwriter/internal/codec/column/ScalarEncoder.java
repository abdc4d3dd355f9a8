package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.ByteSink;
import java.io.IOException;
import java.io.OutputStream;

/** An encoder whose values follow one another in a single run of bytes. */
abstract class ScalarEncoder extends Encoder {
  final EncodeContext context;
  final ByteSink data;

  ScalarEncoder(EncodeContext context, long expectedBytes) {
    this.context = context;
    this.data = context.sink(expectedBytes);
  }

  @Override
  long size() {
    return data.size();
  }

  @Override
  final void writeData(OutputStream out) throws IOException {
    data.writeTo(out);
  }

  @Override
  void release() {
    data.release();
  }
}
