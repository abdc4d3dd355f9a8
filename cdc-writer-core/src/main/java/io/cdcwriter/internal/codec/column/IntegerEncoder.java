package io.cdcwriter.internal.codec.column;

import io.cdcwriter.Version;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Limits;
import io.cdcwriter.internal.codec.Numbers;
import io.cdcwriter.internal.codec.type.StorageType;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** Int8 to Int256 and UInt8 to UInt256. */
final class IntegerEncoder extends FixedWidthEncoder {
  private final StorageType.Int shape;
  private final long minLong;
  private final long maxLong;

  IntegerEncoder(StorageType.Int shape, EncodeContext context, int expectedRows) {
    super(shape, context, expectedRows);
    this.shape = shape;
    this.maxLong = valueBits() >= 63 ? Long.MAX_VALUE : (1L << valueBits()) - 1;
    this.minLong = shape.signed() ? ~maxLong : 0;
  }

  private int valueBits() {
    return shape.signed() ? shape.bits() - 1 : shape.bits();
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (value instanceof Long number) {
      appendLong(number);
    } else if (value instanceof Integer number) {
      appendLong(number);
    } else {
      appendOther(value);
    }
  }

  private void appendOther(@Nullable Object value) throws BadValueException {
    if (value instanceof Short || value instanceof Byte) {
      appendLong(((Number) value).longValue());
    } else if (value instanceof Boolean bool) {
      appendLong(bool ? 1 : 0);
    } else if (value instanceof Version version && version.high() == 0 && version.low() >= 0) {
      appendLong(version.low());
    } else if (value instanceof Version version && valueBits() >= 128) {
      data.putLong(version.low());
      data.putLong(version.high());
      data.putZeros(width - 16);
    } else if (value instanceof BigInteger integer && fits(integer)) {
      data.put(integer, width);
    } else {
      appendExact(Numbers.exact(value));
    }
  }

  @Override
  void appendLong(long value) throws BadValueException {
    if (value >= minLong && value <= maxLong) {
      data.put(value, width);
    } else {
      appendLimit(value > 0);
    }
  }

  @Override
  boolean copy(long[] values, int from, int to) throws BadValueException {
    boolean fits = data.size() + (long) width * (to - from) <= Limits.COLUMN_BYTES;
    for (int i = from; i < to && fits; i++) {
      fits = values[i] >= minLong && values[i] <= maxLong;
    }
    if (fits) {
      data.putAll(values, from, to, width);
    }
    return fits;
  }

  @Override
  void appendDouble(double value) throws BadValueException {
    if (value == Math.rint(value) && Math.abs(value) < 0x1p63) {
      appendLong((long) value);
    } else {
      append(value);
    }
  }

  private void appendExact(BigDecimal number) throws BadValueException {
    if (number.signum() != 0 && (long) number.precision() - number.scale() > 80) {
      appendLimit(number.signum() > 0);
      return;
    }
    BigInteger integer = Numbers.unscaled(number, 0);
    if (integer == null) {
      throw new BadValueException("the number has a fraction; use a Decimal or Float type");
    }
    if (fits(integer)) {
      data.put(integer, width);
    } else {
      appendLimit(integer.signum() > 0);
    }
  }

  private boolean fits(BigInteger integer) {
    return integer.bitLength() <= valueBits() && (shape.signed() || integer.signum() >= 0);
  }

  private void appendLimit(boolean upper) throws BadValueException {
    BigInteger max = BigInteger.ONE.shiftLeft(valueBits()).subtract(BigInteger.ONE);
    BigInteger min = shape.signed() ? max.not() : BigInteger.ZERO;
    context.clampOrRefuse(min + " to " + max);
    data.put(upper ? max : min, width);
  }
}
