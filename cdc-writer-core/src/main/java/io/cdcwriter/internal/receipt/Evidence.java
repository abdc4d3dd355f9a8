package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.receipt.Receipt.Found;
import java.time.Duration;

/**
 * What can be seen of an insert whose writer has ended, or fallen silent, before it could say how
 * that went. Its conclusions are pure functions.
 *
 * <p>The first of these that applies decides:
 *
 * <ol>
 *   <li>The query log shows that the insert finished, so its changes are skipped.
 *   <li>The table has rows that only this insert can have brought, so its changes are skipped
 *       unless a view may have missed them. That is rare where writers share an append-only table.
 *   <li>The replay holds all of its changes together. They go under its token, and the server
 *       decides.
 *   <li>The changes are stored again, and the user is told unless they were surely missing.
 * </ol>
 *
 * @param waited since this writer first saw the receipt in its present state
 * @param restarted whether a server has since the receipt was stored
 */
record Evidence(
    Found receipt,
    Duration waited,
    QueryLog log,
    boolean restarted,
    InTable rows,
    boolean hasViews) {

  /** What the table holds of the replayed changes that the receipt lists. */
  enum InTable {
    /** Rows that no other insert can have brought. */
    ITS_OWN,
    /** A row for each, which may be an equal or a newer one of another insert. */
    ALL,
    SOME,
    NONE,
    UNKNOWN
  }

  /** By default a server writes its log every 7.5 seconds. */
  private static final Duration LOG_DELAY = QueryLog.ON_ITS_WAY.plusSeconds(9);

  private static final Duration LONGEST_INSERT = Duration.ofMinutes(10);

  /** Whether waiting may tell more. */
  boolean isPremature() {
    Duration patience =
        log.running()
            ? LONGEST_INSERT
            : log.lags() && !provesStored() ? LOG_DELAY : QueryLog.ON_ITS_WAY;
    return !log.finished() && waited.compareTo(patience) < 0;
  }

  boolean provesStored() {
    return log.finished()
        || (rows == InTable.ITS_OWN && !neverArrived() && !(hasViews && mayBePartial()));
  }

  /** Whether sending the changes again surely counts none twice. */
  boolean provesAbsent() {
    return rows == InTable.NONE || neverArrived();
  }

  /** The server keeps a token whose rows were deleted, or lost in a commit that failed. */
  boolean mayReuseToken() {
    return neverArrived() || (rows != InTable.NONE && rows != InTable.SOME);
  }

  private boolean neverArrived() {
    return log.covers() && !log.lags() && !log.finished() && !mayBePartial();
  }

  private boolean mayBePartial() {
    return log.failed() || restarted || receipt.interrupted();
  }
}
