package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.ShortText;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Collects the values of one type. An append that throws may leave part of a value behind, which
 * the caller removes with {@link #truncate}.
 */
abstract class Encoder {
  abstract void append(@Nullable Object value) throws BadValueException;

  void appendLong(long value) throws BadValueException {
    append(value);
  }

  void appendDouble(double value) throws BadValueException {
    append(value);
  }

  void appendInstant(long epochSecond, int nano) throws BadValueException {
    append(Instant.ofEpochSecond(epochSecond, nano));
  }

  void appendDecimal(long digits, int scale) throws BadValueException {
    append(BigDecimal.valueOf(digits, scale));
  }

  void appendShortText(byte[] bytes, int at) throws BadValueException {
    append(ShortText.read(bytes, at));
  }

  /**
   * Copies a whole run, or returns false and appends nothing if its texts have to go one by one.
   *
   * @param nullsAreMarked whether the caller records which of them are NULL
   */
  boolean copy(ShortText.Run run, boolean nullsAreMarked) throws BadValueException {
    return false;
  }

  /** Copies whole numbers, or returns false and appends nothing if they have to go one by one. */
  boolean copy(long[] values, int from, int to) throws BadValueException {
    return false;
  }

  abstract void appendDefault() throws BadValueException;

  /** Keeps the first rows, which must be whole, and drops all else. */
  abstract void truncate(int rows);

  /** Returns the bytes of the prefix and the data. */
  abstract long size();

  /** Writes what comes ahead of all of a column's data, however deeply this type is nested. */
  void writePrefix(OutputStream out) throws IOException {}

  abstract void writeData(OutputStream out) throws IOException;

  abstract void release();
}
