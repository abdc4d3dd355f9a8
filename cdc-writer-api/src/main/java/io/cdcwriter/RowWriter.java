package io.cdcwriter;

import org.jspecify.annotations.Nullable;

/**
 * Builds one row after another without allocating. Use one per thread.
 *
 * <p>A field is addressed by its position in the list given to {@link TableWriter#rowWriter}. One
 * that is not set is left out of the row. Rows pass the same checks as {@link TableWriter#write},
 * and the methods that end a row wait and throw as it does. After a {@link BufferFullException} the
 * row is still set, so the call may be repeated.
 */
public interface RowWriter {
  RowWriter setLong(int field, long value);

  RowWriter setDouble(int field, double value);

  /** Sets an instant, given as microseconds since 1970-01-01T00:00Z. */
  RowWriter setEpochMicros(int field, long micros);

  /** Sets any value that a map's row may hold. */
  RowWriter set(int field, @Nullable Object value);

  /** Ends the row as {@link Change#upsert(java.util.Map)}. */
  void upsert();

  /** Ends the row as {@link Change#upsert(long, java.util.Map)}. */
  void upsert(long version);

  /** Ends the row as {@link Change#upsert(Version, java.util.Map)}. */
  void upsert(Version version);

  /** Ends the row as {@link Change#delete(long, java.util.Map)}. */
  void delete(long version);

  /** Ends the row as {@link Change#delete(Version, java.util.Map)}. */
  void delete(Version version);

  /** Forgets the fields set since the last row ended. */
  void cancel();
}
