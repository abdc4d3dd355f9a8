package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Numbers;
import io.cdcwriter.internal.codec.type.StorageType;
import java.math.BigDecimal;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Float64, which takes no number that it would change, and Float32 and BFloat16, which round. */
final class FloatEncoder extends FixedWidthEncoder {
  private static final float MAX_BFLOAT16 = 0x1.FEp127f;
  private static final byte[] NEGATIVE_ZERO = {0, 0, 0, 0, 0, 0, 0, Byte.MIN_VALUE};

  FloatEncoder(StorageType.Floating shape, EncodeContext context, int expectedRows) {
    super(shape, context, expectedRows);
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (value instanceof Double number) {
      appendDouble(number);
    } else if (value instanceof Float number) {
      appendDouble(number);
    } else if (value instanceof Number number && Numbers.isLong(number)) {
      appendLong(number.longValue());
    } else {
      Double special = value instanceof CharSequence text ? Numbers.nonFinite(text) : null;
      if (special != null) {
        appendDouble(special);
        return;
      }
      BigDecimal number = Numbers.exact(value);
      if (number.signum() == 0 && value instanceof CharSequence text && text.charAt(0) == '-') {
        appendDouble(-0.0);
      } else {
        appendExact(number);
      }
    }
  }

  @Override
  void appendLong(long value) throws BadValueException {
    if (value >= -(1L << 53) && value <= 1L << 53) {
      appendDouble((double) value);
    } else {
      appendExact(BigDecimal.valueOf(value));
    }
  }

  @Override
  void appendDouble(double value) throws BadValueException {
    if (Double.doubleToRawLongBits(value) == Long.MIN_VALUE && context.rules.losesNegativeZero()) {
      context.changes++;
    }
    if (width == 8) {
      data.putLong(Double.doubleToRawLongBits(value));
      return;
    }
    float rounded = width == 4 ? (float) value : toBFloat16(value);
    if (Float.isInfinite(rounded) && Double.isFinite(value)) {
      appendLimit(value > 0);
      return;
    }
    if (Double.compare(rounded, value) != 0) {
      // 0.1 is rounded, but no other key that prints as itself gets the same bits.
      if (context.rules.exact() && Double.parseDouble(Numbers.shortest(rounded)) == value) {
        context.countRounding();
      } else {
        context.roundOrRefuse();
      }
    }
    put(rounded);
  }

  private void put(float value) throws BadValueException {
    data.put(Float.floatToRawIntBits(value) >>> (32 - 8 * width), width);
  }

  boolean endsWithNegativeZero() {
    int end = data.size();
    return Arrays.equals(data.array(), end - width, end, NEGATIVE_ZERO, 8 - width, 8);
  }

  /** Rounds in one step, since going through a float would round some values twice. */
  private static float toBFloat16(double value) {
    if (Double.isNaN(value)) {
      return Float.NaN;
    }
    int lastBit = Math.max(Math.getExponent(value), Float.MIN_EXPONENT) - 7;
    return (float) Math.scalb(Math.rint(Math.scalb(value, -lastBit)), lastBit);
  }

  private void appendExact(BigDecimal number) throws BadValueException {
    double nearest =
        switch (width) {
          case 8 -> number.doubleValue();
          case 4 -> number.floatValue();
          default -> toBFloat16(number.doubleValue());
        };
    if (Double.isInfinite(nearest)) {
      appendLimit(nearest > 0);
    } else if (width < 8) {
      if (!isSame((float) nearest, number)) {
        context.roundOrRefuse();
      }
      put((float) nearest);
    } else if (Numbers.keeps(nearest, number)) {
      appendDouble(nearest);
    } else {
      throw new BadValueException(
          "the number has more digits than a Float64 keeps; use a Decimal type, or send a double");
    }
  }

  /** Digits come back as they were sent if the float prints as them. */
  private static boolean isSame(float value, BigDecimal number) {
    return new BigDecimal(value).compareTo(number) == 0
        || new BigDecimal(Numbers.shortest(value)).compareTo(number) == 0;
  }

  private void appendLimit(boolean upper) throws BadValueException {
    double max = width == 8 ? Double.MAX_VALUE : width == 4 ? Float.MAX_VALUE : MAX_BFLOAT16;
    String limit = width == 8 ? Numbers.shortest(max) : Numbers.shortest((float) max);
    context.clampOrRefuse("-" + limit + " to " + limit);
    appendDouble(upper ? max : -max);
  }
}
