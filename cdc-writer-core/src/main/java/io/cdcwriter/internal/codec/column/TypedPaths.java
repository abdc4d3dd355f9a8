package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Numbers;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.DateRange;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.codec.type.TypedValue;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The values of the paths for which a JSON type declares a type. */
final class TypedPaths {
  /** The server takes the year 0 in text to mean the present year. */
  private static final Instant FIRST = Instant.parse("0001-01-01T00:00:00Z");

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
    return type.shape() instanceof StorageType.Date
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
  static @Nullable Object spell(@Nullable Object stored, EncodeContext context)
      throws BadValueException {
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
        spelled.add(spell(element, context));
      }
      return spelled;
    }
    if (stored instanceof TypedValue
        || stored instanceof ByteBuffer
        || (stored instanceof Map<?, ?> map && !map.isEmpty())
        || (stored instanceof Instant instant && !isReadable(instant, context))) {
      throw new BadValueException(
          "the server cannot read this value exactly from JSON; give it a column of its own");
    }
    return stored;
  }

  /** It is sent in UTC, where it may lie outside the range that it fits in the column's zone. */
  private static boolean isReadable(Instant instant, EncodeContext context) {
    ServerTypes server = new ServerTypes(context.rules.serverVersion());
    if (server.misreadsJson() && instant.getEpochSecond() < 0 && instant.getNano() != 0) {
      return false;
    }
    DateRange range = server.dateTime64();
    LocalDate day = LocalDate.ofInstant(instant, ZoneOffset.UTC);
    return !instant.isBefore(FIRST) && !day.isBefore(range.first()) && !day.isAfter(range.last());
  }
}
