package io.cdcwriter.internal.bind;

import io.cdcwriter.Version;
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
    try {
      buffer.encodeVersion(change, out);
    } catch (BadValueException e) {
      Version version = buffer.version(change);
      // The usual advice cannot be followed: no ALTER widens a version, and none is clamped.
      throw version == null || version.high() == 0
          ? e
          : new BadValueException(
              "the version is outside the range of 64 bits; migrate the table to a UInt128"
                  + " version, with --take-over if another writer filled it");
    }
  }
}
