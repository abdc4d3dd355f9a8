package io.cdcwriter.connect.internal.position;

import io.cdcwriter.CdcException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.internal.event.Event;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How far one source server's log has come. It tells a replay, which is harmless, from another log
 * with lower positions, whose changes would silently lose to the stored rows.
 *
 * <p>A position that goes back is taken for a replay, unless the GTID or the server id has moved on
 * or it belongs to a new snapshot. After a crash only the last note is known, so a new log that
 * starts above that note goes unseen.
 */
public final class SourceLog {
  private static final Logger LOG = LoggerFactory.getLogger(SourceLog.class);

  private final String server;
  private final StateEntries entries;
  private final SnapshotLog snapshotLog;
  private final KafkaOrder kafkaOrder;
  private final Map<String, StateEntry> reachedByCounter = new HashMap<>();
  private final Set<Version> snapshots = new HashSet<>();
  private @Nullable StateEntry furthest;
  private @Nullable Version saved;
  private boolean hasUnsavedServer;
  private boolean warnedOfSnapshot;
  private @Nullable Version compressedFrom;

  public SourceLog(String server, StateEntries entries) {
    this.server = server;
    this.entries = entries;
    snapshotLog = new SnapshotLog(server, entries);
    kafkaOrder = new KafkaOrder(server, entries);
    entries.refresh();
    entries.find(StateEntry.SNAPSHOT, server).forEach(this::advance);
    entries.find(StateEntry.REACHED, server).forEach(this::advance);
    saved = furthest == null ? null : furthest.version();
    compressedFrom =
        entries.find(StateEntry.COMPRESSED, server).stream()
            .map(StateEntry::version)
            .min(Version::compareTo)
            .orElse(null);
  }

  boolean isCompressed(Version position) {
    return compressedFrom != null && position.compareTo(compressedFrom) >= 0;
  }

  void noteCompressed(Version position, Event event) {
    entries.add(new StateEntry(StateEntry.COMPRESSED, server, position, event));
    compressedFrom = position;
    LOG.warn(
        "{} compresses its binlog, so from now on a transaction's changes are ordered by arrival."
            + " Set binlog_transaction_compression=OFF there.",
        server);
  }

  public SnapshotLog snapshotLog() {
    return snapshotLog;
  }

  KafkaOrder kafkaOrder() {
    return kafkaOrder;
  }

  /** Takes note of the event's place, or throws if it cannot be compared with earlier ones. */
  public void follow(Event event, SourcePosition place) {
    if (furthest != null && place.position().compareTo(furthest.version()) < 0) {
      requireReplay(event, place, furthest);
    }
    if (event.op() == Event.Op.READ && !warnedOfSnapshot) {
      warnIfNotSwept(event, place);
    }
    if (place.startupSnapshot()) {
      if (!snapshots.contains(place.position())) {
        StateEntry snapshot = new StateEntry(StateEntry.SNAPSHOT, server, place.position(), event);
        entries.add(snapshot);
        advance(snapshot);
      }
    } else if (event.op() != Event.Op.READ) {
      hasUnsavedServer |= !reachedByCounter.containsKey(counter(place.origin()));
      advance(
          new StateEntry(
              StateEntry.REACHED, server, place.position(), event.emitted(), place.origin()));
      if (hasUnsavedServer || saved == null || isFarBeyond(saved, event, place.position())) {
        saveReached();
      }
    }
  }

  private void warnIfNotSwept(Event row, SourcePosition place) {
    if (furthest != null
        && furthest.version().compareTo(place.position()) < 0
        && !row.isIncremental()
        && !marksSnapshotEnds(row)) {
      warnedOfSnapshot = true;
      LOG.warn(
          "{} takes another snapshot, whose events do not show where each table ends. Rows that"
              + " were deleted while the connector was away may stay. Verify and repair the mirrors.",
          server);
    }
  }

