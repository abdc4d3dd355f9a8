package io.cdcwriter;

import java.util.Set;

/**
 * A few durable facts that a source adapter needs after a restart, such as where its snapshots were
 * taken. They are kept in the table {@code _cdc_writer_state}, which the first {@link #add}
 * creates. Thread-safe. Each call waits for the server, so it is not for use per row.
 */
public interface SourceState {
  /**
   * Returns every value ever added under this key, by any process.
   *
   * @throws CdcException the state could not be read
   */
  Set<String> values(String key);

  /**
   * Returns every key with this prefix under which a value was added.
   *
   * @throws CdcException the state could not be read
   */
  Set<String> keys(String prefix);

  /**
   * Adds a value under this key. It is stored when the call returns.
   *
   * @throws CdcException the value may or may not be stored; the call may be repeated
   */
  void add(String key, String value);
}
