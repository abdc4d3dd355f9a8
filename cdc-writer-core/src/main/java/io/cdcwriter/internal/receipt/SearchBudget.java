package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.receipt.Receipt.Found;
import java.util.List;

/**
 * Bounds the work on receipts that overlap a run's changes without listing any. It counts in hashes
 * compared. Thread-safe.
 */
final class SearchBudget {
  private static final long LIMIT = 200_000_000;
  private static final long EARNED_PER_CHANGE = 16;
  private static final long RECEIPT_COST = 1_000;
  private static final long SEARCH_COST = 200_000;

  private long wasted;

  synchronized boolean isSpent() {
    return wasted > LIMIT;
  }

  static boolean affords(List<Found> found) {
    return found.stream().mapToLong(each -> RECEIPT_COST + each.listed()).sum() <= LIMIT;
  }

  /** Returns as many of the first receipts as one search may compare, and counts them. */
  synchronized List<Found> take(List<Found> found) {
    int count = 0;
    long cost = 0;
    while (count < found.size() && cost <= LIMIT) {
      cost += RECEIPT_COST + found.get(count++).listed();
    }
    wasted += cost;
    return found.subList(0, count);
  }

  synchronized void searched(boolean foundReplay) {
    wasted = foundReplay ? 0 : wasted + SEARCH_COST;
  }

  synchronized void delivered(int changes) {
    wasted = Math.max(0, wasted - EARNED_PER_CHANGE * changes);
  }
}
