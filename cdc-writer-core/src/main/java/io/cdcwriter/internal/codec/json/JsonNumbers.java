package io.cdcwriter.internal.codec.json;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Numbers;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** The numbers that the JSON type keeps in a path with no declared type: Int64, UInt64, Float64. */
public final class JsonNumbers {
  private static final int DOUBLE_DIGITS = 17;

  private JsonNumbers() {}

  /** Returns a Long, BigInteger or Double with the same digits, or null if there is none. */
  public static @Nullable Number storable(Number number) throws BadValueException {
    if (number instanceof Double || number instanceof Long) {
      return number;
    }
    if (number instanceof Float single) {
      return Double.valueOf(Numbers.shortest(single));
    }
    BigDecimal exact = Numbers.exact(number);
    Number integer = asInteger(exact);
    if (integer != null && exact.scale() == 0) {
      return integer;
    }
    return printsAlike(exact) ? (Number) exact.doubleValue() : integer;
  }

  /** Returns the number as it reads back: the server prints a whole Float64 with no point. */
  public static Number canonical(Number storable) {
    if (storable instanceof Double real && !real.equals(-0.0)) {
      Number integer = asInteger(new BigDecimal(Numbers.shortest(real)));
      return integer != null ? integer : real;
    }
    return storable;
  }

  /** Whether this storable number is an integer that would change as a Float64. */
  static boolean isLongInteger(Number storable) throws BadValueException {
    return !(storable instanceof Double)
        && Math.abs(storable.doubleValue()) >= 0x1p53
        && !printsAlike(Numbers.exact(storable));
  }

  private static @Nullable Number asInteger(BigDecimal number) {
    if (number.signum() != 0 && (long) number.precision() - number.scale() > 20) {
      return null;
    }
    BigInteger integer = Numbers.unscaled(number, 0);
    if (integer == null || integer.bitLength() > (integer.signum() < 0 ? 63 : 64)) {
      return null;
    }
    return integer.bitLength() < 64 ? (Number) integer.longValue() : integer;
  }

  private static boolean printsAlike(BigDecimal number) {
    double nearest = number.doubleValue();
    if (!Numbers.keeps(nearest, number)) {
      return false;
    }
    BigDecimal digits = number.stripTrailingZeros();
    return digits.scale() > 0
        ? digits.precision() <= DOUBLE_DIGITS
        : number.compareTo(new BigDecimal(Numbers.shortest(nearest))) == 0;
  }
}
