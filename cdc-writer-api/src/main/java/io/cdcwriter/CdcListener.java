package io.cdcwriter;

import java.time.Duration;

/**
 * Hears what the writer does. It is called from the writer's threads, for several tables at once,
 * so it must be quick and must not write or flush. What it throws is logged and otherwise ignored.
 */
public interface CdcListener {
  default void onOpen(String table) {}

  /** The server has acknowledged an insert. Its rows settle at the next fence. */
  default void onBatch(String table, int rows, long bytes, Duration took) {}

  /** A request will be repeated. The code is ClickHouse's, or 0 for a network or proxy fault. */
  default void onRetry(String table, int code, String problem) {}

  /** The dead-letter sink has stored a letter. */
  default void onDeadLetter(DeadLetter letter) {}

  default void onDdl(String table, String sql) {}

  /** A warning was found on opening a table or while writing it. */
  default void onFinding(Finding finding) {}

  default void onStop(TableStoppedException cause) {}
}
