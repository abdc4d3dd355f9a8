package io.cdcwriter.clickhouse;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.Syntax;
import io.cdcwriter.CdcException;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.Version;
import java.io.File;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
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
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.AbstractMap.SimpleImmutableEntry;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import javax.sql.rowset.serial.SerialClob;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@SuppressWarnings("JavaUtilDate")
class DeadLetterFileTest {
  record Point(int y, List<String> x) {}

  private Path path;
  private DeadLetterFile file;

  @BeforeEach
  void name(@TempDir Path directory) {
    path = directory.resolve("letters.jsonl");
    file = new DeadLetterFile(path);
  }

  private static DeadLetter letter(long version, Object value) {
    return new DeadLetter("d.t", Change.upsert(version, Collections.singletonMap("v", value)), "r");
  }

  private List<DeadLetter> read() {
    List<DeadLetter> letters = new ArrayList<>();
    file.read(letters::add);
    return letters;
  }

  private List<Long> versions() {
    return read().stream().map(letter -> letter.change().version().low()).toList();
  }

  private Object readBack(Object value) throws IOException {
    Files.deleteIfExists(path);
    file.store(List.of(letter(1, value)));
    return read().get(0).change().row().get("v");
  }

  @Test
  void everyAcceptedTypeComesBackEqualAndOfItsClass() throws IOException {
    ZonedDateTime repeatedHour =
        ZonedDateTime.parse("2024-11-03T01:30:00.123-05:00[America/New_York]");
    Map<Object, Object> map = new LinkedHashMap<>();
    map.put(2, null);
    map.put(null, List.of(1L));
    map.put("long", "1");
    List<Object> values =
        List.of(
            "",
            "é😀\n\r\0\"\\\u2028",
            "\ud800 \udc00",
            '\udc00',
            true,
            Byte.MIN_VALUE,
            Short.MIN_VALUE,
            1,
            Long.MIN_VALUE,
            -0.0,
            Double.NaN,
            Double.MIN_VALUE,
            0.1f,
            Float.NEGATIVE_INFINITY,
            BigInteger.TWO.pow(4000),
            new BigDecimal("1.500"),
            new BigDecimal("1E+999999"),
            new Version(-1, -1),
            new UUID(-1, 1),
            URI.create("a:b#c"),
            URI.create("file:/a").toURL(),
            Instant.MAX,
            Instant.MIN,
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
            ZoneOffset.ofHours(-3),
            Timestamp.from(Instant.ofEpochSecond(-1, 1)),
            java.sql.Date.valueOf("1500-03-01"),
            new Time(Time.valueOf("01:02:03").getTime() + 4),
            new Date(-1),
            GregorianCalendar.from(repeatedHour),
            InetAddress.getByAddress(new byte[] {-1, 0, 2, 1}),
            Inet6Address.getByAddress(
                null, ByteBuffer.allocate(16).putLong(8, 0xffff01020304L).array(), 7),
            DayOfWeek.MONDAY,
            new byte[] {-1, 0},
            ByteBuffer.wrap(new byte[] {1, 2, 3}, 1, 1),
            new char[] {'\ud800'},
            new int[] {1},
            new long[0],
            new short[] {1},
            new float[] {1},
            new boolean[] {true},
            new double[][] {{1, 2}},
            new String[] {"a", null},
            new Object[] {1, 1L},
            new ArrayList<>(Arrays.asList(1, null, List.of())),
            new LinkedHashSet<>(List.of(3, 1)),
            new SimpleImmutableEntry<>(1, null),
            map);

    for (Object value : values) {
      Object back = readBack(value);
      assertThat(back).as("a %s", value.getClass()).isEqualTo(value).hasSameClassAs(value);
      if (value instanceof Map || value instanceof Inet6Address) {
        assertThat(back).hasToString(value.toString());
      }
    }
    assertThat(readBack(null)).isNull();
  }

