package io.cdcwriter.internal.writer;

import io.cdcwriter.Stats;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.transport.ServerFault;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * How far a table's changes have come, by the numbers of their buffers.
 *
 * @param bytes the memory that unsettled changes take
 * @param sentBytes the part of it that is only waiting for a check
 * @param openBytes the part of it in a batch that nobody has asked for yet
 * @param movedAt when a command last succeeded
 * @param oldestSince when the oldest unsettled change came; null if there is none
 * @param fault what is being waited out
 */
record Progress(
    long sent,
    long settled,
    long bytes,
    long sentBytes,
    long openBytes,
    long movedAt,
    @Nullable Long oldestSince,
    @Nullable ServerFault fault,
    @Nullable TableStoppedException failure) {
  private static final long STALL = TimeUnit.SECONDS.toNanos(10);

  boolean retrying() {
    return fault != null;
  }

  Stats.Table stats(TableEvents events, long now, Duration linger) {
    long age = oldestSince == null ? 0 : now - oldestSince;
    String problem = problem(Math.min(age - linger.toNanos(), now - movedAt));
    Stats.State busy = oldestSince == null ? Stats.State.IDLE : Stats.State.WRITING;
    Stats.State state =
        failure != null ? Stats.State.STOPPED : problem != null ? Stats.State.STALLED : busy;
    return events.stats(state, problem, bytes, Duration.ofNanos(age));
  }

  private @Nullable String problem(long idle) {
    Exception cause = failure != null ? failure : fault;
    if (cause != null) {
      return cause.getMessage();
    }
    return idle > STALL
        ? "a request or the dead-letter sink has been silent for "
            + TimeUnit.NANOSECONDS.toSeconds(idle)
            + " s"
        : null;
  }

  /**
   * Returns a copy of the table's stop with the caller's own stack, which the caller may add to.
   */
  static TableStoppedException again(TableStoppedException failure) {
    return new TableStoppedException(
        failure.table(),
        String.valueOf(failure.getMessage()),
        failure.inDoubt(),
        failure.badRow().orElse(null),
        failure.getCause());
  }
}
