package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.type.StorageType;

/** An encoder whose values all take the same number of bytes. */
abstract class FixedWidthEncoder extends ScalarEncoder {
  final int width;

  FixedWidthEncoder(StorageType.Fixed shape, EncodeContext context, int expectedRows) {
    super(context, (long) expectedRows * shape.width());
    this.width = shape.width();
  }

  @Override
  void appendDefault() throws BadValueException {
    data.putZeros(width);
  }

  @Override
  final void truncate(int rows) {
    data.resize(rows * width);
  }
}
