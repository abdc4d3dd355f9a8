package io.cdcwriter.internal.codec;

import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** Nullable: a flag for each row, then the values, with a default in the place of each NULL. */
final class NullableEncoder extends Encoder {
  private final Encoder values;
  private final ByteSink nulls;

  NullableEncoder(Encoder values, EncodeContext context, int expectedRows) {
    this.values = values;
    this.nulls = context.sink(expectedRows);
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (value == null) {
      appendDefault();
    } else {
      values.append(value);
      nulls.putByte(0);
    }
  }

  @Override
  void appendLong(long value) throws BadValueException {
    values.appendLong(value);
    nulls.putByte(0);
  }

  @Override
  void appendDouble(double value) throws BadValueException {
    values.appendDouble(value);
    nulls.putByte(0);
  }

  @Override
  void appendInstant(long epochSecond, int nano) throws BadValueException {
    values.appendInstant(epochSecond, nano);
    nulls.putByte(0);
  }

  @Override
  void appendDecimal(long digits, int scale) throws BadValueException {
    values.appendDecimal(digits, scale);
    nulls.putByte(0);
  }

  @Override
  void appendShortText(byte[] bytes, int at) throws BadValueException {
    values.appendShortText(bytes, at);
    nulls.putByte(0);
  }

  @Override
  void appendDefault() throws BadValueException {
    values.appendDefault();
    nulls.putByte(1);
  }

  @Override
  void truncate(int rows) {
    values.truncate(rows);
    nulls.resize(rows);
  }

  @Override
  long size() {
    return nulls.size() + values.size();
  }

  @Override
  void writePrefix(OutputStream out) throws IOException {
    values.writePrefix(out);
  }

  @Override
  void writeData(OutputStream out) throws IOException {
    nulls.writeTo(out);
    values.writeData(out);
  }

  @Override
  void release() {
    nulls.release();
    values.release();
  }
}
