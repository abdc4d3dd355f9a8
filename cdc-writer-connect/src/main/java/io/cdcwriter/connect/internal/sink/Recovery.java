package io.cdcwriter.connect.internal.sink;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcListener;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.TableStoppedException;
import java.time.Duration;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides whether a failure is waited out or fails the task, and when stopped tables are tried
 * again. The writer's threads report stops, and metrics read them; all else is the task's thread.
 */
final class Recovery implements CdcListener {
  private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);
  private static final long FIRST_PAUSE = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(5);
  private static final long LOG_INTERVAL = TimeUnit.MINUTES.toNanos(1);

  private record Stop(String reason, long since, long loggedAt) {}

  private final @Nullable Duration limit;
  private final @Nullable DeadLetterQueue queue;
  private final Queue<TableStoppedException> reported = new ConcurrentLinkedQueue<>();
  private final Map<String, Stop> stops = new ConcurrentSkipListMap<>();
  private long pause;
  private long triedAt;
  private @Nullable Long waitingSince;

  /** Without a limit, the task waits for as long as it takes. */
  Recovery(@Nullable Duration limit, @Nullable DeadLetterQueue queue) {
    this.limit = limit;
    this.queue = queue;
  }

  @Override
  public void onStop(TableStoppedException stop) {
    reported.add(stop);
  }

  /** Takes note of the stops that the writer has reported. */
  void takeReports() {
    // One that fails the task is left in place, so that it does so at every call.
    for (TableStoppedException stop = reported.peek(); stop != null; stop = reported.peek()) {
      note(stop);
      reported.remove();
    }
  }

  /** Takes note of a stop, or throws if it fails the task. */
  void note(TableStoppedException stop) {
    long now = System.nanoTime();
    Stop earlier = stops.get(stop.table());
    long since = earlier == null ? now : earlier.since;
    if (failsTask(stop) || !isWithinLimit(now - since)) {
      throw failure(stop);
    }
    if (stops.isEmpty()) {
      pause = FIRST_PAUSE;
      triedAt = now;
    }
    long loggedAt = earlier == null ? now - LOG_INTERVAL : earlier.loggedAt;
    if (now - loggedAt >= LOG_INTERVAL) {
      LOG.warn(
          "The partitions of {} wait while the others go on: {}", stop.table(), stop.getMessage());
      loggedAt = now;
    }
    stops.put(stop.table(), new Stop(String.valueOf(stop.getMessage()), since, loggedAt));
  }

  void goesOn(String table) {
    if (stops.remove(table) != null) {
      LOG.info("{} goes on", table);
    }
  }

  Set<String> stoppedTables() {
    return stops.keySet();
  }

  String reasons() {
    return stops.values().stream().map(Stop::reason).collect(Collectors.joining("\n"));
  }

  /** Returns the time until the stopped tables are to be tried again, in milliseconds. */
  long untilRetry() {
    return stops.isEmpty()
        ? Long.MAX_VALUE
        : TimeUnit.NANOSECONDS.toMillis(triedAt + pause - System.nanoTime());
  }

  void retried() {
    triedAt = System.nanoTime();
    pause = Math.min(2 * pause, LONGEST_PAUSE);
  }

  /** Returns what to throw at Connect for a failure that concerns all tables. */
  ConnectException after(CdcException cause) {
    long now = System.nanoTime();
    waitingSince = waitingSince == null ? now : waitingSince;
    return cause.isRetriable() && isWithinLimit(now - waitingSince)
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

  private boolean isWithinLimit(long nanos) {
    return limit == null || Duration.ofNanos(nanos).compareTo(limit) < 0;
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
