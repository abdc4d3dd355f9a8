package io.cdcwriter.internal.deadletter;

import io.cdcwriter.Version;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.value.ValueKinds;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.URI;
import java.net.URL;
import java.nio.ByteBuffer;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.util.Base64;
import java.util.Calendar;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;

/** A Java type whose values are kept as one text, under a tag. */
@SuppressWarnings("JavaUtilDate")
record Scalar<T>(String tag, Class<T> type, Printer<T> printer, Parser parser) {
  interface Printer<T> {
    String print(T value) throws BadValueException;
  }

  interface Parser {
    Object parse(String text) throws IOException;
  }

  private static final DateTimeFormatter MONTH =
      DateTimeFormatter.ofPattern("uuuu-MM", Locale.ROOT);

  /** A subclass stands before its parent. */
  private static final List<Scalar<?>> ALL =
      List.of(
          plain("long", Long.class, Long::valueOf),
          plain("int", Integer.class, Integer::valueOf),
          plain("short", Short.class, Short::valueOf),
          plain("byte", Byte.class, Byte::valueOf),
          plain("double", Double.class, Double::valueOf),
          plain("float", Float.class, Float::valueOf),
          plain("char", Character.class, Scalar::character),
          plain("BigInteger", BigInteger.class, BigInteger::new),
          plain("BigDecimal", BigDecimal.class, BigDecimal::new),
          plain("Version", Version.class, text -> Version.of(new BigInteger(text))),
          plain("UUID", UUID.class, Scalar::uuid),
          plain("URI", URI.class, URI::create),
          plain("URL", URL.class, URL::new),
          plain("Instant", Instant.class, Instant::parse),
          plain("LocalDate", LocalDate.class, LocalDate::parse),
          plain("LocalTime", LocalTime.class, LocalTime::parse),
          plain("LocalDateTime", LocalDateTime.class, LocalDateTime::parse),
          plain("OffsetTime", OffsetTime.class, OffsetTime::parse),
          plain("OffsetDateTime", OffsetDateTime.class, OffsetDateTime::parse),
          plain("ZonedDateTime", ZonedDateTime.class, ZonedDateTime::parse),
          plain("Duration", Duration.class, Duration::parse),
          plain("Period", Period.class, Period::parse),
          plain("ZoneId", ZoneId.class, ZoneId::of),
          plain("Year", Year.class, text -> Year.of(Integer.parseInt(text))),
          new Scalar<>(
              "YearMonth", YearMonth.class, MONTH::format, text -> YearMonth.parse(text, MONTH)),
          legacy("sql.Timestamp", Timestamp.class, text -> Timestamp.from(Instant.parse(text))),
          legacy("sql.Date", java.sql.Date.class, Scalar::sqlDate),
          legacy("sql.Time", Time.class, Scalar::sqlTime),
          legacy("Date", Date.class, text -> Date.from(Instant.parse(text))),
          new Scalar<>(
              "Calendar",
              Calendar.class,
              time -> time.toInstant().atZone(time.getTimeZone().toZoneId()).toString(),
              text -> GregorianCalendar.from(ZonedDateTime.parse(text))),
          new Scalar<>("IPv4", Inet4Address.class, InetAddress::getHostAddress, Scalar::ipv4),
          new Scalar<>("IPv6", Inet6Address.class, InetAddress::getHostAddress, Scalar::ipv6),
          new Scalar<>("chars", char[].class, String::new, String::toCharArray),
          new Scalar<>(
              "bytes",
              byte[].class,
              Base64.getEncoder()::encodeToString,
              Base64.getDecoder()::decode),
          new Scalar<>(
              "ByteBuffer",
              ByteBuffer.class,
              Scalar::base64,
              text -> ByteBuffer.wrap(Base64.getDecoder().decode(text))));

  static Optional<Scalar<?>> of(Object value) {
    return ALL.stream().filter(scalar -> scalar.type.isInstance(value)).findFirst();
  }

  static Optional<Scalar<?>> tagged(String tag) {
    return ALL.stream().filter(scalar -> scalar.tag.equals(tag)).findFirst();
  }

  /** Returns nothing for a value whose text could not be read back. */
  Optional<String> print(Object value) {
    try {
      String text = printer.print(type.cast(value));
      parser.parse(text);
      return Optional.of(text);
    } catch (BadValueException | IOException | RuntimeException e) {
      return Optional.empty();
    }
  }

  private static <T> Scalar<T> plain(String tag, Class<T> type, Parser parser) {
    return new Scalar<>(tag, type, Object::toString, parser);
  }

  /** Keeps the meaning rather than the milliseconds, as the reader's JVM may be in another zone. */
  private static <T extends Date> Scalar<T> legacy(String tag, Class<T> type, Parser parser) {
    return new Scalar<>(tag, type, value -> ValueKinds.modern(value).toString(), parser);
  }

  private static Object sqlDate(String text) {
    LocalDate day = LocalDate.parse(text);
    java.sql.Date date = java.sql.Date.valueOf(day);
    // Its calendar lacks some days, such as those that the Gregorian reform skipped.
    return date.toLocalDate().equals(day) ? date : day;
  }

  private static Time sqlTime(String text) {
    LocalTime time = LocalTime.parse(text);
    return new Time(Time.valueOf(time).getTime() + time.get(ChronoField.MILLI_OF_SECOND));
  }

  private static Character character(String text) {
    require(text.length() == 1);
    return text.charAt(0);
  }

  private static UUID uuid(String text) {
    UUID uuid = UUID.fromString(text);
    require(uuid.toString().equalsIgnoreCase(text));
    return uuid;
  }

  /** Not {@code getByName}, which would look up a text that is no address. */
  private static InetAddress ipv4(String text) throws IOException {
    return InetAddress.getByAddress(groups(text.split("\\.", -1), 4, 10, 1));
  }

  private static InetAddress ipv6(String text) throws IOException {
    String[] parts = text.split("%", 2);
    int scope = parts.length == 1 ? -1 : Integer.parseInt(parts[1]);
    return Inet6Address.getByAddress(null, groups(parts[0].split(":", -1), 8, 16, 2), scope);
  }

  private static byte[] groups(String[] groups, int count, int radix, int width) {
    require(groups.length == count);
    ByteBuffer bytes = ByteBuffer.allocate(count * width);
    for (String group : groups) {
      int number = Integer.parseInt(group, radix);
      require(number >>> (8 * width) == 0);
      for (int shift = 8 * (width - 1); shift >= 0; shift -= 8) {
        bytes.put((byte) (number >> shift));
      }
    }
    return bytes.array();
  }

  private static String base64(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return Base64.getEncoder().encodeToString(bytes);
  }

  private static void require(boolean wellFormed) {
    if (!wellFormed) {
      throw new IllegalArgumentException();
    }
  }
}
