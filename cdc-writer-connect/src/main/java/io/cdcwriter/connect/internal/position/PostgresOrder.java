package io.cdcwriter.connect.internal.position;

import io.cdcwriter.Version;
import io.cdcwriter.connect.internal.event.Event;
import java.util.List;

/**
 * Orders PostgreSQL's events by the previous commit, then by their own LSN. The LSN alone will not
 * do: an insert is logged before it waits for the transaction that deletes its key.
 */
public final class PostgresOrder {
  /** Flink CDC gives a snapshot no position, and sends only the changes that follow it. */
  private static final String FLINK_SNAPSHOT = "[null,\"" + Long.MIN_VALUE + "\"]";

  private PostgresOrder() {}

  public static SourcePosition place(
      Event event, int epoch, StreamContext stream, TableHistory history) {
    if (event.isOfWholeSnapshot()) {
      SourcePosition place = read(event, epoch);
      if (place.startupSnapshot() && event.flattened() && !stream.isPartition()) {
        stream.snapshots().put(event.table(), place.position());
      }
      return place;
    }
    Sequence sequence = Sequence.of(event);
    // Debezium 1.5 and 1.6 leave the sequence as it was at the last commit.
    long lsn = event.source().get("lsn") instanceof Number own ? own.longValue() : sequence.lsn();
    long commit =
        sequence.hasCommit() ? sequence.commit() : opening(event, epoch, lsn, stream, history);
    long step =
        event.op() == Event.Op.READ
            ? VersionBits.SNAPSHOT_STEP
            : Math.max(lsn, VersionBits.FIRST_STREAMED_STEP);
    return at(epoch, commit, step, false);
  }

  /** Places a row of a start-up or blocking snapshot. */
  public static SourcePosition read(Event event, int epoch) {
    if (event.text("sequence").equals(FLINK_SNAPSHOT)) {
      return at(epoch, 0, VersionBits.SNAPSHOT_STEP, true);
    }
    Sequence sequence = Sequence.of(event);
    boolean afterCommit = sequence.hasCommit();
    long commit = afterCommit ? sequence.commit() : sequence.lsn();
    return at(epoch, commit, VersionBits.SNAPSHOT_STEP, !afterCommit && !event.blocking());
  }

  /** Whether this change is of a stream's first transaction. */
  public static boolean isOpening(Event event) {
    return event.op() != Event.Op.READ && event.text("sequence").contains("null");
  }

  private static SourcePosition at(int epoch, long commit, long step, boolean startupSnapshot) {
    return new SourcePosition(
        VersionBits.postgres(epoch, commit, step),
        VersionBits.postgres(epoch, commit, 0),
        startupSnapshot,
        List.of());
  }

  /**
   * The first transaction of a stream names no previous commit. Anything between the snapshot
   * before it and its own commit can stand in, and its LSNs may lie below that snapshot.
   */
  private static long opening(
      Event event, int epoch, long lsn, StreamContext stream, TableHistory history) {
    Version own = VersionBits.postgres(epoch, lsn, 0);
    if (!stream.hasOpened(event)) {
      history.noteOpening(own, event);
      stream.opened(event);
    }
    // A flattened event may have no time of emission, so there the order of arrival is surer.
    Version snapshot = stream.snapshots().get(event.table());
    return snapshot != null && VersionBits.epoch(snapshot) == epoch
        ? Math.max(lsn, VersionBits.commit(snapshot))
        : VersionBits.commit(history.atLeastSnapshot(own, event));
  }
}
