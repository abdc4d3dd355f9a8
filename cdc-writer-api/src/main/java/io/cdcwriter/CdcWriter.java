package io.cdcwriter;

import io.cdcwriter.audit.TableAudit;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Writes changes into any number of tables under one memory budget. Thread-safe.
 *
 * <p>A table that stops keeps its changes while the others go on, and no offset passes the gap.
 * Mend the cause, and {@linkplain TableWriter#resume() resume} it.
 */
public interface CdcWriter extends AutoCloseable {
  /**
   * Opens a table with the default options, or returns its writer if it is open already.
   *
   * @param name {@code database.table}; put a part in backticks if it holds a dot
   * @throws UnsafeTableException the table has a finding of severity error
   * @throws CdcException the table is missing, denied or unreachable; the message says which
   */
  TableWriter table(String name);

  /**
   * Opens a table as {@link #table(String)} does, with options.
   *
   * @throws IllegalStateException the table is open already with other options
   */
  TableWriter table(String name, Consumer<TableOptions> options);

  /** Returns a new tracker of source positions. Trackers are independent of each other. */
  <T> Offsets<T> offsets();

  /** Returns a new, empty group, for a source whose parts commit their positions separately. */
  WriteGroup writeGroup();

  /**
   * Waits until every change written before this call is stored or in the dead-letter store.
   *
   * @throws TableStoppedException a table has stopped; the other tables were flushed
   * @throws CdcException the wait timed out or was interrupted; delivery goes on
   */
  void flush();

  /**
   * Flushes, and waits at most this long.
   *
   * @throws CdcException as {@link #flush()} does; it is retriable if the time ran out
   */
  void flush(Duration limit);

  /**
   * {@linkplain TableWriter#resume() Resumes} every stopped table.
   *
   * @throws TableStoppedException a table cannot go on; the others were resumed
   */
  void resume();

  /** Returns the inspector, which looks at tables and never changes them. */
  SchemaGuard schemaGuard();

  /** Returns the means to verify, explain, repair and migrate a table, which need not be safe. */
  default TableAudit audit(String table) {
    return audit(table, options -> {});
  }

  /** Returns an audit that reads the source's rows as a table with these options does. */
  TableAudit audit(String table, Consumer<TableOptions> options);

  /** Returns the means to change a table with these options as its source has changed. */
  TableEditor editor(String table, Consumer<TableOptions> options);

  /** Returns the durable notes of a source, which are kept in the given database. */
  SourceState sourceState(String database);

  /** Returns a snapshot of the counters. Does not wait for the server. */
  Stats stats();

  /**
   * Flushes within the close timeout, then ends all threads and connections. Offsets and stats stay
   * readable. A second call does nothing.
   *
   * @throws CdcException some changes are not settled; replay them from the safe offset
   */
  @Override
  void close();
}
