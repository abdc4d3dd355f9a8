package io.cdcwriter.internal.memory;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts the memory that all tables hold. A row's size is known only once it is copied, so callers
 * wait for any room and then add what they took. Thread-safe.
 */
public final class Budget {
  private final long limit;
  private final AtomicLong used = new AtomicLong();

  public Budget(long limit) {
    this.limit = limit;
  }

  public long limit() {
    return limit;
  }

  public long used() {
    return used.get();
  }

  public boolean hasRoom() {
    return used.get() < limit;
  }

  public void add(long bytes) {
    used.addAndGet(bytes);
  }

  public synchronized void release(long bytes) {
    used.addAndGet(-bytes);
    notifyAll();
  }

  /** Returns when memory is released or the time is up, whichever is first. */
  public synchronized void awaitRelease(long nanos) throws InterruptedException {
    if (!hasRoom()) {
      TimeUnit.NANOSECONDS.timedWait(this, nanos);
    }
  }
}
