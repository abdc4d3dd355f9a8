package io.cdcwriter.internal.memory;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts the memory that all tables hold. A row's size is known only once it is copied, so callers
 * wait for any room and then add what they took. Thread-safe.
 */
public final class Budget {
  /** Keeps batches from shrinking to a few changes when very many tables are busy. */
  private static final int MAX_SHARES = 64;

  private final long limit;
  private final AtomicLong used = new AtomicLong();
  private final AtomicInteger busyTables = new AtomicInteger();

  public Budget(long limit) {
    this.limit = limit;
  }

  public long limit() {
    return limit;
  }

  public long used() {
    return used.get();
  }

  public void add(long bytes) {
    used.addAndGet(bytes);
  }

  public synchronized void release(long bytes) {
    used.addAndGet(-bytes);
    notifyAll();
  }

  /** Counts a table that has come to hold changes, or with -1 one that holds none any more. */
  public void countBusyTable(int change) {
    busyTables.addAndGet(change);
  }

  /** Returns what one table may take for work whose size is known only as it is done. */
  public long share() {
    return limit / 2 / Math.max(1, Math.min(MAX_SHARES, busyTables.get()));
  }

  /** Unless less than this much is used, returns when memory is released or the time is up. */
  public synchronized void awaitRelease(long below, long nanos) throws InterruptedException {
    if (used.get() >= below) {
      TimeUnit.NANOSECONDS.timedWait(this, nanos);
    }
  }
}
