package io.cdcwriter.internal.codec;

/** An encoder whose values all take the same number of bytes. */
abstract class FixedWidthEncoder extends ScalarEncoder {
  final int width;

  FixedWidthEncoder(Shape.Fixed shape, EncodeContext context, int expectedRows) {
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
