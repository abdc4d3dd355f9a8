package io.cdcwriter.internal.codec.column;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cdcwriter.Change;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.FieldVector;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.value.ValueCopier;
import io.cdcwriter.internal.memory.ArrayPool;
import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.BiPredicate;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tag;
import net.jqwik.api.lifecycle.AfterProperty;

/** Judges by what the server prints. A pairing that a judge does not know counts as a change. */
@Tag("lts")
class AnyObjectPropertyTest {
  record Judge(String type, BiPredicate<Object, String> isSame) {}

  private final Server server = new Server();

  @AfterProperty
  void dropDatabase() {
    server.close();
  }

  @Provide
  Arbitrary<Judge> judges() {
    List<Judge> judges = new ArrayList<>();
    for (String type :
        List.of(
            "Int8",
            "UInt8",
            "Int32",
            "UInt32",
            "Int64",
            "UInt64",
            "Int128",
            "UInt256",
            "Decimal(5, 2)",
            "Decimal(18, 9)",
            "Decimal(38, 0)",
            "Decimal(76, 38)")) {
      judges.add(new Judge(type, (sent, text) -> number(sent).compareTo(number(text)) == 0));
    }
    judges.add(new Judge("Float64", AnyObjectPropertyTest::isSameDouble));
    judges.add(
        new Judge("Float32", (sent, text) -> Float.compare(single(sent), single(text)) == 0));
    judges.add(new Judge("Bool", (sent, text) -> isSameBool(sent, Boolean.parseBoolean(text))));
    judges.add(new Judge("String", AnyObjectPropertyTest::isSameText));
    judges.add(
        new Judge("FixedString(4)", (sent, text) -> isSameText(sent, text.replaceAll("\0+$", ""))));
    judges.add(new Judge("UUID", (sent, text) -> sent.toString().equals(text)));
    judges.add(
        new Judge("Enum8('a' = 1)", (sent, text) -> List.of("a", "1").contains(sent.toString())));
    judges.add(new Judge("Date", (sent, text) -> instant(sent).equals(instant(text))));
    judges.add(new Judge("Date32", (sent, text) -> instant(sent).equals(instant(text))));
    judges.add(timestamp("DateTime('UTC')", ChronoUnit.SECONDS));
    judges.add(timestamp("DateTime64(3, 'UTC')", ChronoUnit.MILLIS));
    judges.add(timestamp("DateTime64(9, 'UTC')", ChronoUnit.NANOS));
    judges.add(new Judge("Time64(9)", (sent, text) -> length(sent).equals(length(text))));
    return Arbitraries.of(judges);
  }

  @Property(tries = 100, seed = "3")
  void anyObjectIsStoredExactlyOrRefused(@ForAll("judges") Judge judge, @ForAll Random random) {
    NativeBlock.Column column = Columns.empty(judge.type(), server.rules);
    List<Object> accepted = new ArrayList<>();
    for (int i = 0; i < 600; i++) {
      Object value = anyObject(new Samples(random));
      try {
        column.data().append(value);
        accepted.add(value);
      } catch (BadValueException refused) {
        assertThat(refused).message().isNotBlank().doesNotContain("threw");
      }
    }

    boolean fixed = judge.type().startsWith("Fixed");
    List<String> printed = server.store(column).print(fixed ? "hex(v)" : "hex(toString(v))");

    assertThat(printed).isNotEmpty().hasSameSizeAs(accepted);
    for (int i = 0; i < accepted.size(); i++) {
      String text = new String(HexFormat.of().parseHex(printed.get(i)), UTF_8);
      Object sent = accepted.get(i);
      assertThat(judge.isSame().test(sent, text))
          .as("%s stored the %s %s as %s", judge.type(), sent.getClass(), sent, text)
          .isTrue();
    }
  }

  /** A queued change keeps common values without their objects, and encodes them by other paths. */
  @Property(tries = 200, seed = "4")
  void aQueuedValueComesBackAndIsEncodedAsItsObjectIs(
      @ForAll("judges") Judge judge, @ForAll Random random) {
    String type =
        List.of("%s", "Nullable(%s)", "LowCardinality(Nullable(String))")
            .get(random.nextInt(3))
            .formatted(judge.type());
    NativeBlock.Column direct = Columns.empty(type, server.rules);
    NativeBlock.Column queued = Columns.empty(type, server.rules);
    ChangeBuffer chunk = new ChangeBuffer(new ArrayPool(0), new ValueCopier(1 << 20), 1 << 20);
    for (int i = 0; i < 600; i++) {
      int change = i;
      Object value = i % 50 == 0 ? "x".repeat(120 + i / 50) : anyObject(new Samples(random));
      chunk.add(Change.upsert(Collections.singletonMap("v", value)));
      FieldVector field = chunk.after().all().iterator().next();

      if (value instanceof String || value instanceof Number || value instanceof Instant) {
        assertThat(field.get(change)).isEqualTo(value);
      }
      assertThat(catchThrowable(() -> field.encode(change, queued.data())) == null)
          .as("whether %s takes %s", type, value)
          .isEqualTo(catchThrowable(() -> direct.data().append(value)) == null);
    }

    assertThat(Columns.bytes(queued)).isEqualTo(Columns.bytes(direct));
  }

