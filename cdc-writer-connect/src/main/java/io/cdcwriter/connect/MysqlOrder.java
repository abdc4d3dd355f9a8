package io.cdcwriter.connect;

import io.cdcwriter.Version;
import java.util.List;

/** Orders MySQL's events by binlog file, offset and row. Timestamps run against commit order. */
final class MysqlOrder {
  private MysqlOrder() {}

  static Place place(Event event, int epoch, Lane lane, SourceLog log) {
    long file = fileNumber(event);
    long offset = event.position("pos");
    Version position = Layout.mysql(epoch, file, offset, 0);
    String serverId = event.text("server_id");
    if (event.op() == Event.Op.READ) {
      // Only a snapshot that was taken before streaming began has no server id.
      boolean startup = serverId.equals("0") && !event.isIncremental();
      Version version = Layout.mysql(epoch, file, offset, Layout.SNAPSHOT_STEP);
      return new Place(version, position, startup, List.of());
    }
    long row = event.position("row");
    if (row < 0) {
      throw event.noPosition("row");
    }
    if (!log.isCompressed(position) && lane.restartsRows(event, position, row)) {
      log.noteCompressed(position, event);
    }
    // A compressed transaction has one offset and numbers each statement's rows anew. Its changes
    // share a version, so the one that is written last wins.
    long step =
        log.isCompressed(position) ? Layout.LAST_MYSQL_STEP : Layout.FIRST_STREAMED_STEP + row;
    return new Place(
        Layout.mysql(epoch, file, offset, step),
        position,
        false,
        List.of(serverId, event.text("gtid")));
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
