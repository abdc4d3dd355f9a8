package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.ByteSink;
import io.cdcwriter.internal.codec.ShortText;
import io.cdcwriter.internal.codec.type.StorageType;
import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** Nullable: a flag for each row, then the values, with a default in the place of each NULL. */
final class NullableEncoder extends Encoder {
  private final Encoder values;
  private final ByteSink flags;
  private final int valueFlag;

  NullableEncoder(
      StorageType.OrNull shape, Encoder values, EncodeContext context, int expectedRows) {
    this.values = values;
    this.valueFlag = shape.asTuple() ? 1 : 0;
    this.flags = context.sink(expectedRows);
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (value == null) {
      appendDefault();
    } else {
      values.append(value);
      flags.putByte(valueFlag);
    }
  }

  @Override
  void appendLong(long value) throws BadValueException {
    values.appendLong(value);
    flags.putByte(valueFlag);
  }

  @Override
  void appendDouble(double value) throws BadValueException {
    values.appendDouble(value);
    flags.putByte(valueFlag);
  }

  @Override
  void appendInstant(long epochSecond, int nano) throws BadValueException {
    values.appendInstant(epochSecond, nano);
    flags.putByte(valueFlag);
  }

  @Override
  void appendDecimal(long digits, int scale) throws BadValueException {
    values.appendDecimal(digits, scale);
    flags.putByte(valueFlag);
  }

  @Override
  void appendShortText(byte[] bytes, int at) throws BadValueException {
    values.appendShortText(bytes, at);
    flags.putByte(valueFlag);
  }

  @Override
  boolean copy(ShortText.Run run, boolean nullsAreMarked) throws BadValueException {
    if (!values.copy(run, true)) {
      return false;
    }
    byte[] array = flags.reserve(run.to() - run.from());
    int at = flags.size();
    for (int i = run.from(); i < run.to(); i++) {
      array[at++] = (byte) (run.nullBit(i) ^ valueFlag);
    }
    flags.resize(at);
    return true;
  }

  @Override
  boolean copy(long[] numbers, int from, int to) throws BadValueException {
    boolean copied = values.copy(numbers, from, to);
    for (int i = from; copied && i < to; i++) {
      flags.putByte(valueFlag);
    }
    return copied;
  }

  @Override
  void appendDefault() throws BadValueException {
    values.appendDefault();
    flags.putByte(1 - valueFlag);
  }

  @Override
  void truncate(int rows) {
    values.truncate(rows);
    flags.resize(rows);
  }

  @Override
  long size() {
    return flags.size() + values.size();
  }

  @Override
  void writePrefix(OutputStream out) throws IOException {
    values.writePrefix(out);
  }

  @Override
  void writeData(OutputStream out) throws IOException {
    flags.writeTo(out);
    values.writeData(out);
  }

  @Override
  void release() {
    flags.release();
    values.release();
  }
}
