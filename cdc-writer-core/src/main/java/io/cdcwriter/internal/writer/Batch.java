package io.cdcwriter.internal.writer;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.insert.Insert;
import io.cdcwriter.internal.resolve.ReadBack;
import io.cdcwriter.internal.resolve.StoredRows;
import io.cdcwriter.internal.transport.Backoff;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A range of changes on its way to being settled. Immutable.
 *
 * @param backoff null unless the last attempt at its state's command has failed
 */
record Batch(
    QueuedBuffer source,
    int from,
    int to,
    BatchState state,
    History history,
    @Nullable Backoff backoff) {

  /**
   * What a batch keeps when it is encoded again.
   *
   * @param suspect an insert has blamed a row, so the rows are tried first
   * @param rejected the server's reason for each row that it is known to reject
   * @param repeats how often a stale schema has sent it back, since {@code firstRepeatAt}
   * @param delivery the last one, which DDL may have damaged
   */
  record History(
      boolean suspect,
      Map<Integer, String> rejected,
      int repeats,
      long firstRepeatAt,
      @Nullable Delivery delivery) {
    static final History NONE = new History(false, Map.of(), 0, 0, null);

    History withRejected(Map<Integer, String> rows) {
      return new History(suspect, rows, repeats, firstRepeatAt, delivery);
    }

    History withDelivery(@Nullable Delivery last) {
      return new History(suspect, Map.of(), 0, 0, last);
    }
  }

  /**
   * What the server has acknowledged of a batch.
   *
   * @param count how often the batch has been written
   * @param setAside the bad rows of the first time, which are in the dead-letter store
   * @param builtOn what its patches built on; read again, that would be the damaged rows
   */
  record Delivery(
      int count,
      Impact.Usage usage,
      boolean severalInserts,
      Set<Integer> setAside,
      @Nullable StoredRows builtOn) {}

  ChangeBuffer changes() {
    return source.changes;
  }

  int size() {
    return to - from;
  }

  boolean isTruncate() {
    return changes().operation(from) == Operation.TRUNCATE;
  }

  /** If so, damage to the batches before it would spread to it. */
  boolean buildsOnEarlierRows() {
    return isTruncate() || ReadBack.carriesValues(changes());
  }

  @Nullable StoredRows builtOn() {
    return history.delivery == null ? null : history.delivery.builtOn;
  }

  /** Returns the memory that it takes beside its changes. */
  long bytes() {
    StoredRows builtOn = builtOn();
    return state.inserts().stream().mapToLong(Insert::bytes).sum()
        + (builtOn == null ? 0 : builtOn.bytes());
  }

  /** Returns it in another state, in which nothing has failed yet. */
  Batch in(BatchState next) {
    return new Batch(source, from, to, next, history, null);
  }

  Batch with(History other) {
    return new Batch(source, from, to, state, other, backoff);
  }

  Batch waiting(@Nullable Backoff other) {
    return new Batch(source, from, to, state, history, other);
  }

  Batch range(int start, int end) {
    return new Batch(source, start, end, state, history, backoff);
  }

  @Override
  public String toString() {
    return ChangeRange.describe(size(), changes().version(from), changes().version(to - 1));
  }
}
