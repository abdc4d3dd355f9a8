package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.receipt.Receipt.Found;
import io.cdcwriter.internal.schema.Schema;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What can be seen of an insert whose writer has ended, or fallen silent, before it could say how
 * that went. Its conclusions are pure functions.
 *
 * @param age since the last attempt began
 * @param restarted whether a server has since
 * @param missing of the replayed changes that its receipt lists; null if they cannot be sought
 * @param rows how many the table has, or -1
 */
record Evidence(
    Found receipt,
    Duration age,
    QueryLog log,
    boolean restarted,
    TableContents.@Nullable Missing missing,
    long rows) {

  /** How long after its receipt a live writer's insert has reached the server. */
  private static final Duration ON_ITS_WAY = Duration.ofSeconds(2);

  /** By default a server writes its log every 7.5 seconds. */
  private static final Duration LOG_DELAY = Duration.ofSeconds(10);

  private static final Duration LONGEST_INSERT = Duration.ofMinutes(10);

  /** Whether waiting may tell more. */
  boolean isPremature(Schema schema) {
    Duration patience =
        log.running()
            ? LONGEST_INSERT
            : log.lags() && !provesStored(schema) ? LOG_DELAY : ON_ITS_WAY;
    return !log.finished() && age.compareTo(patience) < 0;
  }

  boolean provesStored(Schema schema) {
    return log.finished() || (hasItsRows(schema) && (schema.views().isEmpty() || !mayBePartial()));
  }

  /** Rows without a version may equal earlier ones, so the table must also have grown by them. */
  private boolean hasItsRows(Schema schema) {
    if (missing == null || !missing.changes().isEmpty()) {
      return false;
    }
    long expected = receipt.receipt().rowsAfter();
    boolean neverArrived = log.covers() && !log.failed() && !restarted;
    boolean othersExplainTheRest = rows > expected && missing.exact() && !neverArrived;
    return schema.isKeyed() || (expected > 0 && (rows == expected || othersExplainTheRest));
  }

  private boolean mayBePartial() {
    return log.failed() || restarted || receipt.interrupted();
  }

  /** Whether sending these many changes of it again surely counts none twice. */
  boolean provesAbsent(int changes) {
    return (missing != null && missing.changes().cardinality() == changes)
        || (log.covers() && !mayBePartial());
  }

  /** A server that has failed in a commit can keep a token without its rows. */
  boolean mayReuseToken() {
    return missing == null || missing.changes().isEmpty() || !(restarted || receipt.interrupted());
  }
}
