package io.cdcwriter;

import java.util.Optional;

/**
 * Tells which source position may be committed. Thread-safe, and never waits for the server.
 *
 * @param <T> the source's position; it should be immutable
 */
public interface Offsets<T> {
  /** Notes that this position covers every write so far, in every table. */
  void mark(T position);

  /**
   * Returns the latest mark whose writes are all in ClickHouse or in the dead-letter store. It
   * advances batch by batch, so it may skip marks.
   */
  Optional<T> safe();
}
