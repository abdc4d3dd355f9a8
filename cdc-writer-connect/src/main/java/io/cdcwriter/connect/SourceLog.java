package io.cdcwriter.connect;

import io.cdcwriter.CdcException;
import io.cdcwriter.Version;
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
 */
final class SourceLog {
  private static final Logger LOG = LoggerFactory.getLogger(SourceLog.class);

  private final String server;
  private final Ledger ledger;
  private final SnapshotLog snapshotLog;
  private final Map<String, Fact> reachedByServerId = new HashMap<>();
  private final Set<Version> snapshots = new HashSet<>();
  private @Nullable Fact furthest;
  private @Nullable Version saved;
  private @Nullable Version compressedFrom;

  SourceLog(String server, Ledger ledger) {
    this.server = server;
    this.ledger = ledger;
    snapshotLog = new SnapshotLog(server, ledger);
    ledger.refresh();
    ledger.facts(Fact.SNAPSHOT, server).forEach(this::advance);
    ledger.facts(Fact.REACHED, server).forEach(this::advance);
    saved = furthest == null ? null : furthest.version();
    compressedFrom =
        ledger.facts(Fact.COMPRESSED, server).stream()
            .map(Fact::version)
            .min(Version::compareTo)
            .orElse(null);
  }

  boolean isCompressed(Version position) {
    return compressedFrom != null && position.compareTo(compressedFrom) >= 0;
  }

  void noteCompressed(Version position, Event event) {
    ledger.add(new Fact(Fact.COMPRESSED, server, position, event));
    compressedFrom = position;
    LOG.warn(
        "{} compresses its binlog, so from now on a transaction's changes are ordered by arrival."
            + " Set binlog_transaction_compression=OFF there.",
        server);
  }

  SnapshotLog snapshotLog() {
    return snapshotLog;
  }

  /** Takes note of the event's place, or throws if it cannot be compared with earlier ones. */
  void follow(Event event, Place place) {
    if (furthest != null && place.position().compareTo(furthest.version()) < 0) {
      requireReplay(event, place, furthest);
    }
    if (place.startupSnapshot()) {
      if (!snapshots.contains(place.position())) {
        Fact snapshot = new Fact(Fact.SNAPSHOT, server, place.position(), event);
        ledger.add(snapshot);
        advance(snapshot);
      }
    } else if (event.op() != Event.Op.READ) {
      boolean newServer = !reachedByServerId.containsKey(serverId(place.origin()));
      advance(new Fact(Fact.REACHED, server, place.position(), event.emitted(), place.origin()));
      if (newServer || saved == null || isFarBeyond(saved, event, place.position())) {
        save();
      }
    }
  }

  /** Stores how far the log has come. */
  void save() {
    reachedByServerId.values().forEach(ledger::add);
    saved = furthest == null ? null : furthest.version();
  }

  private void requireReplay(Event event, Place place, Fact furthest) {
    if (event.emitted() < furthest.emitted()) {
      return;
    }
    boolean later = event.emitted() > furthest.emitted();
    if (later && Layout.epoch(place.position()) < Layout.epoch(furthest.version())) {
      throw new CdcException(
          "%s: the stored rows are of version epoch %d, but the list of epochs now gives this event %d. Restore the list."
              .formatted(
                  event.table(), Layout.epoch(furthest.version()), Layout.epoch(place.position())));
    }
    if (later && place.startupSnapshot() && !snapshots.contains(place.position())) {
      // A blocking snapshot may carry the start of the transaction that it interrupts.
      ledger.refresh();
      if (!snapshotLog.isBlocking(event, furthest.emitted())) {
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
    Fact reached = reachedByServerId.get(serverId(origin));
    if (reached == null) {
      return true;
    }
    String gtid = origin.get(1);
    String known = reached.details().get(1);
    if (gtid.isEmpty() || known.isEmpty()) {
      return false;
    }
    // After the same "uuid:", a longer number is a higher one.
    boolean sameUuid = known.startsWith(gtid.substring(0, gtid.lastIndexOf(':') + 1));
    int order =
        gtid.length() == known.length() ? gtid.compareTo(known) : gtid.length() - known.length();
    return !sameUuid || order > 0;
  }

  private void advance(Fact fact) {
    if (fact.kind().equals(Fact.SNAPSHOT)) {
      snapshots.add(fact.version());
    } else {
      reachedByServerId.merge(serverId(fact.details()), fact, SourceLog::further);
    }
    furthest = furthest == null ? fact : further(furthest, fact);
  }

  private static Fact further(Fact known, Fact next) {
    return next.version().compareTo(known.version()) > 0 ? next : known;
  }

  private static String serverId(List<String> origin) {
    return origin.isEmpty() ? "" : origin.get(0);
  }

  /** A note for each epoch, binlog file or GiB of WAL keeps the state small. */
  private static boolean isFarBeyond(Version saved, Event event, Version position) {
    int shift =
        switch (event.connector()) {
          case Event.MYSQL -> 16;
          case Event.POSTGRES -> 22;
          default -> 48;
        };
    return position.high() >>> shift > saved.high() >>> shift;
  }
}
