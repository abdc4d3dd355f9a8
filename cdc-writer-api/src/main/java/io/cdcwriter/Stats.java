package io.cdcwriter;

import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A writer's counters since it was built.
 *
 * @param bufferedBytes how much of the memory budget is in use
 * @param metadataReads how often a table's schema was loaded
 * @param fences how often definitions were checked for other people's DDL
 * @param tables the open tables by name
 */
public record Stats(
    long bufferedBytes,
    long budgetBytes,
    long metadataReads,
    long fences,
    Map<String, Table> tables) {
  public Stats {
    tables = Map.copyOf(tables);
  }

  /** What a table is doing. */
  public enum State {
    /** Everything is settled. */
    IDLE,
    /** Changes are on their way. */
    WRITING,
    /** A request has failed and is being repeated, or a change is unsettled for far too long. */
    STALLED,
    /** Stopped until it is resumed. */
    STOPPED
  }

  /**
   * One table's counters.
   *
   * @param problem why the table is stalled or stopped
   * @param rows rows that the server has acknowledged, tombstones and rewritten rows included
   * @param bytes the uncompressed size of those rows
   * @param batches inserts that the server has acknowledged
   * @param superseded changes that were not sent because they are stored already, a newer one
   *     replaces them, or a TTL has removed their row
   * @param changedValues values that were rounded, padded or left out of JSON, or altered by a
   *     column's policy
   * @param retries repeated requests by ClickHouse error code; 0 stands for a network or proxy
   *     fault
   * @param ddl statements that the writer has run to create or alter the table
   * @param oldestUnsettled the age of the oldest change that is not settled, or zero
   */
  public record Table(
      State state,
      @Nullable String problem,
      long rows,
      long bytes,
      long batches,
      long superseded,
      long deadLetters,
      long changedValues,
      Map<Integer, Long> retries,
      long ddl,
      long bufferedBytes,
      Duration oldestUnsettled) {
    public Table {
      retries = Map.copyOf(retries);
    }
  }
}
