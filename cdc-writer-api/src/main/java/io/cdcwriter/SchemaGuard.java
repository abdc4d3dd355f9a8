package io.cdcwriter;

import java.util.List;
import java.util.function.Consumer;

/** Finds what would make writes to a table unsafe. It looks and never changes. Thread-safe. */
public interface SchemaGuard {
  /**
   * Inspects {@code database.table}, or every table of {@code database}. Errors come first. A
   * database's backups from migrations, such as {@code orders_before_20260301}, are passed over.
   *
   * @throws CdcException the subject is missing, denied or unreachable; the message says which
   */
  List<Finding> inspect(String databaseOrTable);

  /** Inspects one table as it would be opened with these options; the source's key matters. */
  List<Finding> inspect(String table, Consumer<TableOptions> options);
}
