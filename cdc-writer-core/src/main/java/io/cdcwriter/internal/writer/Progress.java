package io.cdcwriter.internal.writer;

import io.cdcwriter.TableStoppedException;
import io.cdcwriter.internal.Threads;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** How far one table's chunks have come, by their numbers, for threads that wait. Thread-safe. */
final class Progress {
  private volatile long sent;
  private volatile long settled;
  private volatile long movedAt = System.nanoTime();
  private volatile @Nullable TableStoppedException failure;

  /** Notes that the worker has taken a step, after which the chunks up to this one are sent. */
  synchronized void stepped(long sentThrough) {
    sent = sentThrough;
    movedAt = System.nanoTime();
    notifyAll();
  }

  synchronized void settledOne() {
    settled++;
    notifyAll();
  }

  synchronized void failed(TableStoppedException cause) {
    failure = cause;
    notifyAll();
  }

  long sent() {
    return sent;
  }

  long settled() {
    return settled;
  }

  long movedAt() {
    return movedAt;
  }

  @Nullable TableStoppedException failure() {
    return failure;
  }

  /**
   * Waits until the counter reaches the number or the table stops.
   *
   * @param deadline gives the time at which to give up, which progress may put off
   * @return false if it gave up
   */
  synchronized boolean await(LongSupplier counter, long number, LongSupplier deadline) {
    while (failure == null && counter.getAsLong() < number) {
      long left = deadline.getAsLong() - System.nanoTime();
      if (left <= 0) {
        return false;
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      } catch (InterruptedException e) {
        throw Threads.interrupted();
      }
    }
    return true;
  }
}