  private static boolean marksSnapshotEnds(Event row) {
    return (row.hasBinlog() || row.isPostgres())
        && row.describesSnapshots()
        && !row.text("version").startsWith("0.")
        && !row.text("version").startsWith("1.");
  }

  /** Stores how far the log has come. */
  public void save() {
    kafkaOrder.save();
    saveReached();
  }

  private void saveReached() {
    reachedByCounter.values().forEach(entries::add);
    hasUnsavedServer = false;
    saved = furthest == null ? null : furthest.version();
  }

  private void requireReplay(Event event, SourcePosition place, StateEntry furthest) {
    if (event.emitted() < furthest.emitted()) {
      return;
    }
    boolean later = event.emitted() > furthest.emitted();
    if (later && VersionBits.epoch(place.position()) < VersionBits.epoch(furthest.version())) {
      throw new CdcException(
          "%s: the stored rows are of version epoch %d, but the list of epochs now gives this event %d. Restore the list in DebeziumWriter's epochs (debezium.epochs in Kafka Connect)."
              .formatted(
                  event.table(),
                  VersionBits.epoch(furthest.version()),
                  VersionBits.epoch(place.position())));
    }
    if (later && event.op() == Event.Op.READ && VersionBits.isStart(place.position())) {
      throw Epochs.needed(event, "a new snapshot has no position, as with Flink CDC");
    }
    if ((later || event.emitted() == 0)
        && place.startupSnapshot()
        && !snapshots.contains(place.position())) {
      // A blocking snapshot may carry the start of the transaction that it interrupts.
      entries.refresh();
      if (!event.describesSnapshots() || !snapshotLog.isBlocking(event, furthest.emitted())) {
        throw Epochs.needed(
            event, "a new snapshot lies before positions already seen, as on a restored server");
      }
    }
    if (!place.origin().isEmpty() && isNews(place.origin())) {
      throw Epochs.needed(
          event,
          "the binlog position went back while the GTID or server id moved on, as after a failover");
    }
  }

  private boolean isNews(List<String> origin) {
    StateEntry reached = reachedByCounter.get(counter(origin));
    if (reached == null) {
      return true;
    }
    String gtid = origin.get(1);
    String known = reached.details().get(1);
    if (gtid.isEmpty() || known.isEmpty()) {
      return false;
    }
    // After the same "uuid:" or "domain-server-", a longer number is a higher one.
    boolean sameUuid = known.startsWith(gtid.substring(0, gtid.lastIndexOf(':') + 1));
    int order =
        gtid.length() == known.length() ? gtid.compareTo(known) : gtid.length() - known.length();
    return !sameUuid || order > 0;
  }

  private void advance(StateEntry entry) {
    if (entry.kind().equals(StateEntry.SNAPSHOT)) {
      snapshots.add(entry.version());
    } else {
      reachedByCounter.merge(counter(entry.details()), entry, SourceLog::further);
    }
    furthest = furthest == null ? entry : further(furthest, entry);
  }

  private static StateEntry further(StateEntry known, StateEntry next) {
    return next.version().compareTo(known.version()) > 0 ? next : known;
  }

  /** Names what numbers the GTIDs: a server, or in MariaDB each of a server's domains. */
  private static String counter(List<String> origin) {
    if (origin.isEmpty()) {
      return "";
    }
    String gtid = origin.get(1);
    return gtid.isEmpty() || gtid.contains(":")
        ? origin.get(0)
        : gtid.substring(0, gtid.lastIndexOf('-') + 1);
  }

  /** A note for each epoch, binlog file or GiB of WAL keeps the state small. */
  private static boolean isFarBeyond(Version saved, Event event, Version position) {
    int shift =
        switch (event.connector()) {
          case Event.MYSQL, Event.MARIADB -> 16;
          case Event.POSTGRES -> 22;
          default -> 48;
        };
    return position.high() >>> shift > saved.high() >>> shift;
  }
}
