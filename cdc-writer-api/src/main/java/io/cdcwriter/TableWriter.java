package io.cdcwriter;

import java.util.List;

/** Writes changes to one table, in the order of the calls. Thread-safe. */
public interface TableWriter {
  /**
   * Queues the change; returning does not mean stored. The row's values are copied, so the caller
   * may reuse its maps and arrays. Waits for buffer space, at most {@code maxBlock}.
   *
   * <p>Rows are checked when their batch is encoded. A bad one goes to the dead-letter sink, or
   * stops the table if there is none, which a later {@code write} or {@code flush} reports.
   *
   * @throws BufferFullException nothing was accepted, so the call may be repeated
   * @throws TableStoppedException the table has stopped
   */
  void write(Change change);

  /**
   * Has a stopped table go on from where it stopped, with the changes that it had accepted. Call it
   * once the cause is mended; if it is not, the table stops again. Does nothing if it is running.
   *
   * @throws TableStoppedException it cannot go on: rows are in doubt in a way that writing them
   *     again could make worse, or other tables needed the memory that its changes took
   */
  void resume();

  /**
   * Says that the source has gone back, as after a rebalance, and may send changes again that this
   * writer has taken. They are then recognised as those of an earlier process are. Does not wait.
   */
  void rewind();

  /** Returns a new writer of rows with these fields, for callers who cannot afford a map a row. */
  RowWriter rowWriter(String... fields);

  /** Returns the warnings found on opening the table and since, such as a need for a backfill. */
  List<Finding> findings();
}