  @Test
  void otherAcceptedTypesComeBackAsWhatTheyStandFor() throws Exception {
    assertThat(readBack(new Point(1, List.of("a")))).hasToString("{y=1, x=[a]}");
    assertThat(readBack(new Point[] {new Point(1, null)})).isInstanceOf(Object[].class);
    assertThat(readBack(CharBuffer.wrap("a"))).isEqualTo("a");
    assertThat(readBack(new AtomicLong(5))).isEqualTo(5L);
    assertThat(readBack(new SerialClob(new char[] {'a'}))).isEqualTo("a");
    assertThat(readBack(new java.sql.Date(0))).isEqualTo(java.sql.Date.valueOf("1970-01-01"));

    readBack(DayOfWeek.MONDAY);
    Files.writeString(path, Files.readString(path).replace("java.time.DayOfWeek", "gone.Day"));
    assertThat(read().get(0).change().row().get("v")).isEqualTo("MONDAY");
  }

  @Test
  void anObjectThatCannotBeKeptIsDescribed() throws IOException {
    List<Object> loop = new ArrayList<>();
    loop.add(loop);
    Object deep = "end";
    for (int i = 0; i < 5000; i++) {
      deep = Collections.singletonMap("k", deep);
    }
    Object unprintable =
        new Object() {
          @Override
          public String toString() {
            throw new IllegalStateException();
          }
        };

    UnstoredValue twice = (UnstoredValue) readBack(readBack(new File("secret")));
    assertThat(twice.className()).isEqualTo("java.io.File");
    assertThat(twice.text()).isEqualTo("secret");
    assertThat(twice.toString()).doesNotContain("secret");
    assertThat(((UnstoredValue) readBack(new java.sql.Date(1))).text())
        .isEqualTo("1970-01-01T00:00:00.001Z");
    assertThat(((UnstoredValue) readBack(unprintable)).text()).isEmpty();
    assertThat(readBack(Syntax.UNRECOGNIZED)).isInstanceOf(UnstoredValue.class);
    assertThat(readBack(loop)).hasToString("[an unstored java.util.ArrayList]");
    assertThat(readBack(deep).toString()).contains("{k=an unstored ");
  }

  @Test
  void everyPartOfAChangeComesBack() {
    SourceSchema schema =
        new SourceSchema(
            List.of(
                new SourceSchema.Field("id", "Int8", 7L),
                new SourceSchema.Field("s", "String", null, true)),
            List.of("id"));
    Map<String, Object> unnamed = Collections.singletonMap(null, 1);
    List<DeadLetter> letters =
        List.of(
                Change.upsert(Map.of("a.`b\n\ud800", 1)).withOrigin(12L),
                Change.update(new Version(-1, 2), Map.of("id", 1), unnamed).withSchema(schema),
                Change.patch(Version.of(3), Map.of("id", 1), Map.of("id", 2)).withSchema(schema),
                Change.delete(4, Map.of("id", 1)),
                Change.vacate(Version.of(5), Map.of()),
                Change.truncate(6))
            .stream()
            .map(change -> new DeadLetter("d.`t.é`", change, "why\nnot"))
            .toList();
    file.store(letters);

    assertThat(read()).usingRecursiveComparison().isEqualTo(letters);
  }

  @Test
  void theFormatIsAsDocumented() throws IOException {
    Change change = Change.upsert(41, Map.of("price", new BigDecimal("1.239")));
    file.store(List.of(new DeadLetter("shop.orders", change, "why")));

    assertThat(Files.readString(path).replaceFirst("\\d{4}-[^\"]+Z", "NOW"))
        .isEqualTo(
            """
            {"format":1,"storedAt":"NOW","table":"shop.orders","operation":"UPSERT","version":"41",\
            "reason":"why","row":{"price":{"BigDecimal":"1.239"}}}
            """);
  }

