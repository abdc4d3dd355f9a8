package io.cdcwriter.connect;

import io.cdcwriter.Version;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Orders PostgreSQL's events by the previous commit, then by their own LSN. The LSN alone will not
 * do: an insert is logged before it waits for the transaction that deletes its key.
 */
final class PostgresOrder {
  private static final Pattern SEQUENCE =
      Pattern.compile("\\[\\s*(?:null|\"(\\d{1,18})\")\\s*,\\s*\"(\\d{1,18})\"\\s*]");

  private PostgresOrder() {}

  static Place place(Event event, int epoch, Lane lane, TableHistory history) {
    if (event.isOfWholeSnapshot()) {
      return read(event, epoch);
    }
    Matcher sequence = sequence(event);
    long lsn = Long.parseLong(sequence.group(2));
    long commit =
        sequence.group(1) != null
            ? Long.parseLong(sequence.group(1))
            : opening(event, epoch, lsn, lane, history);
    long step =
        event.op() == Event.Op.READ
            ? Layout.SNAPSHOT_STEP
            : Math.max(lsn, Layout.FIRST_STREAMED_STEP);
    return at(epoch, commit, step, false);
  }

  /** Places a row of a start-up or blocking snapshot. */
  static Place read(Event event, int epoch) {
    Matcher sequence = sequence(event);
    boolean afterCommit = sequence.group(1) != null;
    long commit = Long.parseLong(sequence.group(afterCommit ? 1 : 2));
    return at(epoch, commit, Layout.SNAPSHOT_STEP, !afterCommit && !event.blocking());
  }

  /** Whether this change is of a stream's first transaction. */
  static boolean isOpening(Event event) {
    return event.op() != Event.Op.READ && event.text("sequence").contains("null");
  }

  private static Place at(int epoch, long commit, long step, boolean startupSnapshot) {
    return new Place(
        Layout.postgres(epoch, commit, step),
        Layout.postgres(epoch, commit, 0),
        startupSnapshot,
        List.of());
  }

  private static Matcher sequence(Event event) {
    Matcher sequence = SEQUENCE.matcher(event.text("sequence"));
    if (!sequence.matches()) {
      throw event.noPosition("sequence");
    }
    return sequence;
  }

  /**
   * The first transaction of a stream names no previous commit. Anything between the snapshot
   * before it and its own commit can stand in, and its LSNs may lie below that snapshot.
   */
  private static long opening(Event event, int epoch, long lsn, Lane lane, TableHistory history) {
    Version own = Layout.postgres(epoch, lsn, 0);
    if (!lane.hasOpened(event)) {
      history.noteOpening(own, event);
      lane.opened(event);
    }
    return Layout.commit(history.atLeastSnapshot(own, event));
  }
}
