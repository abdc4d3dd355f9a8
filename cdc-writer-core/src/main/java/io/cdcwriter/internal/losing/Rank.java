package io.cdcwriter.internal.losing;

import io.cdcwriter.internal.encode.Versions;
import java.math.BigDecimal;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A version of any type, in its order.
 *
 * @param value as a message shows it
 */
record Rank(BigDecimal number, Object value) {
  static Rank of(@Nullable Object version) {
    return new Rank(Versions.rank(Objects.requireNonNull(version)), version);
  }

  boolean isBelow(Rank other) {
    return number.compareTo(other.number) < 0;
  }

  Rank min(@Nullable Rank other) {
    return other != null && other.isBelow(this) ? other : this;
  }

  Rank max(@Nullable Rank other) {
    return other != null && isBelow(other) ? other : this;
  }

  @Override
  public String toString() {
    return value.toString();
  }
}
