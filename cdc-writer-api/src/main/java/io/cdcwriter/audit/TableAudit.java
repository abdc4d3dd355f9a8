package io.cdcwriter.audit;

import io.cdcwriter.CdcException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Looks into one table and mends it. Immutable and thread-safe. Each call reads the table's
 * definition anew, calls back only in the caller's thread, and fails with a {@link CdcException}.
 *
 * <p>Rows and keys are read as the writer reads them, under the table's options. Results hold row
 * values; exceptions do not.
 */
public interface TableAudit {
  /** Returns an audit that compares, shows and rewrites only these columns beside the key. */
  TableAudit columns(String... names);

  /**
   * Returns an audit that verifies and repairs only the rows whose first key column lies in this
   * range, in ClickHouse's order. Both ends are included, and null leaves one open.
   */
  TableAudit keyRange(@Nullable Object first, @Nullable Object last);

  /** Returns an audit whose comparisons list this many differences. The default is 1,000. */
  TableAudit listAtMost(int differences);

  /**
   * Returns an audit for a table whose stream is running. If it finds differences, it waits this
   * long and compares again. It then reports and repairs only the rows that are still missing, are
   * still extra, or still hold the same wrong value. The default is zero, which compares once.
   *
   * <p>While the stream keeps removing differences, it waits and compares again, each time after
   * twice as long and five times at most.
   *
   * @param wait best longer than a change takes from the source to the table
   */
  TableAudit recheckAfter(Duration wait);

  /** Returns an audit that says what it is doing, a line at a time. */
  TableAudit onProgress(Consumer<String> listener);

  /**
   * Compares the source with the table under {@code FINAL}, value by value. It takes no lock and
   * writes nothing to the server. Changes that are on their way show as differences, unless {@link
   * #recheckAfter} is set.
   *
   * <p>Memory does not grow with the table: when many rows differ, they wait in a temporary file.
   */
  Comparison verify(SourceRows source);

  /**
   * Rewrites the rows that differ and deletes the extra ones, or previews that.
   *
   * <p>It reads the stored versions, then the source, and writes at those versions. So a repaired
   * row beats the stale one, and loses to any later change. After a failure, run it again.
   *
   * <p>Set {@link #recheckAfter} while the stream runs. Otherwise it may delete a row just before
   * the stream does, and a patch of that row which is on its way becomes a bad row.
   *
   * @throws CdcException it would delete more than is allowed, and nothing was written
   */
  Repair.Result repair(SourceRows source, Repair repair);

  /**
   * Shows what is stored for some keys, and why {@code FINAL} returns what it does.
   *
   * @param rows each a key, best with the values that the source has for it
   */
  List<Explanation> explain(List<? extends Map<String, ? extends @Nullable Object>> rows);

  /**
   * Copies these keys' rows to a scratch table, adds a sentinel row for each, merges, and tells
   * which row won. The real table, its views and its Keeper path are not touched.
   *
   * @param keys each may give the sentinel's version, under the name of the version column; the
   *     default is the highest stored, at which a repair would write
   */
  List<MergeTest> mergeTest(List<? extends Map<String, ? extends @Nullable Object>> keys);

  /**
   * Rebuilds a table around a version column, or previews that. Stop its writers first. Nothing is
   * dropped, and after a failure the same call goes on where this one ended.
   *
   * @throws CdcException the table was written to meanwhile, or the copy differs from it
   */
  Migration.Result migrate(Migration migration);
}
