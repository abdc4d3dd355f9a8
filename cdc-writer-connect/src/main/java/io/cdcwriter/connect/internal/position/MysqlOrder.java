package io.cdcwriter.connect.internal.position;

import io.cdcwriter.Version;
import io.cdcwriter.connect.RefusedEventException;
import io.cdcwriter.connect.internal.event.Event;
import java.util.List;

/**
 * Orders the events of MySQL and MariaDB by binlog file, offset and row. Timestamps run against
 * commit order.
 */
public final class MysqlOrder {
  private MysqlOrder() {}

  public static SourcePosition place(Event event, int epoch, StreamContext stream, SourceLog log) {
    if (event.op() == Event.Op.READ) {
      return read(event, epoch);
    }
    long file = fileNumber(event);
    long offset = event.position("pos");
    if (offset <= 0) {
      throw new RefusedEventException(
          event.table()
              + ": the event has no position, as its binlog offset is not above 0. From MariaDB"
              + " 11.4, set binlog_legacy_event_pos=ON and take a new snapshot");
    }
    Version position = VersionBits.mysql(epoch, file, offset, 0);
    long row = event.position("row");
    if (row < 0) {
      throw event.noPosition("row");
    }
    if (!log.isCompressed(position) && stream.restartsRows(event, position, row)) {
      log.noteCompressed(position, event);
    }
    // A compressed transaction has one offset and numbers each statement's rows anew. Its changes
    // share a version, so the one that is written last wins. That holds from the first repeat that
    // is seen, so a restart within that very transaction can leave an older value.
    long step =
        log.isCompressed(position)
            ? VersionBits.LAST_MYSQL_STEP
            : VersionBits.FIRST_STREAMED_STEP + row;
    return new SourcePosition(
        VersionBits.mysql(epoch, file, offset, step),
        position,
        false,
        List.of(event.text("server_id"), event.text("gtid")));
  }

  /** Places a snapshot's event. */
  public static SourcePosition read(Event event, int epoch) {
    long offset = event.position("pos");
    // Flink CDC gives a snapshot no position, and sends only the changes that follow it.
    long file = offset == 0 && event.text("file").isEmpty() ? 0 : fileNumber(event);
    if (event.flattened()) {
      event.position("row"); // The changes that follow need it.
    }
    // The connector learns the server's id from the binlog.
    boolean startup =
        event.text("server_id").equals("0")
            && event.describesSnapshots()
            && !event.isIncremental()
            && !event.blocking();
    return new SourcePosition(
        VersionBits.mysql(epoch, file, offset, VersionBits.SNAPSHOT_STEP),
        VersionBits.mysql(epoch, file, offset, 0),
        startup,
        List.of());
  }

  private static long fileNumber(Event event) {
    String file = event.text("file");
    try {
      return Long.parseLong(file.substring(file.lastIndexOf('.') + 1));
    } catch (NumberFormatException e) {
      throw event.noPosition("file");
    }
  }
}