  @Test
  void aLastLineTornAtAnyByteIsSkippedAndThenRemoved() throws IOException {
    file.store(List.of(letter(1, "a")));
    int first = (int) Files.size(path);
    file.store(List.of(letter(2, Arrays.asList("é😀\"\n\ud800", null, true, 1))));
    byte[] whole = Files.readAllBytes(path);

    for (int cut = first; cut < whole.length - 1; cut++) {
      int zeros = cut % 3 == 0 ? 9000 : 0;
      Files.write(path, Arrays.copyOf(Arrays.copyOf(whole, cut), cut + zeros));
      assertThat(versions()).as("cut at %s", cut).containsExactly(1L);
      file.store(List.of(letter(3, "c")));
      assertThat(versions()).as("cut at %s", cut).containsExactly(1L, 3L);
    }
  }

  @Test
  void aFileThatAnEditorSavedLosesNothing() throws IOException {
    file.store(List.of(letter(1, "é"), letter(2, "b")));
    Files.writeString(path, "\uFEFF" + Files.readString(path).strip().replace("\n", "\r\n\r\n"));
    assertThat(versions()).containsExactly(1L, 2L);
    file.store(List.of(letter(3, "c")));
    assertThat(versions()).containsExactly(1L, 2L, 3L);

    Files.writeString(path, Files.readString(path).substring(1), ISO_8859_1);
    assertThatThrownBy(this::read).hasMessageContaining("not in UTF-8");

    Files.writeString(path, "{\"mine\":");
    file.store(List.of(letter(4, "d")));
    assertThat(Files.readString(path, UTF_8)).startsWith("{\"mine\":\n{\"format\":1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "format":1       | "format":2       | it has format 2, and this release reads format 1
          "format":1,      | ''               | no format number
          {"int":"7"}      | 7                | field `v`: a number or an object needs its type
          {"int":"7"}      | {"int":"secret"} | field `v`: a value is not a valid int
          {"int":"7"}      | {"secret":"7"}   | field `v`: a value has an unknown type
          {"int":"7"}      | secret           | not valid JSON
          {"int":"7"}      | "a","v":"b"      | repeats a name
          }}}              | }}               | not valid JSON
          }}}              | }}}{}            | something follows
          UPSERT           | UPDATE           | do not make a change
          """)
  void aDamagedLineIsNamedBeforeAnyLetterIsHandedOver(String part, String damage, String message)
      throws IOException {
    file.store(List.of(letter(1, 7)));
    String line = Files.readString(path);
    Files.writeString(path, line + line.replace(part, damage));
    List<DeadLetter> letters = new ArrayList<>();

    assertThatThrownBy(() -> file.read(letters::add))
        .isInstanceOf(CdcException.class)
        .hasMessageContainingAll("Line 2 of " + path, message)
        .hasMessageNotContaining("secret")
        .hasNoCause();
    assertThat(letters).isEmpty();
  }

  @Test
  void writersThatShareAFileKeepEveryLetter() {
    String text = "x".repeat(20_000);
    IntStream.range(0, 4)
        .mapToObj(
            writer ->
                CompletableFuture.runAsync(
                    () -> {
                      DeadLetterFile own = new DeadLetterFile(path);
                      for (int i = 0; i < 25; i++) {
                        own.store(List.of(letter(writer * 25L + i, text)));
                      }
                    },
                    task -> new Thread(task).start()))
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(versions())
        .containsExactlyInAnyOrderElementsOf(LongStream.range(0, 100).boxed().toList());
  }

  @Test
  void aReadingDoesNotMeetTheLettersThatItCauses() {
    file.store(List.of(letter(1, "a"), letter(2, "b")));
    file.read(letter -> file.store(List.of(letter)));

    assertThat(versions()).containsExactly(1L, 2L, 1L, 2L);
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void onlyItsOwnerCanReadANewFile() throws IOException {
    file.store(List.of(letter(1, "a")));

    assertThat(Files.getPosixFilePermissions(path))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
  }

  @Test
  void aWrongPathIsNamed() {
    assertThatThrownBy(() -> new DeadLetterFile(path.resolve("x")))
        .hasMessageContaining(path.toString());
    assertThatThrownBy(() -> new DeadLetterFile(path.getParent()))
        .isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(this::read).hasMessageContainingAll(path.toString(), "no letters yet");
  }
}
