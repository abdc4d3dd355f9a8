package io.cdcwriter.internal.codec.column;

import static io.cdcwriter.internal.codec.column.Columns.fallback;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.text.ValueRules.Fallback;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class FallbackTest extends Examples {
  private static final ValueRules NULL = fallback(new Fallback.StoreNull());
  private static final ValueRules CLAMP = fallback(new Fallback.Clamp());

  @Test
  void nullTakesThePlaceOfOnlyTheBadValue() {
    NativeBlock.Column column =
        Columns.of("Nullable(Decimal(10, 2))", NULL, List.of(4.50, Double.NaN, 6.25));

    assertThat(server.store(column).print("v")).containsExactly("4.5", "\\N", "6.25");
    assertThat(column.data().changedValues()).isEqualTo(1);
    stores(NULL, "Nullable(Date32)", "0000-00-00", "\\N", 1);
    stores(NULL, "Nullable(Date32)", null, "\\N", 0);
    refuses(NULL, "Int8", 300, "range");
  }

  @Test
  void clampingStoresTheNearestLimit() {
    stores(CLAMP, "UInt8", -1, "0", 1);
    stores(CLAMP, "UInt64", Double.POSITIVE_INFINITY, "18446744073709551615", 1);
    stores(CLAMP, "Array(Int8)", List.of(-300, 1, 300), "[-128,1,127]", 2);
    stores(CLAMP, "Decimal(5, 2)", "-1e9", "-999.99", 1);
    stores(CLAMP, "Float32", 1e300, "3.4028235e38", 1);
    stores(CLAMP, "Date", "-infinity", "1970-01-01", 1);
    stores(CLAMP, "DateTime('UTC')", Instant.MAX, "2106-02-07 06:28:15", 1);
    String year = Server.isAtLeast("26.7") ? "9999" : "2299";
    stores(CLAMP, "DateTime64(3, 'Asia/Tokyo')", "infinity", year + "-12-31 23:59:59.999", 1);
    stores(CLAMP, "DateTime64(9, 'UTC')", "9999-12-31", "2262-04-11 23:47:16.854775807", 1);
    stores(CLAMP, "Time", "-2000:00:00", "-999:59:59", 1);
  }

  @Test
  void clampingMendsNothingElse() {
    refuses(CLAMP, "Int8", Double.NaN, "NaN");
    refuses(CLAMP, "Decimal(9, 2)", "1.239", "after the point");
    refuses(CLAMP, "Date", "0000-00-00", "does not exist");
    refuses(CLAMP, "Array(Int8)", List.of(300, "x"), "not a number");
  }

  @Test
  void aConverterSeesOnlyBadValues() {
    ValueRules round =
        fallback(
            new Fallback.Convert(v -> ((BigDecimal) v).setScale(2, RoundingMode.HALF_UP), false));

    stores(round, "Decimal(9, 2)", new BigDecimal("1.239"), "1.24", 1);
    stores(round, "Decimal(9, 2)", "1.5", "1.5", 0);
    stores(fallback(new Fallback.Convert(v -> 7, false)), "Int8", null, "7", 1);
    refuses(round, "Decimal(9, 2)", "x", "converter threw java.lang.ClassCastException");
    refuses(round, "Decimal(3, 2)", new BigDecimal("9.999"), "after the column's converter");
  }
}
