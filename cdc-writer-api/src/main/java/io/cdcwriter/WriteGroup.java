package io.cdcwriter;

import java.util.Set;

/**
 * Follows some of a writer's changes, such as those of one Kafka partition. Unlike {@link Offsets},
 * it is not held back by a table that none of them went to. Not thread-safe.
 */
public interface WriteGroup {
  /** Runs the code. What it writes on this thread joins the group, even if it then throws. */
  void add(Runnable writes);

  /**
   * Names the tables where a change of the group is neither in ClickHouse nor in the dead-letter
   * store. Never waits.
   */
  Set<String> unsettledTables();
}
