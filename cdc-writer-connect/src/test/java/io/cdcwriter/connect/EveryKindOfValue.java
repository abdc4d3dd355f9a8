package io.cdcwriter.connect;

import io.cdcwriter.Version;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.DayOfWeek;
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
import java.util.AbstractMap.SimpleImmutableEntry;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The values of the stored dead letters, in their order. The fixtures fix this list. */
@SuppressWarnings("JavaUtilDate")
final class EveryKindOfValue {
  private EveryKindOfValue() {}

  static List<Object> list() throws IOException {
    ZonedDateTime repeatedHour =
        ZonedDateTime.parse("2024-11-03T01:30:00.123-05:00[America/New_York]");
    Map<Object, Object> map = new LinkedHashMap<>();
    map.put(2, null);
    map.put(null, List.of(1L));
    return Arrays.asList(
        null,
        "é😀\n\r\0\"\\\u2028",
        "\ud800 \udc00",
        'c',
        true,
        Byte.MIN_VALUE,
        Short.MIN_VALUE,
        1,
        Long.MIN_VALUE,
        -0.0,
        Double.NaN,
        0.1f,
        BigInteger.TWO.pow(200),
        new BigDecimal("1.500"),
        new Version(-1, -1),
        new UUID(-1, 1),
        URI.create("a:b#c"),
        URI.create("file:/a").toURL(),
        Instant.MAX,
        LocalDate.MIN,
        LocalTime.MAX,
        LocalDateTime.MAX,
        OffsetTime.MIN,
        OffsetDateTime.MAX,
        repeatedHour,
        Duration.ofNanos(-1),
        Period.of(1, -14, 3),
        Year.of(12345),
        YearMonth.of(12345, 6),
        ZoneId.of("Asia/Tokyo"),
        Timestamp.from(Instant.ofEpochSecond(-1, 1)),
        java.sql.Date.valueOf("2024-03-01"),
        Time.valueOf("01:02:03"),
        new Date(-1),
        GregorianCalendar.from(repeatedHour),
        InetAddress.getByAddress(new byte[] {-1, 0, 2, 1}),
        Inet6Address.getByAddress(null, ByteBuffer.allocate(16).putLong(8, 5).array(), 7),
        DayOfWeek.MONDAY,
        new byte[] {-1, 0},
        ByteBuffer.wrap(new byte[] {1, 2, 3}),
        new char[] {'a', 'b'},
        new int[] {1},
        new double[][] {{1, 2}},
        new String[] {"a", null},
        new ArrayList<>(Arrays.asList(1, null, List.of())),
        new LinkedHashSet<>(List.of(3, 1)),
        new SimpleImmutableEntry<>(1, null),
        map);
  }
}
