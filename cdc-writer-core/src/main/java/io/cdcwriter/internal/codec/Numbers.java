package io.cdcwriter.internal.codec;

import com.fasterxml.jackson.core.io.NumberOutput;
import io.cdcwriter.Version;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Reads the numbers that callers send, without losing a digit. */
public final class Numbers {
  /** Past every column's range, so that an infinity is refused or clamped like any large number. */
  private static final BigDecimal BEYOND_ALL = BigDecimal.ONE.scaleByPowerOfTen(400);

  private static final Pattern NUMERAL =
      Pattern.compile("[-+]?(\\d++\\.?\\d*+|\\.\\d++)([eE][-+]?\\d{1,9})?");
  private static final long[] POWERS_OF_TEN =
      LongStream.iterate(1, power -> power * 10).limit(19).toArray();

  private Numbers() {}

  public static long powerOfTen(int exponent) {
    return POWERS_OF_TEN[exponent];
  }

  /** Whether {@code longValue()} is the whole of this value. */
  public static boolean isLong(@Nullable Object value) {
    return value instanceof Long
        || value instanceof Integer
        || value instanceof Short
        || value instanceof Byte
        || value instanceof AtomicLong
        || value instanceof AtomicInteger;
  }

  public static boolean isNonFinite(@Nullable Object value) {
    return (value instanceof Double real && !Double.isFinite(real))
        || (value instanceof Float single && !Float.isFinite(single));
  }

  public static boolean isNumeral(CharSequence text) {
    return text.length() <= Limits.NUMBER_LENGTH && NUMERAL.matcher(text).matches();
  }

  /** Returns the NaN or infinity that the text spells, if it does. */
  public static @Nullable Double nonFinite(CharSequence text) {
    if (text.length() > "+infinity".length()) {
      return null;
    }
    return switch (text.toString().toLowerCase(Locale.ROOT)) {
      case "nan", "-nan", "+nan" -> Double.NaN;
      case "inf", "+inf", "infinity", "+infinity" -> Double.POSITIVE_INFINITY;
      case "-inf", "-infinity" -> Double.NEGATIVE_INFINITY;
      default -> null;
    };
  }

  /** Returns the number that a value is or spells. Its exponent may be enormous. */
  public static BigDecimal exact(@Nullable Object value) throws BadValueException {
    if (value instanceof Number number && isLong(number)) {
      return BigDecimal.valueOf(number.longValue());
    }
    if (value instanceof BigDecimal decimal) {
      checkLength(decimal.unscaledValue());
      return decimal;
    }
    if (value instanceof BigInteger integer) {
      checkLength(integer);
      return new BigDecimal(integer);
    }
    if (value instanceof Float single && Math.abs(single) < 0x1p24f) {
      return new BigDecimal(shortest(single));
    }
    if (value instanceof Double || value instanceof Float) {
      return exact(((Number) value).doubleValue());
    }
    if (value instanceof Version version) {
      return new BigDecimal(version.toBigInteger());
    }
    if (value instanceof Boolean bool) {
      return bool ? BigDecimal.ONE : BigDecimal.ZERO;
    }
    if (value instanceof CharSequence text) {
      return parse(text);
    }
    throw BadValueException.wrongClass(value, "a number, or text that spells one");
  }

  /** A fraction means the digits that it prints as; a whole number means exactly itself. */
  private static BigDecimal exact(double value) throws BadValueException {
    if (Double.isNaN(value)) {
      throw new BadValueException(
          "NaN fits only a Float type; use one, or store NULL for this column's bad values");
    }
    if (Double.isInfinite(value)) {
      return value > 0 ? BEYOND_ALL : BEYOND_ALL.negate();
    }
    return value == Math.rint(value) ? new BigDecimal(value) : new BigDecimal(shortest(value));
  }

  private static BigDecimal parse(CharSequence text) throws BadValueException {
    if (isNumeral(text)) {
      return new BigDecimal(text.toString());
    }
    Double special = nonFinite(text);
    if (special != null) {
      return exact(special.doubleValue());
    }
    throw text.length() > Limits.NUMBER_LENGTH
        ? tooLong()
        : new BadValueException(
            "the text is not a number; send digits with an optional sign, point and exponent");
  }

  private static void checkLength(BigInteger digits) throws BadValueException {
    if (digits.bitLength() > 4 * Limits.NUMBER_LENGTH) {
      throw tooLong();
    }
  }

  private static BadValueException tooLong() {
    return new BadValueException("a number may have at most " + Limits.NUMBER_LENGTH + " digits");
  }

  /** Returns the number times ten to the scale, or null if that is not whole. */
  public static @Nullable BigInteger unscaled(BigDecimal bounded, int scale) {
    // Stripping first keeps a tiny number's exponent from costing time.
    BigDecimal stripped = bounded.stripTrailingZeros();
    return stripped.scale() > scale ? null : stripped.movePointRight(scale).toBigInteger();
  }

  /** Whether the double stands for this number, so that storing it loses no digit. */
  public static boolean keeps(double nearest, BigDecimal number) {
    if (number.signum() == 0) {
      return true;
    }
    if (nearest == 0 || Double.isInfinite(nearest)) {
      return false;
    }
    if (number.compareTo(new BigDecimal(shortest(nearest))) == 0) {
      return true;
    }
    // Many sources print a double with 17 digits or more. Those are its digits too.
    BigDecimal digits = number.stripTrailingZeros();
    BigDecimal exact = new BigDecimal(nearest);
    MathContext asSent = new MathContext(digits.precision(), RoundingMode.HALF_EVEN);
    boolean plainInteger = digits.scale() <= 0 && number.scale() >= 0;
    return number.compareTo(plainInteger ? exact : exact.round(asSent)) == 0;
  }

  /** Before Java 19, {@code Double.toString} sometimes prints more digits than are needed. */
  public static String shortest(double value) {
    return NumberOutput.toString(value, true);
  }

  public static String shortest(float value) {
    return NumberOutput.toString(value, true);
  }
}
