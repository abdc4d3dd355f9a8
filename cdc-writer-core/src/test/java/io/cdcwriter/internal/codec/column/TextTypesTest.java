package io.cdcwriter.internal.codec.column;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class TextTypesTest extends Examples {
  private static final String ID = "123e4567-e89b-12d3-a456-426614174000";

  @Test
  void bytesStayBytes() {
    byte[] bytes = {-1, 0, 0x41};
    ByteBuffer buffer = ByteBuffer.wrap(new byte[] {7, -1, 0, 0x41, 7}, 1, 3);
    NativeBlock.Column column = Columns.of("String", server.rules, List.of(bytes, buffer));

    assertThat(server.store(column).print("hex(v)")).containsExactly("FF0041", "FF0041");
    assertThat(buffer.remaining()).isEqualTo(3);
    assertThat(server.readBack()).containsOnly(ByteBuffer.wrap(bytes));
  }

  @Test
  void halfACharacterIsRefused() {
    refuses("String", "a\ud800", "surrogate");
    refuses("String", "\udc00\ud800b", "surrogate");
    refuses("LowCardinality(String)", "\ud800", "surrogate");
    refuses("FixedString(8)", "\ud800", "surrogate");
    refuses("String", List.of("\ud800"), "surrogate");
    stores("String", "é€😀\ufffd", "é€😀\ufffd");
  }

  @Test
  void toStringIsNoValue() {
    refuses("String", new Object(), "java.lang.Object");
    refuses("String", new File("a"), "File");
    refuses("String", Map.of("a", new Object()), "java.lang.Object");
    refuses("FixedString(64)", new Object(), "java.lang.Object");
  }

  @Test
  void valuesWithOneSpellingBecomeText() {
    stores("String", new BigDecimal("1.50E-8"), "0.0000000150");
    stores("String", Double.valueOf("2e23"), "2.0E23");
    stores("String", UUID.fromString(ID), ID);
    stores("String", DayOfWeek.MONDAY, "MONDAY");
    stores("String", LocalDateTime.of(2024, 5, 6, 7, 8), "2024-05-06T07:08:00");
    stores("String", Timestamp.from(Instant.ofEpochSecond(1, 5)), "1970-01-01T00:00:01.000000005Z");
    stores("String", Map.of("a\"", List.of(1, "x\n")), "{\"a\\\"\":[1,\"x\\n\"]}");
  }

  @Test
  void aDurationKeepsItsSignAndItsDays() {
    stores("String", Duration.ofMinutes(-90), "-01:30:00");
    stores("String", Duration.ofHours(30), "30:00:00");
    stores("String", Duration.ofMillis(-500), "-00:00:00.5");
  }

  @Test
  void fixedStringPadsOnlyWhereThatLosesNothing() {
    refuses("FixedString(2)", "abc", "3 bytes, not 2");
    refuses("FixedString(3)", "abcdef", "6 bytes, not 3");
    refuses("FixedString(3)", "éé", "4 bytes");
    refuses("FixedString(3)", new byte[2], "2 bytes");
    refuses("FixedString(3)", "a\0", "2 bytes");
    changes("FixedString(3)", "ab", "ab\0");
    assertThat(server.print("v = 'ab', toString(v)")).containsExactly("1\tab");
  }

  @Test
  void uuidsAreSpelledInFull() {
    refuses("UUID", "1-2-3-4-5", "not a UUID");
    refuses("UUID", ID.replace('e', 'g'), "not a UUID");
    refuses("UUID", ID.replace('-', '0'), "not a UUID");
    refuses("UUID", new byte[15], "16 bytes");
    stores("UUID", "123E4567E89B12D3A456426614174000", ID);
    stores("UUID", HexFormat.of().parseHex(ID.replace("-", "")), ID);
  }

  @Test
  void addressesAreLiteral() throws UnknownHostException {
    for (String text : List.of("localhost", "1.2.3", "1.2.3.256", "01.2.3.4", "10.0.0.0/8", "")) {
      refuses("IPv4", text, "not one IP address");
    }
    for (String text : List.of(":::", "1::2::3", "1:2:3:4:5:6:7", "fe80::1%eth0", "1.2.3.4::")) {
      refuses("IPv6", text, "not one IP address");
    }
    refuses("IPv4", "::1", "IPv6");
    refuses("IPv4", -1, "0 to 4294967295");
    stores("IPv4", "10.1.2.3/32", "10.1.2.3");
    stores("IPv4", "::ffff:10.1.2.3", "10.1.2.3");
    stores("IPv4", 0xC0000201L, "192.0.2.1");
    stores("IPv6", InetAddress.getByAddress(new byte[] {10, 1, 2, 3}), "::ffff:10.1.2.3");
    stores("IPv6", "2001:DB8::1", "2001:db8::1");
    stores("IPv6", "::", "::");
  }

  @Test
  void enumsTakeOnlyTheirLabels() {
    refuses("Enum8('a' = 1)", "zz", "no such label");
    refuses("Enum8('a' = 1)", "A", "no such label");
    refuses("Enum8('a' = 1)", 5, "no label with that number");
    refuses("Enum8('a' = 1)", 4294967297L, "no label with that number");
    refuses("Enum8('2' = 1, '1' = 2)", 1, "as text");
    stores("Enum8('a' = 1)", 1, "a");
    stores("Enum16('MONDAY' = -300)", DayOfWeek.MONDAY, "MONDAY");
    stores("Enum8('t\\tn\\n' = 1, 'it\\'s, (' = 2)", "t\tn\n", "t\tn\n");
  }
}
