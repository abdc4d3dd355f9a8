package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Numbers;
import io.cdcwriter.internal.codec.type.StorageType;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** Decimal of any precision. The server checks neither digits nor scale in a binary format. */
final class DecimalEncoder extends FixedWidthEncoder {
  private static final int LONG_DIGITS = 18;

  private final int precision;
  private final int scale;
  private final long[] limbs;

  DecimalEncoder(StorageType.Decimal shape, EncodeContext context, int expectedRows) {
    super(shape, context, expectedRows);
    this.precision = shape.precision();
    this.scale = shape.scale();
    this.limbs = new long[width / 8];
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (value instanceof BigDecimal number && number.precision() <= LONG_DIGITS) {
      // Unlike unscaledValue(), this makes no object that the compiler cannot remove.
      appendDecimal(number.scaleByPowerOfTen(number.scale()).longValue(), number.scale());
    } else if (value instanceof Number number && Numbers.isLong(number)) {
      appendLong(number.longValue());
    } else {
      appendExact(Numbers.exact(value));
    }
  }

  @Override
  void appendDecimal(long digits, int ownScale) throws BadValueException {
    if (ownScale >= 0
        && ownScale <= scale
        && digits != Long.MIN_VALUE
        && Math.abs(digits)
            < Numbers.powerOfTen(Math.min(LONG_DIGITS, precision - scale + ownScale))) {
      putScaled(digits, scale - ownScale);
    } else {
      appendExact(BigDecimal.valueOf(digits, ownScale));
    }
  }

  @Override
  void appendLong(long value) throws BadValueException {
    appendDecimal(value, 0);
  }

  /** Writes the digits times a power of ten. The product is known to fit. */
  private void putScaled(long digits, int exponent) throws BadValueException {
    if (width <= 8) {
      data.put(digits * Numbers.powerOfTen(exponent), width);
      return;
    }
    for (int i = 0; i < limbs.length; i++) {
      limbs[i] = i == 0 ? digits : digits >> 63;
    }
    for (int rest = exponent; rest > 0; rest -= LONG_DIGITS) {
      multiplyLimbs(Numbers.powerOfTen(Math.min(rest, LONG_DIGITS)));
    }
    for (long limb : limbs) {
      data.putLong(limb);
    }
  }

  /** Multiplies the limbs as one unsigned number, which is right for two's complement too. */
  private void multiplyLimbs(long factor) {
    long carry = 0;
    for (int i = 0; i < limbs.length; i++) {
      long high = Math.multiplyHigh(limbs[i], factor) + ((limbs[i] >> 63) & factor);
      limbs[i] = limbs[i] * factor + carry;
      carry = Long.compareUnsigned(limbs[i], carry) < 0 ? high + 1 : high;
    }
  }

  private void appendExact(BigDecimal number) throws BadValueException {
    if (number.signum() != 0 && (long) number.precision() - number.scale() > precision - scale) {
      BigInteger max = BigInteger.TEN.pow(precision).subtract(BigInteger.ONE);
      String limit = new BigDecimal(max, scale).toPlainString();
      context.clampOrRefuse("-" + limit + " to " + limit);
      data.put(number.signum() > 0 ? max : max.negate(), width);
      return;
    }
    BigInteger unscaled = Numbers.unscaled(number, scale);
    if (unscaled == null) {
      throw new BadValueException(
          "the number has more than " + scale + " digits after the point; use a larger scale");
    }
    data.put(unscaled, width);
  }
}
