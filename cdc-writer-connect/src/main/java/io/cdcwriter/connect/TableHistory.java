package io.cdcwriter.connect;

import io.cdcwriter.CdcException;
import io.cdcwriter.SourceState;
import io.cdcwriter.Version;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What must be known about one target table after a restart, and by the other tasks that write it.
 * Where two tasks could miss each other, each stores its fact first and then reads the other's.
 */
final class TableHistory {
  private static final int SOURCE_DETAILS = 4;

  private final String table;
  private final Ledger ledger;

  TableHistory(String table, SourceState state) {
    this.table = table;
    ledger = new Ledger(state, "debezium.table." + table);
  }

  /** Returns the source's key, if any writer has mirrored the table. */
  Optional<List<String>> key() {
    ledger.refresh();
    return ledger.facts(Fact.TABLE, table).stream()
        .max(Comparator.comparing(Fact::version))
        .map(fact -> fact.details().subList(SOURCE_DETAILS, fact.details().size()));
  }

  /** Throws unless the table is free or mirrors this very source table, with this key. */
  void requireOwner(Event event, List<String> key, Version position) {
    ledger.refresh();
    List<String> own = details(event, key);
    for (Fact claim : claims(position)) {
      List<String> other = claim.details();
      if (!other.subList(0, SOURCE_DETAILS).equals(own.subList(0, SOURCE_DETAILS))) {
        throw new CdcException(
            ("%s: the table %s mirrors %s, whose rows this would overwrite. Give each source table"
                    + " a name of its own. If the source was only renamed, %s")
                .formatted(
                    event.table(),
                    table,
                    new SourceTable(other.get(0), other.get(1), other.get(2), other.get(3)),
                    Epochs.remedy(event)));
      }
      List<String> otherKey = other.subList(SOURCE_DETAILS, other.size());
      if (event.op() != Event.Op.TRUNCATE && !otherKey.equals(key)) {
        throw new CdcException(
            "%s: the key has changed from %s to %s. Rebuild the table %s with the new key, then %s"
                .formatted(event.table(), otherKey, key, table, Epochs.remedy(event)));
      }
    }
  }

  void claim(Event event, List<String> key, Version position) {
    if (claims(position).isEmpty()) {
      ledger.add(new Fact(Fact.TABLE, table, position, event.emitted(), details(event, key)));
      requireOwner(event, key, position);
    }
  }

  private List<Fact> claims(Version position) {
    return ledger.facts(Fact.TABLE, table).stream()
        .filter(claim -> Layout.epoch(claim.version()) == Layout.epoch(position))
        .toList();
  }

  private static List<String> details(Event event, List<String> key) {
    SourceTable source = event.table();
    List<String> details =
        new ArrayList<>(
            List.of(source.server(), source.database(), source.schema(), source.table()));
    details.addAll(key);
    return details;
  }

  void noteSnapshot(Version position, Event event) {
    if (snapshotAt(position).isEmpty()) {
      ledger.add(new Fact(Fact.SNAPSHOT, table, position, event));
    }
  }

  /**
   * Notes an opening transaction, so that a sweep spares it even if its snapshot is unknown yet.
   */
  void noteOpening(Version own, Event event) {
    ledger.refresh();
    ledger.add(new Fact(Fact.OPENING, table, atLeastSnapshot(own, event), event));
    ledger.refresh();
  }

  /** Raises the position to that of the last snapshot which was emitted before the event. */
  Version atLeastSnapshot(Version position, Event event) {
    Version raised = position;
    for (Fact snapshot : ledger.facts(Fact.SNAPSHOT, table)) {
      if (snapshot.emitted() <= event.emitted()
          && Layout.epoch(snapshot.version()) == Layout.epoch(position)
          && snapshot.version().compareTo(raised) > 0) {
        raised = snapshot.version();
      }
    }
    return raised;
  }

  /** Returns the version below which rows are stale after this snapshot, unless it is the first. */
  Optional<Version> sweepAfter(Version position) {
    ledger.refresh();
    Optional<Fact> snapshot = snapshotAt(position);
    if (snapshot.isEmpty()) {
      return Optional.empty();
    }
    long began = snapshot.get().emitted();
    boolean hasPast =
        Stream.of(Fact.TABLE, Fact.SNAPSHOT)
            .flatMap(kind -> ledger.facts(kind, table).stream())
            .anyMatch(fact -> fact.version().compareTo(position) < 0 && fact.emitted() <= began);
    if (!hasPast) {
      return Optional.empty();
    }
    Stream<Version> spared =
        ledger.facts(Fact.OPENING, table).stream()
            .filter(opening -> opening.emitted() > began)
            .map(Fact::version);
    return Stream.concat(Stream.of(position), spared).min(Version::compareTo);
  }

  private Optional<Fact> snapshotAt(Version position) {
    return ledger.facts(Fact.SNAPSHOT, table).stream()
        .filter(snapshot -> snapshot.version().equals(position))
        .findAny();
  }

  void noteCut(Version version, Event event) {
    ledger.add(new Fact(Fact.CUT, table, version, event));
  }

  Optional<Version> latestCut() {
    return ledger.facts(Fact.CUT, table).stream().map(Fact::version).max(Version::compareTo);
  }
}
