package io.cdcwriter.internal.codec;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The values of the paths for which a JSON type declares a type. */
final class TypedPaths {
  /** The server takes the year 0 in text to mean the present year. */
  private static final Instant FIRST = Instant.parse("0001-01-01T00:00:00Z");

  private static final Instant LAST = Instant.parse("9999-12-31T23:59:59.999999999Z");

  private interface Append {
    void to(Encoder encoder) throws BadValueException;
  }

  private TypedPaths() {}

  /** Puts a value through its type's own checks, and returns what that type would hold. */
  static @Nullable Object stored(@Nullable Object value, ColumnType type, EncodeContext context)
      throws BadValueException {
    return encodeAndDecode(type, context, encoder -> encoder.append(value));
  }

  /** Returns what a path holds if it is left out. Unlike a column's, its Date32 is day 0. */
  static @Nullable Object absent(ColumnType type, EncodeContext context) throws BadValueException {
    return type.shape() instanceof Shape.Date
        ? LocalDate.EPOCH
        : encodeAndDecode(type, context, Encoder::appendDefault);
  }

  private static @Nullable Object encodeAndDecode(
      ColumnType type, EncodeContext context, Append append) throws BadValueException {
    Encoder encoder = Encoders.create(type, context, 1);
    try {
      append.to(encoder);
      return NativeReader.decode(encoder, type, 1, context.rules.serverZone()).get(0);
    } finally {
      encoder.release();
    }
  }

  /** The server reads a long number through a Float64, but reads a string exactly. */
  static @Nullable Object spell(@Nullable Object stored) throws BadValueException {
    if (stored instanceof BigDecimal
        || (stored instanceof BigInteger integer && integer.bitLength() > 63)
        || Numbers.isNonFinite(stored)) {
      return JsonWriter.text(stored);
    }
    if (stored instanceof Float single) {
      return single.doubleValue();
    }
    if (stored instanceof List<?> elements) {
      List<@Nullable Object> spelled = new ArrayList<>();
      for (Object element : elements) {
        spelled.add(spell(element));
      }
      return spelled;
    }
    if (stored instanceof TypedValue
        || stored instanceof ByteBuffer
        || (stored instanceof Map<?, ?> map && !map.isEmpty())
        || (stored instanceof Instant instant
            && (instant.isBefore(FIRST) || instant.isAfter(LAST)))) {
      throw new BadValueException(
          "the server cannot read this value exactly from JSON; give it a column of its own");
    }
    return stored;
  }
}