  private static Object anyObject(Samples samples) {
    Random random = samples.random;
    BigInteger edge =
        BigInteger.TWO
            .pow((Integer) samples.any(0, 7, 8, 24, 31, 32, 41, 53, 63, 64, 127, 256))
            .add(BigInteger.valueOf(random.nextInt(3) - 1))
            .multiply(BigInteger.valueOf(random.nextInt(4) == 0 ? -1 : 1));
    BigDecimal decimal = new BigDecimal(edge, random.nextInt(44) - 4);
    long whole = random.nextLong() >> random.nextInt(64);
    Instant instant = Instant.ofEpochSecond(whole >> 24, random.nextInt(1_000_000_000));
    LocalDateTime local = LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
    Object value =
        samples.any(
            edge,
            decimal,
            edge.longValue(),
            edge.doubleValue(),
            decimal.doubleValue(),
            decimal.floatValue(),
            whole,
            (int) whole,
            (short) whole,
            (byte) whole,
            samples.any(Double.NaN, Float.POSITIVE_INFINITY, Double.MIN_VALUE, -0.0, true, false),
            instant,
            local,
            local.toLocalDate(),
            local.toLocalTime(),
            Duration.ofNanos(whole),
            new UUID(whole, random.nextLong()),
            samples.any("a", "", " 1", "é😀", "\ud800", "1-2-3-4-5", "2023-02-30", 1),
            samples.any(
                null, new Object(), new File("path"), Thread.currentThread(), String.class));
    boolean spell = value != null && !(value instanceof Duration) && random.nextInt(3) == 0;
    return spell ? value.toString() : value;
  }

  private static BigDecimal number(Object value) {
    if (value instanceof Boolean bool) {
      return BigDecimal.valueOf(bool ? 1 : 0);
    }
    boolean binary = value instanceof Double || value instanceof Float;
    return binary && ((Number) value).doubleValue() % 1 == 0
        ? new BigDecimal(((Number) value).doubleValue())
        : new BigDecimal(value.toString());
  }

  private static String javaSpelling(Object value) {
    return value instanceof Boolean
        ? number(value).toString()
        : value.toString().replace("nan", "NaN").replace("inf", "Infinity");
  }

  private static float single(Object value) {
    return value instanceof Number number
        ? number.floatValue()
        : Float.parseFloat(javaSpelling(value));
  }

  private static boolean isSameDouble(Object sent, String text) {
    Double stored = Double.valueOf(javaSpelling(text));
    if (sent instanceof Double || sent instanceof Float) {
      return stored.equals(((Number) sent).doubleValue());
    }
    if (!Double.isFinite(stored)) {
      return stored.toString().equals(sent);
    }
    MathContext digitsSent = new MathContext(number(sent).stripTrailingZeros().precision());
    return number(sent).compareTo(number(text)) == 0
        || number(sent).compareTo(new BigDecimal(stored).round(digitsSent)) == 0;
  }

  private static boolean isSameBool(Object sent, boolean stored) {
    return sent.equals(Boolean.toString(stored)) || number(sent).compareTo(number(stored)) == 0;
  }

  private static boolean isSameText(Object sent, String text) {
    if (sent instanceof Double || sent instanceof Float) {
      return sent.equals(
          sent instanceof Float ? (Object) Float.valueOf(text) : (Object) Double.valueOf(text));
    }
    if (sent instanceof BigDecimal decimal) {
      return decimal.compareTo(new BigDecimal(text)) == 0;
    }
    if (sent instanceof Duration || sent instanceof LocalTime) {
      return length(sent).equals(length(text));
    }
    if (sent instanceof LocalDateTime) {
      return sent.equals(LocalDateTime.parse(text));
    }
    return sent.getClass() != Object.class && sent.toString().equals(text);
  }

  private static Judge timestamp(String type, ChronoUnit unit) {
    return new Judge(type, (sent, text) -> instant(sent).truncatedTo(unit).equals(instant(text)));
  }

  private static Instant instant(Object value) {
    String text = value.toString().replace(' ', 'T').replace("Z", "");
    if (text.matches("\\d{4}-.*")) {
      return (text.contains("T") ? LocalDateTime.parse(text) : LocalDate.parse(text).atStartOfDay())
          .toInstant(ZoneOffset.UTC);
    }
    BigDecimal epoch = number(value);
    int digits = epoch.precision() - epoch.scale();
    assertThat(digits).isIn(10, 13);
    return Instant.EPOCH.plus(nanos(epoch.movePointRight(digits == 10 ? 9 : 6)));
  }

  private static Duration nanos(BigDecimal count) {
    BigInteger[] parts = count.toBigInteger().divideAndRemainder(BigInteger.TEN.pow(9));
    return Duration.ofSeconds(parts[0].longValueExact(), parts[1].longValueExact());
  }

  private static Duration length(Object value) {
    if (value instanceof Duration || value instanceof Instant) {
      return value instanceof Instant at ? Duration.between(Instant.EPOCH, at) : (Duration) value;
    }
    return Duration.parse(value.toString().replaceAll("(-?)(\\d+):(\\d+):(.*)", "$1PT$2H$3M$4S"));
  }
}
