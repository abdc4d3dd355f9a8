package io.cdcwriter.connect.internal.position;

import io.cdcwriter.SourceState;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.Names;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What must be known about one target table after a restart, and by the other tasks that write it.
 * Where two tasks could miss each other, each stores its entry first and then reads the other's.
 *
 * <p>The entries go by the mirror's name. So a mirror that a person has renamed is swept again only
 * once the stream has written to the new name.
 */
public final class TableHistory {
  private static final String PREFIX = "debezium.table.";
  private static final int SOURCE_DETAILS = 4;

  private final String database;
  private final String table;
  private final StateEntries entries;

  public TableHistory(String database, String table, SourceState state) {
    this.database = database;
    this.table = table;
    entries = new StateEntries(state, PREFIX + table);
  }

  /** Returns the names of the tables that have a history. */
  public static List<String> tables(SourceState state) {
    return state.keys(PREFIX).stream().map(key -> key.substring(PREFIX.length())).sorted().toList();
  }

  /** Returns the source's key, if any writer has mirrored the table. */
  public Optional<List<String>> key() {
    refreshIfUnclaimed();
    return latestClaim().map(TableHistory::key);
  }

  /** Returns the source table that has last claimed it, or else one that has truncated it. */
  public Optional<SourceTable> owner() {
    refreshIfUnclaimed();
    return latestClaim()
        .or(
            () ->
                entries.find(StateEntry.TRUNCATE, table).stream()
                    .filter(truncate -> !truncate.details().isEmpty())
                    .findFirst())
        .map(TableHistory::source);
  }

  private void refreshIfUnclaimed() {
    if (latestClaim().isEmpty()) {
      entries.refresh();
    }
  }

  private Optional<StateEntry> latestClaim() {
    return entries.find(StateEntry.TABLE, table).stream()
        .max(Comparator.comparing(StateEntry::version).thenComparingLong(StateEntry::emitted));
  }

  /** Whether the table has been claimed, but not in this version's epoch. */
  public boolean beginsEpoch(Version version) {
    return latestClaim().isPresent() && claims(version).isEmpty();
  }

  /** Throws unless the table is free or mirrors this very source table. */
  public void requireOwner(SourceTable source, Event event, Version position) {
    entries.refresh();
    for (StateEntry claim : claims(position)) {
      if (!source(claim).equals(source)) {
        throw new TableStoppedException(
            Names.table(database, table),
            ("%s: the table %s mirrors %s, whose rows this would overwrite. Give each source table"
                    + " a name of its own with DebeziumWriter's tableNames (table.name in Kafka Connect)."
                    + " If the source was only renamed, %s")
                .formatted(source, table, source(claim), Epochs.remedy(event)),
            false,
            null,
            null);
      }
    }
  }

  /** Returns whether that was news. */
  public boolean claim(SourceTable source, List<String> key, Version position, long emitted) {
    boolean newKey =
        latestClaim()
            .filter(claim -> claim.version().compareTo(position) <= 0 && !key(claim).equals(key))
            .isPresent();
    if (!newKey && !claims(position).isEmpty()) {
      return false;
    }
    // Of two claims at one version, the later has to win.
    long time = newKey ? Math.max(emitted, latestClaim().orElseThrow().emitted() + 1) : emitted;
    entries.add(new StateEntry(StateEntry.TABLE, table, position, time, details(source, key)));
    return true;
  }

  private List<StateEntry> claims(Version position) {
    return entries.find(StateEntry.TABLE, table).stream()
        .filter(claim -> VersionBits.epoch(claim.version()) == VersionBits.epoch(position))
        .toList();
  }

  private static List<String> details(SourceTable source, List<String> key) {
    return Stream.concat(Names.parts(source).stream(), key.stream()).toList();
  }

  private static SourceTable source(StateEntry entry) {
    return Names.source(entry.details());
  }

  private static List<String> key(StateEntry claim) {
    return claim.details().subList(SOURCE_DETAILS, claim.details().size());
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

  public boolean hasSnapshotAfter(Version version) {
    return entries.find(StateEntry.SNAPSHOT, table).stream()
        .anyMatch(snapshot -> snapshot.version().compareTo(version) > 0);
  }

  private Optional<StateEntry> snapshotAt(Version position) {
    return entries.find(StateEntry.SNAPSHOT, table).stream()
        .filter(snapshot -> snapshot.version().equals(position))
        .findAny();
  }

  public void noteTruncate(SourceTable source, Version version, Event event) {
    entries.add(
        new StateEntry(
            StateEntry.TRUNCATE, table, version, event.emitted(), details(source, List.of())));
  }

  public Optional<Version> latestTruncate() {
    return entries.find(StateEntry.TRUNCATE, table).stream()
        .map(StateEntry::version)
        .max(Version::compareTo);
  }

  /**
   * Whether the event was emitted before that truncate. A later one with a lower version is of a
   * reload, or of a replay that brings the truncate again.
   */
  public boolean precedesTruncate(Event event, Version truncate) {
    return entries.find(StateEntry.TRUNCATE, table).stream()
        .anyMatch(entry -> entry.version().equals(truncate) && event.emitted() <= entry.emitted());
  }
}
