package io.cdcwriter.clickhouse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.TableOptions;
import io.cdcwriter.TableOptions.OnMaterialized;
import io.cdcwriter.TableOptions.OnMissing;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PropertiesTest {
  private static Properties load(String text) throws IOException {
    Properties properties = new Properties();
    properties.load(new StringReader(text));
    return properties;
  }

  private static <T> T shipped(T value, Class<T> type) throws IOException, ClassNotFoundException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(value);
    }
    T copy =
        type.cast(
            new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject());
    assertThat(copy).usingRecursiveComparison().isEqualTo(value);
    return copy;
  }

  @Test
  @ExtendWith(ClickHouseExtension.class)
  void aWriterAndATableAreOpenedFromShippedProperties(TestDatabase db) throws Exception {
    db.execute(
        "CREATE TABLE t (id UInt8, at DateTime('UTC'), n UInt8, v UInt64)"
            + " ENGINE = ReplacingMergeTree(v) ORDER BY id");
    WriterProperties writer =
        WriterProperties.of(
            Map.of(
                "url",
                db.url(),
                "credentials.user",
                db.user(),
                "credentials.password",
                db.password(),
                "batchRows",
                10));
    TableProperties table =
        TableProperties.of(Map.of("epochUnit.at", "seconds", "clamp", "n", "exclude", "note"));

    try (CdcWriter cdc = shipped(writer, WriterProperties.class).builder().build()) {
      cdc.table(db.table("t"), shipped(table, TableProperties.class))
          .write(Change.upsert(1, Map.of("id", 1, "at", 60, "n", 300, "note", "x")));
    }

    assertThat(db.rows("SELECT id, at, n FROM t")).containsExactly("1\t1970-01-01 00:01:00\t255");
  }

  @Test
  void eachKeyOfAWriterDoesWhatItsMethodDoes() throws IOException {
    Properties defaults =
        load(
            """
            url = http://a:1, http://b:2
            credentials.user = ada
            credentials.password = \\ spaces count
            proxy.host = proxy
            proxy.port = 3128
            compress = TRUE
            cluster = main
            allowDdl = false
            deadLetterTable = db.letters
            badRowCeiling.share = 0.25
            badRowCeiling.tolerated = 7
            batchRows = 1
            batchBytes = 4096
            memoryBudget = 64 MiB
            linger = 250ms
            maxBlock = 2s
            requestTimeout = 3m
            retryFor = 4h
            openTimeout = 5 min
            closeTimeout = 6d
            backoff.first = PT0.5S
            backoff.max = 9s
            """);
    Properties properties = new Properties(defaults);
    properties.put("batchRows", 99);

    assertThat(WriterProperties.of(properties).builder())
        .usingRecursiveComparison()
        .withEqualsForType(InetSocketAddress::equals, InetSocketAddress.class)
        .isEqualTo(
            ClickHouseCdc.builder()
                .url("http://a:1", "http://b:2")
                .credentials("ada", " spaces count")
                .proxy("proxy", 3128)
                .compress(true)
                .cluster("main")
                .allowDdl(false)
                .deadLetterTable("db.letters")
                .badRowCeiling(0.25, 7)
                .batchRows(99)
                .batchBytes(4096)
                .memoryBudget(64 << 20)
                .linger(Duration.ofMillis(250))
                .maxBlock(Duration.ofSeconds(2))
                .requestTimeout(Duration.ofMinutes(3))
                .retryFor(Duration.ofHours(4))
                .openTimeout(Duration.ofMinutes(5))
                .closeTimeout(Duration.ofDays(6))
                .backoff(Duration.ofMillis(500), Duration.ofSeconds(9)));
  }

  @Test
  void eachKeyOfATableDoesWhatItsMethodDoes() throws IOException {
    Properties properties =
        load(
            """
            key = a, b
            immutable = at
            json = doc
            exclude = x,y
            nullWhenBad = n
            clamp = c
            onMaterialized = stop
            onMaterialized.fee = write_anyway
            onMissing = add
            onMissing.a.b = EXCLUDE
            maxColumns = 9
            neverWiden = *
            accept = no_version_column
            epochUnit.at = milliseconds
            timePattern.day = dd/MM/uuuu
            """);

    assertSame(
        properties,
        options ->
            options
                .key("a", "b")
                .immutable("at")
                .json("doc")
                .exclude("x", "y")
                .nullWhenBad("n")
                .clamp("c")
                .onMaterialized(OnMaterialized.STOP)
                .onMaterialized(OnMaterialized.WRITE_ANYWAY, "fee")
                .onMissing(OnMissing.ADD)
                .onMissing(OnMissing.EXCLUDE, "a.b")
                .maxColumns(9)
                .neverWiden()
                .accept(Finding.Code.NO_VERSION_COLUMN)
                .epochUnit("at", TimeUnit.MILLISECONDS)
                .timePattern("day", "dd/MM/uuuu"));
    assertSame(Map.of("neverWiden", "a"), options -> options.neverWiden("a"));
    assertSame(Map.of("neverWiden", "", "key", " "), options -> {});
  }

  private static void assertSame(Map<?, ?> properties, Consumer<TableOptions> code) {
    assertThat(TableConfig.of(TableProperties.of(properties)).isSameAs(TableConfig.of(code)))
        .isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "pasword, hunter2",
    "url, http://ada:hunter2@host",
    "accessToken, hunter2 hunter2",
    "credentials.user, ada:hunter2",
    "linger, hunter2",
    "linger, 500",
    "linger, 999999999999999999d",
    "batchRows, hunter2",
    "batchRows, 0",
    "batchRows, 4294967297",
    "memoryBudget, 64MB",
    "compress, hunter2",
    "proxy.host, hunter2",
    "backoff.max, 1s"
  })
  void aWritersBadKeyIsNamedWithoutItsValue(String key, String value) {
    Throwable refusal = catchThrowable(() -> WriterProperties.of(Map.of(key, value)));

    assertThat(refusal).isInstanceOf(IllegalArgumentException.class).hasMessageContaining(key);
    StringWriter trace = new StringWriter();
    refusal.printStackTrace(new PrintWriter(trace));
    assertThat(trace.toString()).doesNotContain("hunter2");
  }

  @ParameterizedTest
  @CsvSource({
    "keys, id",
    "key.id, true",
    "key, 'a,,b'",
    "epochUnit, seconds",
    "epochUnit.at, ticks",
    "timePattern.at, {",
    "maxColumns, 0",
    "accept, EVERYTHING"
  })
  void aTablesBadKeyIsNamed(String key, String value) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TableProperties.of(Map.of(key, value)))
        .withMessageStartingWith(key + ": ");
  }

  @Test
  void aColumnHasOneFallback() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TableProperties.of(Map.of("clamp", "a, b", "nullWhenBad", "b")));
  }

  @Test
  void secretsAreNotPrinted() {
    Map<String, String> secrets =
        Map.of("credentials.password", "hunter2", "accessToken", "hunter2", "linger", "1s");
    assertThat(WriterProperties.of(secrets).toString())
        .contains("linger=1s")
        .doesNotContain("hunter2");
  }
}
