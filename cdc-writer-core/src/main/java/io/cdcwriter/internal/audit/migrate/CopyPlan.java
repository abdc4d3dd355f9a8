package io.cdcwriter.internal.audit.migrate;

import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Rebuild;
import io.cdcwriter.internal.sql.TableName;
import java.util.List;

/** What a migration's copy looks like, and which rows it gets. */
sealed interface CopyPlan permits NewVersion, TakeOver {
  Rebuild rebuild();

  /** Refuses a copy that would change what the rows mean, and returns what to know of this one. */
  List<String> check();

  List<String> inserts(TableName copy);

  /** Returns the FROM clause for the table's rows that the copy has to show. */
  String wantedRows();

  /** Returns the columns in which the copy has to equal them. */
  List<Column> keptColumns();

  /** Whether versions mean in the copy what they did in the table. */
  boolean keepsVersions();
}
