package io.cdcwriter.connect.internal.position;

import io.cdcwriter.CdcException;
import io.cdcwriter.SourceState;
import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.event.Event;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What must be known about one target table after a restart, and by the other tasks that write it.
 * Where two tasks could miss each other, each stores its entry first and then reads the other's.
 */
public final class TableHistory {
  private static final int SOURCE_DETAILS = 4;

  private final String table;
  private final StateEntries entries;

  public TableHistory(String table, SourceState state) {
    this.table = table;
    entries = new StateEntries(state, "debezium.table." + table);
  }

  /** Returns the source's key, if any writer has mirrored the table. */
  public Optional<List<String>> key() {
    entries.refresh();
    return entries.find(StateEntry.TABLE, table).stream()
        .max(Comparator.comparing(StateEntry::version))
        .map(entry -> entry.details().subList(SOURCE_DETAILS, entry.details().size()));
  }

  /** Throws unless the table is free or mirrors this very source table, with this key. */
  public void requireOwner(Event event, List<String> key, Version position) {
    entries.refresh();
    List<String> own = details(event, key);
    for (StateEntry claim : claims(position)) {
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

  public void claim(Event event, List<String> key, Version position) {
    if (claims(position).isEmpty()) {
      entries.add(
          new StateEntry(StateEntry.TABLE, table, position, event.emitted(), details(event, key)));
      requireOwner(event, key, position);
    }
  }

  private List<StateEntry> claims(Version position) {
    return entries.find(StateEntry.TABLE, table).stream()
        .filter(claim -> VersionBits.epoch(claim.version()) == VersionBits.epoch(position))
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

  public void noteSnapshot(Version position, Event event) {
    if (snapshotAt(position).isEmpty()) {
      entries.add(new StateEntry(StateEntry.SNAPSHOT, table, position, event));
    }
  }

  /**
   * Notes an opening transaction, so that a sweep spares it even if its snapshot is unknown yet.
   */
  void noteOpening(Version own, Event event) {
    entries.refresh();
    entries.add(new StateEntry(StateEntry.OPENING, table, atLeastSnapshot(own, event), event));
    entries.refresh();
  }

  /** Raises the position to that of the last snapshot which was emitted before the event. */
  Version atLeastSnapshot(Version position, Event event) {
    Version raised = position;
    for (StateEntry snapshot : entries.find(StateEntry.SNAPSHOT, table)) {
      if (snapshot.emitted() <= event.emitted()
          && VersionBits.epoch(snapshot.version()) == VersionBits.epoch(position)
          && snapshot.version().compareTo(raised) > 0) {
        raised = snapshot.version();
      }
    }
    return raised;
  }

  /** Returns the version below which rows are stale after this snapshot, unless it is the first. */
  public Optional<Version> sweepAfter(Version position) {
    entries.refresh();
    Optional<StateEntry> snapshot = snapshotAt(position);
    if (snapshot.isEmpty()) {
      return Optional.empty();
    }
    long began = snapshot.get().emitted();
    boolean hasPast =
        Stream.of(StateEntry.TABLE, StateEntry.SNAPSHOT)
            .flatMap(kind -> entries.find(kind, table).stream())
            .anyMatch(entry -> entry.version().compareTo(position) < 0 && entry.emitted() <= began);
    if (!hasPast) {
      return Optional.empty();
    }
    Stream<Version> spared =
        entries.find(StateEntry.OPENING, table).stream()
            .filter(opening -> opening.emitted() > began)
            .map(StateEntry::version);
    return Stream.concat(Stream.of(position), spared).min(Version::compareTo);
  }

  private Optional<StateEntry> snapshotAt(Version position) {
    return entries.find(StateEntry.SNAPSHOT, table).stream()
        .filter(snapshot -> snapshot.version().equals(position))
        .findAny();
  }

  public void noteCut(Version version, Event event) {
    entries.add(new StateEntry(StateEntry.CUT, table, version, event));
  }

  public Optional<Version> latestCut() {
    return entries.find(StateEntry.CUT, table).stream()
        .map(StateEntry::version)
        .max(Version::compareTo);
  }

  /**
   * Whether the event was emitted before that truncate. A later one with a lower version is of a
   * reload, or of a replay that brings the truncate again.
   */
  public boolean precedesCut(Event event, Version cut) {
    return entries.find(StateEntry.CUT, table).stream()
        .anyMatch(entry -> entry.version().equals(cut) && event.emitted() <= entry.emitted());
  }
}
