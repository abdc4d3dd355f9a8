package io.cdcwriter.internal.codec.column;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.text.ValueRules.Fallback;
import io.cdcwriter.internal.codec.text.ValueRules.Json;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.memory.ArrayPool;
import io.cdcwriter.testkit.ClickHouseServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Builds encoded columns for tests. */
final class Columns {
  static final ValueRules STRICT = ValueRules.strict(ZoneOffset.UTC, "26.11.1.1");

  private Columns() {}

  static ValueRules unit(TimeUnit unit) {
    return rules(Json.NO, unit, null, STRICT.fallback());
  }

  static ValueRules pattern(String pattern) {
    return rules(Json.NO, null, pattern, STRICT.fallback());
  }

  static ValueRules json(Json json) {
    return rules(json, null, null, STRICT.fallback());
  }

  static ValueRules fallback(Fallback fallback) {
    return rules(Json.NO, null, null, fallback);
  }

  static ValueRules rules(Json json, TimeUnit unit, String pattern, Fallback fallback) {
    return new ValueRules(
        ZoneOffset.UTC, ClickHouseServer.shared().version(), json, unit, pattern, false, fallback);
  }

  static NativeBlock.Column empty(String type, ValueRules rules) {
    ColumnType parsed = ColumnType.parse(type);
    return new NativeBlock.Column(
        "v", parsed, ColumnEncoder.create(parsed, rules, 1, new ArrayPool(0)));
  }

  static NativeBlock.Column of(String type, ValueRules rules, List<?> values) {
    NativeBlock.Column column = empty(type, rules);
    for (Object value : values) {
      try {
        column.data().append(value);
      } catch (BadValueException e) {
        throw new AssertionError(type + " refused " + value + ": " + e.getMessage(), e);
      }
    }
    return column;
  }

  static List<Object> decode(NativeBlock.Column column) {
    return NativeReader.decode(column, column.data().rows(), ZoneOffset.UTC);
  }

  static byte[] bytes(NativeBlock.Column column) {
    return bytes(new NativeBlock(column.data().rows(), List.of(column)));
  }

  static byte[] bytes(NativeBlock block) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try {
      block.writeTo(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    assertThat(block.size()).as("the size that the block announces").isEqualTo(out.size());
    return out.toByteArray();
  }
}
