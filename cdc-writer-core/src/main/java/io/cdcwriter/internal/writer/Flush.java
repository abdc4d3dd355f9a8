package io.cdcwriter.internal.writer;

import io.cdcwriter.CdcException;
import io.cdcwriter.Stats;
import io.cdcwriter.TableStoppedException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/** One wait for everything that was written before it began. */
final class Flush {
  private final long startedAt = System.nanoTime();
  private final Map<Lane, Long> lastChunks = new LinkedHashMap<>();

  Flush(List<Lane> lanes) {
    lanes.forEach(lane -> lastChunks.put(lane, lane.inbox.release(Long.MAX_VALUE)));
  }

  void within(long nanos) {
    await(lane -> startedAt + nanos);
  }

  /** Gives up on a table only when it has taken no step for this long. */
  void whileMoving(long nanos) {
    await(lane -> startedAt + Math.max(0, lane.progress.movedAt() - startedAt) + nanos);
  }

  private void await(ToLongFunction<Lane> deadline) {
    // All are sent first, so that one fence serves every table.
    lastChunks.forEach(
        (lane, last) ->
            lane.progress.await(lane.progress::sent, last, () -> deadline.applyAsLong(lane)));
    lastChunks.forEach(Lane::hurry);
    lastChunks.forEach(
        (lane, last) ->
            lane.progress.await(lane.progress::settled, last, () -> deadline.applyAsLong(lane)));
    CdcException first = null;
    for (Map.Entry<Lane, Long> entry : lastChunks.entrySet()) {
      TableStoppedException failure = entry.getKey().progress.failure();
      if (failure != null && first == null) {
        first = Lane.again(failure);
      } else if (failure != null && first != null) {
        first.addSuppressed(Lane.again(failure));
      }
    }
    if (first != null) {
      throw first;
    }
    lastChunks.forEach(this::requireSettled);
  }

  private void requireSettled(Lane lane, long last) {
    if (lane.progress.settled() < last) {
      Stats.Table stats = lane.stats();
      throw new CdcException(
          "%s: %s changes are not settled after %s ms%s. The safe offset has not passed them."
              .formatted(
                  lane.name,
                  lane.inbox.load().changes(),
                  (System.nanoTime() - startedAt) / 1_000_000,
                  stats.problem() == null ? "" : " (" + stats.problem() + ")"));
    }
  }
}
