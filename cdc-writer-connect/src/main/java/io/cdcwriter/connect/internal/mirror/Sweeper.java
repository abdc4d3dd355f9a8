package io.cdcwriter.connect.internal.mirror;

import io.cdcwriter.CdcException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.position.MysqlOrder;
import io.cdcwriter.connect.internal.position.PostgresOrder;
import io.cdcwriter.connect.internal.position.SnapshotLog;
import io.cdcwriter.connect.internal.position.SourcePosition;
import io.cdcwriter.connect.internal.position.StateEntry;
import io.cdcwriter.connect.internal.position.StreamContext;
import io.cdcwriter.connect.internal.position.VersionBits;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows one server's snapshots, and sweeps a table once a start-up snapshot has covered it. */
final class Sweeper {
  private static final Logger LOG = LoggerFactory.getLogger(Sweeper.class);

  private final SnapshotLog log;
  private final Function<String, Mirror> mirrors;
  private final boolean enabled;

  Sweeper(SnapshotLog log, Function<String, Mirror> mirrors, boolean enabled) {
    this.log = log;
    this.mirrors = mirrors;
    this.enabled = enabled;
  }

  /** Whether the event can tell anything about a snapshot. */
  static boolean follows(Event event) {
    return event.describesSnapshots()
        && switch (event.connector()) {
          case Event.MYSQL, Event.MARIADB -> event.isOfWholeSnapshot();
          case Event.POSTGRES -> event.isOfWholeSnapshot() || PostgresOrder.isOpening(event);
          default -> false;
        };
  }

  /**
   * Takes such an event, after it has been written.
   *
   * @param table its mirror, or null if it has none; such events still tell of the snapshot
   * @param again whether a call for this event has failed, perhaps after some of its notes
   */
  void follow(Event event, @Nullable String table, int epoch, StreamContext stream, boolean again) {
    boolean mysql = event.hasBinlog();
    if (event.isOfWholeSnapshot()) {
      SourcePosition place =
          mysql ? MysqlOrder.read(event, epoch) : PostgresOrder.read(event, epoch);
      if (mysql && !place.startupSnapshot()) {
        noteBlocking(event, place.position());
      }
      followMarks(event, table, place, stream, again);
    } else {
      Version anywhere = VersionBits.postgres(epoch, 0, 0);
      if (log.isNews(StateEntry.OPENING, anywhere, event.text("txId"))) {
        log.note(StateEntry.OPENING, anywhere, event, event.text("txId"));
      }
    }
  }

  private void noteBlocking(Event row, Version position) {
    // Debezium reads the source's clock once for each table or chunk.
    if (!log.isNews(StateEntry.BLOCKING, position, row.text("ts_ms"))) {
      return;
    }
    List<String> swept =
        log.noteBlocking(position, row).stream()
            .map(end -> end.details().get(0))
            .distinct()
            .toList();
    if (!swept.isEmpty()) {
      throw new CdcException(
          ("%s: this row shows that a snapshot which was taken for a start-up was a blocking one."
                  + " Its topic lagged, so %s may have lost the rows outside its filter. Take a"
                  + " start-up snapshot or repair them, and resume.")
              .formatted(row.table(), swept));
    }
  }

  private void followMarks(
      Event event,
      @Nullable String table,
      SourcePosition place,
      StreamContext stream,
      boolean again) {
    String marker = event.text("snapshot");
    Version position = place.position();
    boolean last = marker.equals("last");
    if (last) {
      log.note(StateEntry.LAST, position, event, event.text("txId"));
    }
    if (!enabled || !place.startupSnapshot()) {
      return;
    }
    boolean begins = false;
    if (event.op() == Event.Op.SCHEMA) {
      begins = !last && log.start(StateEntry.STARTUP, position, event.emitted()).isEmpty();
      if (begins) {
        log.note(StateEntry.STARTUP, position, event, "");
      }
    } else if (marker.equals("first")) {
      begins = true;
      log.note(StateEntry.FIRST, position, event, Objects.requireNonNullElse(table, ""));
    }
    if (table != null && (last || marker.equals("last_in_data_collection"))) {
      finish(table, event, position);
    }
    if (last && !stream.isPartition()) {
      // A first table of one row has no mark at its end. Under Kafka it may just be lagging.
      log.firstTable(position, event.emitted()).ifPresent(first -> finish(first, event, position));
    }
    if (begins || last || again) {
      log.refresh();
      log.provenEnds().stream()
          .filter(end -> VersionBits.samePosition(end.version(), position))
          .forEach(end -> mirrors.apply(end.details().get(0)).sweep(end.version()));
    }
  }

  private void finish(String table, Event event, Version position) {
    Mirror mirror = mirrors.apply(table);
    if (mirror.history().sweepAfter(position).isEmpty()) {
      return;
    }
    boolean mysql = event.hasBinlog();
    if (mysql) {
      log.note(StateEntry.FINISHED, position, event, table);
    }
    log.refresh();
    if (mysql ? log.isProven(position, event.emitted()) : !log.isBlocking(event, 0)) {
      mirror.sweep(position);
    } else if (!log.isBlocking(event, 0) && !log.hasBegun(position, event.emitted())) {
      LOG.warn(
          "{} is not swept, as nothing shows yet whether its snapshot was a start-up or a blocking"
              + " one. After a start-up, rows that were deleted while the connector was away stay."
              + " Pass on the schema change topic, which tells the two apart.",
          table);
    }
  }
}
