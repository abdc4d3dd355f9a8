package io.cdcwriter.internal.codec.column;

import io.cdcwriter.Version;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Arrays;
import java.util.concurrent.atomic.DoubleAdder;
import org.junit.jupiter.api.Test;

class NumberTypesTest extends Examples {
  @Test
  void integersNeverWrap() {
    refuses("Int8", 200, "-128 to 127");
    refuses("UInt8", -1, "0 to 255");
    refuses("UInt8", 300, "0 to 255");
    refuses("Int8", 4294967297L, "range");
    refuses("Int32", 5000000000L, "range");
    refuses("UInt32", -1, "range");
    refuses("UInt32", 5000000000L, "range");
    refuses("Int64", BigInteger.TWO.pow(63), "range");
    refuses("Int64", 0x1p63, "range");
    refuses("UInt64", -1L, "range");
    refuses("UInt64", BigInteger.TWO.pow(64), "range");
    refuses("Int32", 1e12, "range");
    refuses("Int32", Double.POSITIVE_INFINITY, "range");
    refuses("UInt256", "1e999999999", "range");
  }

  @Test
  void integersNeverLoseAFraction() {
    refuses("Int32", 3.99, "fraction");
    refuses("Int32", "1.5", "fraction");
    refuses("Int64", new BigDecimal("1.9"), "fraction");
    refuses("Int64", "1e-999999999", "fraction");
    refuses("Int32", Double.NaN, "NaN");
    stores("Int32", new BigDecimal("3.000"), "3");
    stores("Int32", "+1.5e3", "1500");
    stores("Int8", "0e999999999", "0");
    stores("Int128", 0x1p80, "1208925819614629174706176");
  }

  @Test
  void onlyNumbersAndTheirTextAreNumbers() {
    refuses("Int32", "", "not a number");
    refuses("Int32", "1,000", "not a number");
    refuses("Int32", "0x10", "not a number");
    refuses("Int32", "١٢", "not a number");
    refuses("Float64", "1d", "not a number");
    refuses("Int32", '7', "Character");
    refuses("Int64", Instant.EPOCH, "Instant");
    refuses("Int32", new DoubleAdder(), "DoubleAdder");
    refuses("Int256", "1".repeat(5_000_000), "2000 digits");
    refuses("Decimal(9, 2)", new BigDecimal(BigInteger.ONE.shiftLeft(9000), 2), "2000 digits");
    stores("UInt8", true, "1");
  }

  @Test
  void versionsAreUnsigned() {
    stores("UInt128", new Version(-1, -1), "340282366920938463463374607431768211455");
    stores("Int256", new Version(-1, -1), "340282366920938463463374607431768211455");
    stores("UInt64", new Version(0, -1), "18446744073709551615");
    stores("Int128", new Version(1, 0), "18446744073709551616");
    refuses("Int128", new Version(-1, 0), "range");
    refuses("Int64", new Version(0, -1), "range");
    refuses("UInt64", new Version(1, 0), "range");
  }

  @Test
  void nullNeverBecomesADefault() {
    refuses("Int32", null, "NULL");
    refuses("String", null, "NULL");
    refuses("LowCardinality(String)", null, "NULL");
    refuses("Array(Int32)", null, "NULL");
    refuses("JSON", null, "NULL");
    refuses("Array(Int32)", Arrays.asList(1, null), "element 2: NULL");
    stores("Nullable(Int32)", null, "\\N");
    stores("Nullable(Int32)", 0, "0");
  }

  @Test
  void decimalsKeepEveryDigit() {
    refuses("Decimal(9, 2)", new BigDecimal("1.239"), "2 digits after the point");
    refuses("Decimal(9, 2)", -0.009, "2 digits after the point");
    refuses("Decimal(9, 2)", 0.1 + 0.2, "2 digits after the point");
    refuses("Decimal(5, 2)", new BigDecimal("12345.67"), "-999.99 to 999.99");
    refuses("Decimal(5, 2)", 1000, "range");
    refuses("Decimal(9, 2)", 1e12, "range");
    refuses("Decimal(2, 2)", 1, "range");
    refuses("Decimal(10, 2)", Double.NaN, "NaN");
    refuses("Decimal(10, 2)", "NaN", "NaN");
    refuses("Decimal(9, 2)", "MDk=", "not a number");
    refuses("Decimal(9, 2)", new byte[] {0x30, 0x39}, "byte[]");
    stores("Decimal(9, 2)", new BigDecimal("1.2300000"), "1.23");
    stores("Decimal(9, 2)", 0.1f, "0.1");
    stores("Decimal(9, 2)", 4.5, "4.5");
    stores("Decimal(2, 2)", BigDecimal.ZERO, "0");
    stores("Decimal(76, 38)", new BigDecimal("-0.01"), "-0.01");
  }

  @Test
  void float64TakesNoNumberThatItWouldChange() {
    refuses("Float64", 9007199254740993L, "more digits");
    refuses("Float64", Long.MAX_VALUE, "more digits");
    refuses("Float64", "0.12345678901234567890123", "more digits");
    refuses("Float64", "1e-400", "more digits");
    refuses("Float64", "1e400", "range");
    refuses("LowCardinality(Float64)", -0.0, "-0");
    stores("Float64", new BigDecimal("0.1"), "0.1");
    stores("Float64", "0.10000000000000001", "0.1");
    stores("Float64", "2e23", "2e23");
    stores("Float64", "1.9999999999999998E23", "2e23");
    stores("Float64", 1L << 62, "4611686018427388000");
    stores("Float64", "-0.0", "-0");
    stores("Float64", Double.NaN, "nan");
    stores("Float64", "-Infinity", "-inf");
  }

  @Test
  void narrowFloatsRoundButDoNotOverflow() {
    refuses("Float32", 1e300, "range");
    refuses("Float32", "1e40", "range");
    refuses("BFloat16", Float.MAX_VALUE, "range");
    changes("Float32", 0.123456789012, "0.12345679");
    stores("Float32", Double.POSITIVE_INFINITY, "inf");
    changes("BFloat16", 0.1, "0.100097656");
    stores("BFloat16", Double.NaN, "nan");
    stores("BFloat16", Float.NEGATIVE_INFINITY, "-inf");
  }

  @Test
  void boolIsTrueOrFalse() {
    refuses("Bool", 2, "neither");
    refuses("Bool", 0.5, "neither");
    refuses("Bool", "", "neither");
    stores("Bool", "TRUE", "true");
    stores("Bool", 'f', "false");
    stores("Bool", 1, "true");
  }
}
