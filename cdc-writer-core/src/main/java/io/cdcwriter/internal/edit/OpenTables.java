package io.cdcwriter.internal.edit;

import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.sql.TableName;

/** What an editor needs of the writer. A table's stop is thrown. */
public interface OpenTables {
  /** Waits for the table's queued changes, if it is open. */
  void flush(TableName table);

  /** Flushes and closes the table's writer, and lets nobody open it until the change has ended. */
  void whileClosed(TableName table, Runnable change);

  /** Creates a missing table as opening it would. */
  void create(TableName table, TableConfig config, TableEvents events);
}
