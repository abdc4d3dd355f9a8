package io.cdcwriter.internal.dryrun;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@Tag("lts")
@ExtendWith(ClickHouseExtension.class)
class CastConditionTest {
  /** Each line is a type, its target's, a value that is kept and one that is not. */
  private static final String CASTS =
      """
      Int64 | Int32 | -7 | 5000000000
      Int32 | UInt64 | 7 | -1
      UInt8 | Bool | 1 | 2
      Int64 | Float64 | 7 | 9007199254740993
      Nullable(Int64) | Nullable(Int8) | NULL | 300
      Float64 | Int32 | 7 | 1.5
      Float64 | Float32 | 0.1 | 0.123456789012
      Float64 | Decimal(9, 2) | 1.5 | 1.555
      Decimal(18, 4) | Decimal(9, 2) | 1.5 | 1.5551
      Decimal(18, 4) | Int32 | 7 | 1.5
      Decimal(18, 4) | Float32 | 0.1 | 12345678.1234
      Date32 | Date | '2020-01-01' | '1950-01-01'
      Date32 | DateTime('UTC') | '2020-01-01' | '2200-01-01'
      DateTime64(3, 'UTC') | Date | '2020-01-01 10:00:00.5' | '1950-01-01 00:00:00'
      DateTime64(3, 'UTC') | DateTime('UTC') | '2020-01-01 10:00:00' | '2020-01-01 10:00:00.5'
      DateTime64(0, 'UTC') | DateTime('UTC') | '2020-01-01 10:00:00' | '1950-01-01 00:00:00'
      Int64 | DateTime('UTC') | 1700000000 | 1700000000000
      UInt64 | IPv4 | 1 | 5000000000
      Int16 | Enum8('a' = 1) | 1 | 257
      LowCardinality(String) | Int32 | '007' | '5000000000'
      String | Nullable(Int32) | '7' | 'x'
      String | Nullable(UUID) | '00000000-0000-0000-0000-000000000001' | 'x'
      String | Decimal(9, 2) | '1.50' | '1.555'
      String | Float32 | '0.10' | '1e40'
      String | Date | '2020-01-01' | '2023-02-30'
      String | DateTime64(3, 'UTC') | '2020-01-01 10:00:00.50' | '2020-01-01 10:00:00.0001'
      String | FixedString(3) | 'USA' | 'US'
      String | Array(UInt8) | '[1, 2]' | '[300]'
      Array(Array(Nullable(Int64))) | Array(Array(Nullable(Int8))) | [[1, NULL], []] | [[1], [300]]
      Map(Int64, Int64) | Map(Int8, Int64) | map(1, 300) | map(300, 1)
      Map(LowCardinality(String), Int64) | Map(String, Int8) | map('a', 1) | map('a', 300)
      Tuple(a Int64, b Int64) | Tuple(b Int64, a Int8) | (1, 300) | (300, 1)
      """;

  private static String condition(String from, String to, boolean mayRound) {
    return new CastCondition(mayRound)
        .of("x", ColumnType.parse(from), ColumnType.parse(to))
        .orElse("1");
  }

  private static String holds(TestDatabase db, String condition, String value, String type) {
    return db.value(
        "SELECT toUInt8(%s) FROM (SELECT materialize(CAST(%s AS %s)) AS x)"
            .formatted(condition, value, type));
  }

  @Test
  void holdsForAValueThatIsKeptAndForNoOther(TestDatabase db) {
    for (String line : CASTS.lines().toList()) {
      String[] cast = line.split(" \\| ", -1);
      String condition = condition(cast[0], cast[1], false);
      assertThat(holds(db, condition, cast[2], cast[0])).as(line).isEqualTo("1");
      assertThat(holds(db, condition, cast[3], cast[0])).as(line).isEqualTo("0");
    }
  }

  @Test
  void roundingStillCannotWrap(TestDatabase db) {
    for (String to : List.of("Int32", "Float32", "DateTime")) {
      String condition = condition("Float64", to, true);
      assertThat(holds(db, condition, "1.123456789", "Float64")).as(to).isEqualTo("1");
      assertThat(holds(db, condition, "1e40", "Float64")).as(to).isEqualTo("0");
    }
  }
}
