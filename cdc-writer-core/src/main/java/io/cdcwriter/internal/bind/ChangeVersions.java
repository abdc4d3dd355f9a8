package io.cdcwriter.internal.bind;

import io.cdcwriter.internal.buffer.Cells;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import org.jspecify.annotations.Nullable;

/** The changes' own versions, for the column in which an append-only table keeps them. */
public record ChangeVersions(ChangeBuffer buffer) implements Cells {
  @Override
  public boolean has(int change) {
    return buffer.hasVersion(change);
  }

  @Override
  public @Nullable Object get(int change) {
    return buffer.version(change);
  }

  @Override
  public void encode(int change, ColumnEncoder out) throws BadValueException {
    buffer.encodeVersion(change, out);
  }
}
