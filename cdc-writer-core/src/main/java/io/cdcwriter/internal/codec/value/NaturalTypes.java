package io.cdcwriter.internal.codec.value;

import io.cdcwriter.Version;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Limits;
import io.cdcwriter.internal.codec.text.LegacyTimes;
import io.cdcwriter.internal.codec.type.TypedValue;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The type that holds a Java value as it is, spelled as the server spells it. */
public final class NaturalTypes {
  private static final String DYNAMIC = "Dynamic";
  private static final String NOTHING = "Nothing";

  private NaturalTypes() {}

  public static String of(Object value) throws BadValueException {
    return value instanceof TypedValue typed ? typed.type().text() : of(value, 0);
  }

  private static String of(Object value, int depth) throws BadValueException {
    Limits.checkNesting(depth);
    if (value instanceof String) {
      return "String";
    }
    if (value instanceof Number number) {
      return ofNumber(number);
    }
    if (value instanceof TypedValue) {
      return DYNAMIC;
    }
    if (Containers.isList(value)) {
      return "Array(" + common(Containers.elements(value, "a list"), depth) + ")";
    }
    Map<?, ?> fields = Containers.fields(value);
    if (fields == null) {
      return ofScalar(LegacyTimes.modern(value));
    }
    if (fields.isEmpty()) {
      return "Map(String, Dynamic)";
    }
    String key = common(fields.keySet(), depth);
    if (key.equals(DYNAMIC) || key.startsWith("Nullable")) {
      throw new BadValueException("the map's keys include null or are of several types");
    }
    return "Map(" + key + ", " + common(fields.values(), depth) + ")";
  }

  private static String common(Iterable<?> values, int depth) throws BadValueException {
    String common = NOTHING;
    boolean hasNull = false;
    for (Object value : values) {
      if (value == null) {
        hasNull = true;
      } else {
        String type = of(value, depth + 1);
        common = common.equals(NOTHING) || common.equals(type) ? type : DYNAMIC;
      }
    }
    if (!hasNull || common.equals(DYNAMIC)) {
      return common;
    }
    boolean container = common.startsWith("Array") || common.startsWith("Map");
    return container ? DYNAMIC : "Nullable(" + common + ")";
  }

  private static String ofNumber(Number number) {
    if (number instanceof Double) {
      return "Float64";
    }
    if (number instanceof Float) {
      return "Float32";
    }
    if (number instanceof BigDecimal decimal) {
      int scale = Math.max(0, decimal.scale());
      long digits = Math.max(scale, (long) decimal.precision() - decimal.scale() + scale);
      // Past 76 digits, only a Float64 may still hold it.
      return digits > 76 ? "Float64" : "Decimal(" + (digits > 38 ? 76 : 38) + ", " + scale + ")";
    }
    if (number instanceof BigInteger integer && integer.bitLength() > 63) {
      int bits = integer.bitLength();
      if (integer.signum() > 0 && (bits == 64 || bits > 255)) {
        return bits == 64 ? "UInt64" : "UInt256";
      }
      return bits < 128 ? "Int128" : "Int256";
    }
    return "Int64";
  }

  private static String ofScalar(@Nullable Object value) {
    if (value instanceof Boolean) {
      return "Bool";
    }
    if (value instanceof UUID) {
      return "UUID";
    }
    if (value instanceof Version) {
      return "UInt128";
    }
    if (value instanceof InetAddress) {
      return value instanceof Inet4Address ? "IPv4" : "IPv6";
    }
    if (value instanceof LocalDate) {
      return "Date32";
    }
    if (value instanceof LocalTime || value instanceof Duration) {
      return "Time64(9)";
    }
    if (value instanceof LocalDateTime local) {
      return ofInstant(local.toInstant(ZoneOffset.UTC));
    }
    if (value instanceof OffsetDateTime offset) {
      return ofInstant(offset.toInstant());
    }
    if (value instanceof ZonedDateTime zoned) {
      return ofInstant(zoned.toInstant());
    }
    return value instanceof Instant instant ? ofInstant(instant) : "String";
  }

  private static String ofInstant(Instant instant) {
    boolean fitsNanos = Math.abs(instant.getEpochSecond()) < Long.MAX_VALUE / 1_000_000_000;
    return fitsNanos ? "DateTime64(9, 'UTC')" : "DateTime64(7, 'UTC')";
  }
}
