package io.cdcwriter.internal.writer;

import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.insert.Insert;
import io.cdcwriter.internal.insert.InsertPolicy;
import io.cdcwriter.internal.resolve.StoredRows;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a batch's inserts were encoded from.
 *
 * @param changes with the bad rows marked
 * @param superseded how many changes were left out for a newer one
 * @param remember notes what later patches need to know, once the inserts are stored
 */
record Encoding(
    ChangeRange changes,
    InsertPolicy policy,
    Impact.Usage usage,
    @Nullable StoredRows builtOn,
    long superseded,
    long changedValues,
    Splitter splitter,
    Runnable remember) {

  /** Encodes an insert's rows again, as several inserts. */
  interface Splitter {
    List<Insert> split(Insert insert, boolean byPartition);
  }
}
