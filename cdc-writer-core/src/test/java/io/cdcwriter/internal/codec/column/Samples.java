package io.cdcwriter.internal.codec.column;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.internal.codec.type.DateRange;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Makes up scalar types and values, and says without the codec how the server prints them. */
final class Samples {
  /** A value to send, and its literal with one character for each byte. */
  record Sample(Object value, String literal) {}

  record TypeSampler(String text, Supplier<Sample> samples) {}

  private static final DateTimeFormatter SECONDS =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT);

  final Random random;

  Samples(Random random) {
    this.random = random;
  }

  TypeSampler scalar() {
    TypeSampler type = anyScalar();
    return Server.has(type.text()) ? type : scalar();
  }

  private TypeSampler anyScalar() {
    return switch (random.nextInt(14)) {
      case 0, 1 -> integer();
      case 2 -> floating();
      case 3, 4 -> decimal();
      case 5, 6 -> string();
      case 7 -> date();
      case 8, 9 -> dateTime();
      case 10 -> time();
      default -> other();
    };
  }

  TypeSampler integer() {
    int bits = 8 << random.nextInt(6);
    boolean signed = random.nextBoolean();
    BigInteger limit = BigInteger.TWO.pow(signed ? bits - 1 : bits);
    return new TypeSampler(
        (signed ? "Int" : "UInt") + bits,
        () -> {
          BigInteger n =
              between(signed ? limit.negate() : BigInteger.ZERO, limit.subtract(BigInteger.ONE));
          Object small = n.bitLength() < 32 ? (Object) n.intValue() : n;
          Object medium = n.bitLength() < 64 ? (Object) n.longValue() : n;
          return new Sample(any(n, small, medium, n.toString(), new BigDecimal(n)), n.toString());
        });
  }

  private TypeSampler floating() {
    boolean wide = random.nextBoolean();
    return new TypeSampler(
        wide ? "Float64" : "Float32",
        () -> {
          double any =
              wide
                  ? Double.longBitsToDouble(random.nextLong())
                  : Float.intBitsToFloat(random.nextInt());
          double max = wide ? Double.MAX_VALUE : Float.MAX_VALUE;
          double edge = (Double) any(max, -max, 0.0, 0.5, Double.NaN, Double.NEGATIVE_INFINITY);
          double x = random.nextBoolean() ? any : edge;
          String literal = print(x, d -> wide ? d.doubleValue() == x : d.floatValue() == x);
          return new Sample(any(x, wide ? (Object) x : (Object) (float) x, literal), literal);
        });
  }

  private static String print(double x, Predicate<BigDecimal> readsBack) {
    if (!Double.isFinite(x)) {
      return Double.isNaN(x) ? "nan" : x > 0 ? "inf" : "-inf";
    }
    BigDecimal digits;
    int precision = 1;
    do {
      digits = new BigDecimal(x).round(new MathContext(precision++, RoundingMode.HALF_EVEN));
    } while (!readsBack.test(digits));
    digits = digits.stripTrailingZeros();
    int exponent = digits.precision() - digits.scale() - 1;
    return exponent > -7 && exponent < 21
        ? digits.toPlainString()
        : digits.movePointLeft(exponent).stripTrailingZeros().toPlainString() + "e" + exponent;
  }

  private TypeSampler decimal() {
    int precision = (Integer) any(1, 9, 10, 18, 19, 38, 39, 76, 1 + random.nextInt(76));
    int scale = random.nextInt(precision + 1);
    return new TypeSampler(
        "Decimal(" + precision + ", " + scale + ")",
        () -> {
          int unused = random.nextInt(scale + 1);
          BigInteger max = BigInteger.TEN.pow(precision - unused).subtract(BigInteger.ONE);
          BigDecimal n = new BigDecimal(between(max.negate(), max), scale - unused);
          return new Sample(
              any(n, n, n.stripTrailingZeros(), n.setScale(scale + 2), n.toString()),
              n.stripTrailingZeros().toPlainString());
        });
  }

  TypeSampler string() {
    return new TypeSampler(
        "String",
        () -> {
          if (random.nextInt(4) == 0) {
            byte[] bytes = bytes(random.nextInt(6));
            return new Sample(any(bytes, ByteBuffer.wrap(bytes)), quote(bytes));
          }
          StringBuilder text = new StringBuilder("a".repeat((Integer) any(0, 0, 0, 1, 126, 300)));
          for (int i = random.nextInt(3); i > 0; i--) {
            text.appendCodePoint(
                (Integer) any(0, 10, 39, 92, 0x7F, 0x80, 0x7FF, 0x800, 0xFFFD, 0xFFFF, 0x10FFFF));
          }
          return new Sample(
              any(text.toString(), text.toString(), text), quote(text.toString().getBytes(UTF_8)));
        });
  }

  TypeSampler date() {
    boolean wide = random.nextBoolean();
    DateRange days = Server.isAtLeast("26.9") ? DateRange.EXTENDED : DateRange.CLASSIC;
    return new TypeSampler(
        wide ? "Date32" : "Date",
        () -> {
          LocalDate day =
              LocalDate.ofEpochDay(
                  wide
                      ? between(days.first().toEpochDay(), days.last().toEpochDay())
                      : between(0, 0xFFFF));
          Instant midnight = day.atStartOfDay().toInstant(ZoneOffset.UTC);
          return new Sample(any(day, day.toString(), midnight), "'" + day + "'");
        });
  }

  private TypeSampler dateTime() {
    String name = (String) any("UTC", "America/New_York", "Asia/Tokyo", "Australia/Lord_Howe");
    ZoneId zone = ZoneId.of(name);
    boolean wide = random.nextInt(4) > 0;
    int scale = wide ? random.nextInt(10) : 0;
    long limit = Long.MAX_VALUE / BigInteger.TEN.pow(scale).longValue() - 1;
    boolean extended = Server.isAtLeast("26.7");
    long first =
        Math.max(
            -limit, LocalDate.of(extended ? 1 : 1900, 1, 1).atStartOfDay(zone).toEpochSecond());
    long last =
        Math.min(
            limit,
            LocalDate.of(extended ? 10_000 : 2300, 1, 1).atStartOfDay(zone).toEpochSecond() - 1);
    return new TypeSampler(
        (wide ? "DateTime64(" + scale + ", '" : "DateTime('") + name + "')",
        () -> {
          Instant at =
              Instant.ofEpochSecond(
                  wide ? between(first, last) : between(0, 0xFFFF_FFFFL), nanos());
          LocalDateTime local = LocalDateTime.ofInstant(at, zone);
          return new Sample(
              any(at, at.toString(), at.atZone(zone), local, local.toString(), Timestamp.from(at)),
              "'"
                  + SECONDS.format(local)
                  + fraction(at.get(ChronoField.NANO_OF_SECOND), scale)
                  + "'");
        });
  }

  private TypeSampler time() {
    int scale = random.nextInt(10);
    return new TypeSampler(
        scale == 0 ? "Time" : "Time64(" + scale + ")",
        () -> {
          long s = between(1, 3_599_999);
          int nanos = (int) nanos();
          boolean negative = random.nextBoolean();
          String text =
              String.format(
                  Locale.ROOT,
                  "%s%02d:%02d:%02d",
                  negative ? "-" : "",
                  s / 3600,
                  s / 60 % 60,
                  s % 60);
          Duration length = Duration.ofSeconds(s, nanos);
          return new Sample(
              any(negative ? length.negated() : length, text + fraction(nanos, 9)),
              "'" + text + fraction(nanos, scale) + "'");
        });
  }

  private TypeSampler other() {
    List<TypeSampler> types =
        List.of(
            type("Bool", random::nextBoolean, Object::toString),
            type("BFloat16", () -> (float) between(-256, 256), x -> "" + x.intValue()),
            type(
                "UUID", () -> new UUID(random.nextLong(), random.nextLong()), id -> "'" + id + "'"),
            type("FixedString(3)", () -> bytes(3), Samples::quote),
            type("IPv4", () -> between(0, 255) + ".0.7." + between(0, 255), ip -> "'" + ip + "'"),
            type(
                "IPv6",
                () -> "fe80::" + Long.toHexString(between(1, 0xFFFF)),
                ip -> "'" + ip + "'"),
            type("Enum8('' = -128, 'a b' = 127)", () -> any("", "a b"), label -> "'" + label + "'"),
            type(
                "Enum16('x' = -32768, 'y' = 300)",
                () -> any("x", "y"),
                label -> "'" + label + "'"));
    return types.get(random.nextInt(types.size()));
  }

  private static <T> TypeSampler type(
      String text, Supplier<T> values, Function<T, String> literal) {
    return new TypeSampler(
        text,
        () -> {
          T value = values.get();
          return new Sample(value, literal.apply(value));
        });
  }

  private static String fraction(int nanos, int scale) {
    return scale == 0 ? "" : "." + Integer.toString(1_000_000_000 + nanos).substring(1, 1 + scale);
  }

  private static String quote(byte[] bytes) {
    StringBuilder literal = new StringBuilder("'");
    for (char c : new String(bytes, ISO_8859_1).toCharArray()) {
      int escape = "\b\f\n\r\t\0\\'".indexOf(c);
      literal.append(escape < 0 ? String.valueOf(c) : "\\" + "bfnrt0\\'".charAt(escape));
    }
    return literal.append("'").toString();
  }

  private byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    for (int i = 0; i < length; i++) {
      bytes[i] = (byte) between(0, 255);
    }
    return bytes;
  }

  private long nanos() {
    return between(0, 999_999_999);
  }

  private long between(long min, long max) {
    return between(BigInteger.valueOf(min), BigInteger.valueOf(max)).longValue();
  }

  /** Favours the ends of the range, and numbers of every length. */
  private BigInteger between(BigInteger min, BigInteger max) {
    BigInteger span = max.subtract(min).add(BigInteger.ONE);
    BigInteger small = new BigInteger(random.nextInt(span.bitLength() + 1), random);
    BigInteger uniform = new BigInteger(span.bitLength() + 8, random).mod(span).add(min);
    return ((BigInteger) any(min, max, small, small.negate(), uniform, uniform)).max(min).min(max);
  }

  Object any(Object... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
