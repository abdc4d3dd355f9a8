package io.cdcwriter.connect.internal.sink;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcListener;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.TableStoppedException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a failure is waited out or fails the task, and resumes stopped tables. The
 * writer's threads report stops; all else is called by the task's thread.
 */
final class Recovery implements CdcListener {
  private final @Nullable Duration limit;
  private final @Nullable DeadLetterQueue queue;
  private final AtomicReference<@Nullable TableStoppedException> stopped = new AtomicReference<>();
  private @Nullable Long waitingSince;

  /** Without a limit, the task waits for as long as it takes. */
  Recovery(@Nullable Duration limit, @Nullable DeadLetterQueue queue) {
    this.limit = limit;
    this.queue = queue;
  }

  @Override
  public void onStop(TableStoppedException stop) {
    stopped.updateAndGet(earlier -> earlier != null && failsTask(earlier) ? earlier : stop);
  }

  /**
   * Returns once every table that has stopped has caught up. Until then the task takes no record,
   * as other tables would need the memory that holds the stopped table's changes.
   */
  void resumeStopped(CdcWriter cdc) {
    TableStoppedException stop = stopped.get();
    if (stop == null) {
      return;
    }
    if (failsTask(stop)) {
      throw failure(stop);
    }
    try {
      cdc.resume();
    } catch (TableStoppedException cannotGoOn) {
      throw failure(cannotGoOn);
    }
    cdc.flush(SinkSettings.MAX_BLOCK);
    stopped.compareAndSet(stop, null);
  }

  /** Returns what to throw at Connect, which offers the batch again if that is retriable. */
  ConnectException after(CdcException cause) {
    boolean mayPass =
        cause instanceof TableStoppedException stop ? !failsTask(stop) : cause.isRetriable();
    return mayPass && hasTimeLeft()
        ? new RetriableException(cause.getMessage(), cause)
        : failure(cause);
  }

  void succeeded() {
    waitingSince = null;
  }

  private boolean failsTask(TableStoppedException stop) {
    boolean outlastedLimit =
        limit != null && stop.getCause() instanceof CdcException cause && cause.isRetriable();
    return stop.inDoubt()
        || stop.badRow().isPresent()
        || (queue != null && queue.hasFailed())
        || outlastedLimit;
  }

  private boolean hasTimeLeft() {
    long now = System.nanoTime();
    waitingSince = waitingSince == null ? now : waitingSince;
    return limit == null || now - waitingSince < limit.toNanos();
  }

  private static ConnectException failure(CdcException cause) {
    DeadLetter badRow =
        cause instanceof TableStoppedException stop ? stop.badRow().orElse(null) : null;
    String place =
        badRow != null && badRow.change().origin() instanceof Position position
            ? position + ": "
            : "";
    return new ConnectException(place + cause.getMessage(), cause);
  }
}
