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
    Matcher sequence = SEQUENCE.matcher(event.text("sequence"));
    if (!sequence.matches()) {
      throw event.noPosition("sequence");
    }
    long lsn = Long.parseLong(sequence.group(2));
    boolean read = event.op() == Event.Op.READ;
    boolean afterCommit = sequence.group(1) != null;
    boolean startupSnapshot = read && !afterCommit && !event.isIncremental();
    long commit;
    if (afterCommit) {
      commit = Long.parseLong(sequence.group(1));
    } else {
      commit = startupSnapshot ? lsn : opening(event, epoch, lsn, lane, history);
    }
    long step = read ? Layout.SNAPSHOT_STEP : Math.max(lsn, Layout.FIRST_STREAMED_STEP);
    return new Place(
        Layout.postgres(epoch, commit, step),
        Layout.postgres(epoch, commit, 0),
        startupSnapshot,
        List.of());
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
