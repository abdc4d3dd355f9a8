package io.cdcwriter.internal.receipt;

import io.cdcwriter.Version;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.buffer.FieldVector;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.encode.Versions;
import java.math.BigInteger;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Makes positions of the versions that are fields of their rows, in the same order. */
final class RowVersions {
  private static final BigInteger HIGHEST = new Version(-1, -1).toBigInteger();

  private RowVersions() {}

  static boolean exist(Binding binding) {
    Slot version = binding.version();
    return version != null
        && version.after() != null
        && binding.buffer().versioned() < binding.buffer().size();
  }

  static IntFunction<@Nullable Version> of(RowEncoder encoder) {
    Slot version = encoder.binding().version();
    if (version == null || !exist(encoder.binding())) {
      return change -> null;
    }
    ChangeRange range = encoder.range();
    ColumnType type = version.column().type();
    @Nullable Version[] positions = new Version[range.size()];
    Rows all = Rows.of(range);
    Rows given = all.where(row -> version.inRow(all.change(row)), all.size());
    if (version.after() instanceof FieldVector field) {
      for (int row = 0; row < given.size(); row++) {
        positions[given.change(row) - range.from()] = plain(field.get(given.change(row)), type);
      }
    }
    Rows rows = given.where(row -> positions[given.change(row) - range.from()] == null);
    List<@Nullable Object> values = encoder.canonical(version, rows);
    int digits = type.isTime() ? 9 : 0;
    for (int row = 0; row < rows.size(); row++) {
      BigInteger rank =
          Versions.rank(Objects.requireNonNull(values.get(row)))
              .movePointRight(digits)
              .toBigInteger();
      positions[rows.change(row) - range.from()] =
          Version.of(rank.max(BigInteger.ZERO).min(HIGHEST));
    }
    return change -> positions[change - range.from()];
  }

  /** Returns null unless the position is clear without encoding the value, which is far slower. */
  private static @Nullable Version plain(@Nullable Object value, ColumnType type) {
    if ((value instanceof Long || value instanceof Integer) && type.isInteger()) {
      return Version.of(Math.max(0, ((Number) value).longValue()));
    }
    return value instanceof Instant time && type.isTime() && time.getEpochSecond() >>> 33 == 0
        ? Version.of(time.getEpochSecond() * 1_000_000_000 + time.getNano())
        : null;
  }
}
