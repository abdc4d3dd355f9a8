package io.cdcwriter.internal.encode;

import io.cdcwriter.Version;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;

/** Orders the values of a version column, of whatever type. */
public final class Versions {
  private Versions() {}

  /** Returns a number that sorts as the {@link Version} or the decoded value does. */
  public static BigDecimal rank(Object version) {
    if (version instanceof Long number) {
      return BigDecimal.valueOf(number);
    }
    if (version instanceof BigInteger number) {
      return new BigDecimal(number);
    }
    if (version instanceof Version position) {
      return new BigDecimal(position.toBigInteger());
    }
    if (version instanceof Instant time) {
      return BigDecimal.valueOf(time.getEpochSecond()).add(BigDecimal.valueOf(time.getNano(), 9));
    }
    if (version instanceof LocalDate day) {
      return BigDecimal.valueOf(day.toEpochDay());
    }
    return version instanceof Boolean flag
        ? BigDecimal.valueOf(flag ? 1 : 0)
        : new BigDecimal(((Number) version).doubleValue());
  }
}
