package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.Versions;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the table holds for one source key once the changes so far are in, as far as it is known.
 */
final class History {
  /**
   * A stored or pending row.
   *
   * @param values null for a tombstone that does not keep its row's values
   */
  record Known(
      Position position,
      @Nullable Object version,
      boolean live,
      @Nullable Supplier<DerivedRow> values) {}

  /** More than one only if a move was cut short, or the row was moved without a tombstone. */
  private final List<Known> live = new ArrayList<>(1);

  private @Nullable Known current;
  private boolean pending;

  /** Returns the row with the highest version, which may be a tombstone. */
  @Nullable Known current() {
    return current;
  }

  List<Known> live() {
    return live;
  }

  /** Adds one of several stored rows. A move writes its tombstone at the new row's version. */
  void addStored(Known row) {
    if (row.live()) {
      live.add(row);
    }
    int order = current == null ? 1 : -compareTo(row.version());
    if (order > 0 || (order == 0 && row.live())) {
      current = row;
    }
  }

  void replaceWith(Known row) {
    live.clear();
    current = null;
    pending = true;
    addStored(row);
  }

  /** Whether a change of the range has replaced what was stored. */
  boolean isPending() {
    return pending;
  }

  boolean isAfter(@Nullable Object version) {
    return compareTo(version) > 0;
  }

  boolean isAt(@Nullable Object version) {
    return compareTo(version) == 0;
  }

  /** Returns a number that sorts as the version does. Changes without one all tie. */
  static BigDecimal rank(@Nullable Object version) {
    return version == null ? BigDecimal.ZERO : Versions.rank(version);
  }

  /** Without versions, a change is newer than all before it. */
  private int compareTo(@Nullable Object version) {
    Object own = current == null ? null : current.version();
    if (own == null || version == null) {
      return -1;
    }
    return own instanceof BigInteger first && version instanceof BigInteger second
        ? first.compareTo(second)
        : Versions.rank(own).compareTo(Versions.rank(version));
  }
}
