package io.cdcwriter.internal.codec.column;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.memory.ArrayPool;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NativeFormatTest extends Examples {
  private interface Append {
    void to(ColumnEncoder encoder) throws BadValueException;
  }

  private List<List<Object>> read(byte[] result) throws IOException {
    List<List<Object>> rows = new ArrayList<>();
    NativeReader.read(new ByteArrayInputStream(result), server.zone, rows::add);
    return rows;
  }

  @Test
  void aResultIsReadBlockByBlock() throws IOException {
    byte[] result =
        server.select(
            "SELECT toInt64(number), toLowCardinality(toString(number % 3)), repeat('x', number * 999)"
                + " FROM numbers(50) SETTINGS max_block_size = 7");

    assertThat(read(result))
        .isEqualTo(
            LongStream.range(0, 50)
                .mapToObj(n -> List.of(n, "" + n % 3, "x".repeat((int) n * 999)))
                .toList());
    assertThat(read(server.select("SELECT 1 WHERE 0"))).isEmpty();
  }

  @Test
  void aCutResultIsAnError() throws IOException {
    String union = Server.has("Dynamic") ? "Dynamic" : "Variant(UInt8)";
    byte[] result = server.select("SELECT map('a', [toLowCardinality('b')]), NULL, 1::" + union);

    assertThat(read(result).get(0)).startsWith(Map.of("a", List.of("b")), null);
    for (int length = 1; length < result.length; length++) {
      byte[] cut = Arrays.copyOf(result, length);
      assertThatIOException().isThrownBy(() -> read(cut));
    }
  }

  @Test
  void otherTextIsAnError() {
    for (String text : List.of("\r\n__exception__\r\nCode: 241. " + "x".repeat(500), "<html>")) {
      assertThatIOException().isThrownBy(() -> read(text.getBytes(StandardCharsets.UTF_8)));
    }
  }

  @Test
  void theServerConvertsNothing() {
    server.store(Columns.of("Int32", server.rules, List.of(1)));

    for (String stale : List.of("Int64", "Nullable(Int64)")) {
      byte[] block = Columns.bytes(Columns.of(stale, server.rules, List.of(5000000000L)));
      assertThatIllegalStateException()
          .isThrownBy(
              () ->
                  server.db.insert(
                      "INSERT INTO t (v) FORMAT Native", NativeFormat.INSERT_SETTINGS, block))
          .withMessageContaining("TYPE_MISMATCH");
    }
    assertThat(server.print("v")).containsExactly("1");
  }

  @Test
  void theSettingsLeaveAViewsJsonFunctionsAlone() {
    String view =
        "SELECT JSONExtract(v, 'a', 'Int8'), JSONExtract(v, 'a', 'String'), JSONExtractInt(v, 'a'),"
            + " JSONExtract(v, 'd', 'Date'), JSONExtract(v, 't', 'DateTime') FROM t";
    server.db.execute(
        "CREATE OR REPLACE TABLE t (v String) ENGINE = Memory",
        "CREATE MATERIALIZED VIEW extracted ENGINE = Memory AS " + view);
    String json = "{\"a\":true,\"d\":\"2024-05-06\",\"t\":\"2024-05-06 07:08:09\"}";

    server.db.insert(
        "INSERT INTO t FORMAT Native",
        NativeFormat.INSERT_SETTINGS,
        Columns.bytes(Columns.of("String", server.rules, List.of(json))));

    assertThat(server.db.rows("SELECT * FROM extracted")).isEqualTo(server.db.rows(view));
    server.db.execute("DROP VIEW extracted");
  }

  @Test
  void aBlockWithUnevenColumnsIsNotWritten() {
    NativeBlock block = new NativeBlock(2, List.of(Columns.of("Int8", server.rules, List.of(1))));

    assertThatIllegalStateException()
        .isThrownBy(() -> block.writeTo(OutputStream.nullOutputStream()));
  }

  @Test
  void whatRecycledArraysHeldDoesNotShow() throws BadValueException {
    ArrayPool pool = new ArrayPool(1 << 20);
    for (int i = 0; i < 40; i++) {
      byte[] used = new byte[256 << (i % 8)];
      Arrays.fill(used, (byte) -1);
      pool.recycle(used);
    }
    String text = "Tuple(Nullable(Int256), FixedString(9), LowCardinality(Nullable(String)))";
    ColumnType type = ColumnType.parse(text);
    ColumnEncoder recycled = ColumnEncoder.create(type, server.rules, 300, pool);
    List<List<Object>> values =
        LongStream.range(0, 900).mapToObj(n -> Arrays.<Object>asList(null, "a", "" + n)).toList();
    for (Object value : values) {
      recycled.append(value);
    }

    assertThat(Columns.bytes(new NativeBlock.Column("v", type, recycled)))
        .isEqualTo(Columns.bytes(Columns.of(text, server.rules, values)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Int8",
        "UInt64",
        "Nullable(UInt128)",
        "Int256",
        "Bool",
        "Float32",
        "Float64",
        "Decimal(9, 2)",
        "Decimal(76, 40)",
        "String",
        "LowCardinality(Nullable(Int64))",
        "Date",
        "DateTime",
        "Nullable(DateTime64(6))",
        "Time",
        "Enum8('a' = 1)",
        "Array(Int8)",
        "Dynamic"
      })
  void primitivesFareAsTheirObjectsDo(String type) {
    ValueRules clamp = Columns.fallback(new ValueRules.Fallback.Clamp());
    for (ValueRules rules : List.of(server.rules, clamp, Columns.unit(TimeUnit.MICROSECONDS))) {
      for (long n :
          new long[] {0, 1, -1, 300, 1715022489, 86_400_000_000L, Long.MIN_VALUE, Long.MAX_VALUE}) {
        Instant at = Instant.EPOCH.plus(n, ChronoUnit.MICROS);
        assertThat(outcome(type, rules, e -> e.appendLong(n)))
            .isEqualTo(outcome(type, rules, e -> e.append(n)));
        assertThat(outcome(type, rules, e -> e.appendEpochMicros(n)))
            .isEqualTo(outcome(type, rules, e -> e.append(at)));
      }
      for (double x : new double[] {-0.0, 1, 0.25, 0x1p63, -0x1p63, 1e300, Double.NaN}) {
        assertThat(outcome(type, rules, e -> e.appendDouble(x)))
            .isEqualTo(outcome(type, rules, e -> e.append(x)));
      }
    }
  }

  private static Object outcome(String type, ValueRules rules, Append append) {
    NativeBlock.Column column = Columns.empty(type, rules);
    try {
      append.to(column.data());
      return List.of(Columns.decode(column), column.data().changedValues());
    } catch (BadValueException e) {
      return e.getMessage();
    }
  }

  @Test
  void aDecodedTimeIsNotReadAgainUnderTheColumnsRules() {
    ValueRules rules =
        Columns.rules(ValueRules.Json.NO, TimeUnit.DAYS, "dd/MM/yyyy", server.rules.fallback());
    for (String type : List.of("Date", "DateTime64(3)", "Time", "JSON(p Date)")) {
      NativeBlock.Column column =
          Columns.of(type, rules, List.of(type.contains("p") ? Map.of("p", 3) : 3));

      assertThat(Columns.bytes(Columns.of(type, rules, Columns.decode(column))))
          .isEqualTo(Columns.bytes(column));
    }
  }
}
