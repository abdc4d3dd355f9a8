package io.cdcwriter.connect.internal.event;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads numbers and bytes as Connect or its JSON form spells them. Each method throws {@link
 * IllegalArgumentException} for any other spelling.
 */
public final class Scalars {
  private Scalars() {}

  public static <T> T as(Class<T> type, @Nullable Object value) {
    if (!type.isInstance(value)) {
      throw new IllegalArgumentException();
    }
    return type.cast(value);
  }

  static Map<String, @Nullable Object> struct(Object value) {
    Map<String, @Nullable Object> fields = ConnectSchema.fields(value);
    if (fields == null) {
      throw new IllegalArgumentException();
    }
    return fields;
  }

  public static List<String> texts(@Nullable Object value) {
    List<?> list = as(List.class, value);
    return list.stream().map(text -> as(String.class, text)).toList();
  }

  public static long integer(@Nullable Object value) {
    return value instanceof Integer small ? small : as(Long.class, value);
  }

  static BigInteger unsigned(Object value) {
    return new BigInteger(Long.toUnsignedString(integer(value)));
  }

  /** NaN and the infinities come as strings. */
  static Float float32(Object value) {
    return value instanceof Float exact ? exact : Float.valueOf(floatText(value));
  }

  static Double float64(Object value) {
    if (value instanceof BigDecimal decimal) {
      return decimal.doubleValue();
    }
    return value instanceof Double exact ? exact : Double.valueOf(floatText(value));
  }

  private static String floatText(Object value) {
    return value instanceof String text ? text : as(Number.class, value).toString();
  }

  static byte[] bytes(@Nullable Object value) {
    if (value instanceof ByteBuffer buffer) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.duplicate().get(bytes);
      return bytes;
    }
    return value instanceof String base64
        ? Base64.getDecoder().decode(base64)
        : as(byte[].class, value);
  }

  /** Bit strings come with their lowest byte first. */
  static BigInteger bits(Object value) {
    byte[] littleEndian = bytes(value);
    byte[] bigEndian = new byte[littleEndian.length];
    for (int i = 0; i < littleEndian.length; i++) {
      bigEndian[i] = littleEndian[littleEndian.length - 1 - i];
    }
    return new BigInteger(1, bigEndian);
  }

  static BigDecimal variableDecimal(Object value) {
    Map<String, @Nullable Object> parts = struct(value);
    return new BigDecimal(
        new BigInteger(bytes(parts.get("value"))), as(Integer.class, parts.get("scale")));
  }
}
