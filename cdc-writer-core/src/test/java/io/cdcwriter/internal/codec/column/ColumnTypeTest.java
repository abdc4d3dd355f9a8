package io.cdcwriter.internal.codec.column;

import static io.cdcwriter.internal.codec.type.ColumnType.parse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.cdcwriter.internal.codec.type.ColumnType;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ColumnTypeTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "Int32 DEFAULT 1",
        "Int32, DROP COLUMN b",
        "Int32) ENGINE = Null --",
        "Int32; SELECT 1",
        "Foo(1 /* */)",
        "Foo(1--\n)",
        "Enum8('a' = 1",
        "Enum8('a\\' = 1)",
        "Enum8('a' = 128)",
        "Enum8('a' = 1, 'a' = 2)",
        "Nullable(a Int32)",
        "Nullable()",
        "Map(String)",
        "Int32(Int32)",
        "Decimal(77, 0)",
        "Decimal(5, 6)",
        "DateTime64(10)",
        "Tuple(a Int8, Int8)"
      })
  void onlyOneWellFormedTypeParses(String text) {
    assertThatIllegalArgumentException().isThrownBy(() -> parse(text));
  }

  @Test
  void endlessNestingIsRefused() {
    assertThatIllegalArgumentException().isThrownBy(() -> parse("Array(".repeat(100_000)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "AggregateFunction(1, sumMap, Array(UInt8), Array(UInt64))",
        "AggregateFunction(quantiles(0.5, 1e-3), Float64)",
        "AggregateFunction(sumMapFiltered([1, -2]), Array(Int8), Array(Int8))",
        "Array(Tuple(a QBit(Float32, 8)))",
        "DateTime('Mars/Olympus')",
        "TypeOfTheFuture(a = 1, 'b')"
      })
  void aTypeThatCannotBeWrittenStillParses(String text) {
    assertThat(parse(text).supported()).isFalse();
    assertThat(parse(text).text()).isEqualTo(text);
  }

  @Test
  void everyTypeOfTheServersOwnTablesParses() {
    try (Server server = new Server()) {
      assertThat(
              server.db.rows(
                  "SELECT DISTINCT type FROM system.columns WHERE database = 'system' FORMAT TSVRaw"))
          .hasSizeGreaterThan(50)
          .allSatisfy(text -> assertThat(parse(text).supported()).as(text).isTrue());
    }
  }

  @Test
  void questionsLookThroughWrappers() {
    ColumnType counter = parse("SimpleAggregateFunction(max, Nullable(UInt128))");
    assertThat(counter.acceptsNull()).isTrue();
    assertThat(counter.isInteger()).isTrue();
    assertThat(counter.isSigned()).isFalse();
    assertThat(counter.bits()).isEqualTo(128);
    assertThat(counter.minWidth()).isEqualTo(17);
    assertThat(parse("LowCardinality(Nullable(String))").isText()).isTrue();
    assertThat(parse("Array(Nullable(String))").acceptsNull()).isFalse();
    assertThat(parse("Nullable(DateTime64(6, 'UTC'))").fractionDigits()).isEqualTo(6);
    assertThat(parse("Date32").fractionDigits()).isEqualTo(-1);
    assertThat(parse("Date32").isTime()).isTrue();
    assertThat(parse("Time").isTime()).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          Int32                      | Int64                     | Int64
          Int64                      | Int32                     |
          UInt32                     | Int8                      | Int64
          UInt256                    | Int8                      |
          Int8                       | Bool                      |
          Nullable(Int32)            | Int64                     | Nullable(Int64)
          Int32                      | Decimal(5, 2)             | Decimal(12, 2)
          Decimal(9, 4)              | Decimal(10, 2)            | Decimal(12, 4)
          Decimal(76, 0)             | Decimal(9, 2)             |
          Int128                     | Decimal(9, 2)             |
          Int32                      | Float32                   | Float64
          Int64                      | Float64                   |
          String                     | UUID                      |
          UUID                       | String                    |
          LowCardinality(String)     | Nullable(UUID)            | LowCardinality(Nullable(String))
          Date                       | Date32                    | Date32
          DateTime('Asia/Tokyo')     | DateTime64(6, 'UTC')      | DateTime64(6, 'Asia/Tokyo')
          DateTime64(3)              | DateTime64(9)             |
          DateTime64(6)              | DateTime64(3)             |
          Enum8('a' = 127)           | Enum8('b''' = 1, 'a' = 2) | Enum16('a' = 127, 'b\\'' = 128)
          Enum8('a' = 1, 'b' = 2)    | Enum8('b' = 1)            |
          Array(Int8)                | Array(Nullable(Int16))    | Array(Nullable(Int16))
          Array(Int8)                | Nullable(String)          |
          Map(String, Int8)          | Map(String, Int16)        | Map(String, Int16)
          Tuple(a Int8, b String)    | Tuple(a Int16, b String)  | Tuple(`a` Int16, `b` String)
          SimpleAggregateFunction(max, Int8) | Int16             |
          """)
  void wideningIsTheLeastThatLosesNothing(String column, String declared, String wider) {
    assertThat(parse(column).widenedFor(parse(declared)))
        .isEqualTo(Optional.ofNullable(wider).map(ColumnType::parse));
    if (wider != null) {
      assertThat(parse(wider).holdsAllOf(parse(column))).isTrue();
      assertThat(parse(column).holdsAllOf(parse(wider))).isFalse();
    }
  }
}
