package io.cdcwriter.testkit.harness;

import io.cdcwriter.Change;
import io.cdcwriter.DeadLetterSink;

/**
 * The code under test, from one start to its stop or crash. One thread calls it. An exception from
 * any method counts as a stop.
 *
 * <p>It may stop only when it is denied access, when a column is renamed, or when DDL touches the
 * source's columns in an append-only table. The harness then restarts it and replays.
 *
 * <p>Some {@linkplain Step.Action steps} are mistakes, at which the next flush must throw. This
 * library counts padded text and reports losing versions as a finding, so a pipeline on it checks
 * {@code changedValues} and {@code findings()} when it flushes.
 */
public interface Pipeline {
  /**
   * Takes the next change. Offsets count from 1, and after a restart go on from the safe offset.
   */
  void accept(long offset, Change change) throws Exception;

  /** Waits until every change so far is stored or in the dead-letter sink. */
  void flush() throws Exception;

  /**
   * Returns the last offset that the source may forget, or 0 if there is none yet. It is called
   * after {@link #close}, even one that threw.
   */
  long safeOffset();

  /** Ends all threads. After a crash every request is refused, so nothing more can be stored. */
  void close() throws Exception;

  /** Starts a pipeline, at the beginning of a schedule and after each stop or crash. */
  @FunctionalInterface
  interface Factory {
    Pipeline start(Target target) throws Exception;
  }

  /**
   * Where a pipeline is to write.
   *
   * @param url the fault proxy's address, which differs at each start
   * @param table {@code database.table}; see {@link Shape}
   * @param key the column that identifies a row in the source; empty for {@link Shape#DECLARED}
   * @param batchRows a batch size to use, so that short logs make several batches
   * @param deadLetters where refused changes must go; it survives crashes
   */
  record Target(
      String url,
      String user,
      String password,
      String table,
      String key,
      int batchRows,
      DeadLetterSink deadLetters) {
    /** Leaves out the password. */
    @Override
    public String toString() {
      return table + " at " + url;
    }
  }
}
