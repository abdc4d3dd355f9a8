package io.cdcwriter.connect.internal.position;

import io.cdcwriter.Version;
import io.cdcwriter.connect.internal.event.Event;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells one server's start-up snapshots from blocking ones, which may be filtered. A single row
 * does not always show which it belongs to:
 *
 * <ul>
 *   <li>MySQL: on several threads, only one thread of a blocking snapshot has the server's id, and
 *       it may send no row at all.
 *   <li>PostgreSQL: until the stream's first commit, a blocking snapshot names no previous commit
 *       either. It repeats the transaction id of the event before it.
 * </ul>
 *
 * Entries are compared by the time of their events, so Kafka may deliver those in any order.
 *
 * <p>MySQL proves a start-up by the schema events of whole databases, or else by a first and a last
 * row at one position with no server id between them. Without schema events there is no proof if
 * the first table is empty, if the snapshot has one row, or under {@code
 * legacy.snapshot.max.threads}.
 */
public final class SnapshotLog {
  private final String server;
  private final StateEntries entries;
  private final Set<List<Object>> noted = new HashSet<>();

  /** Kept while a note may or may not be stored, since the note hides what it disproves. */
  private @Nullable List<StateEntry> provenBeforeNote;

  SnapshotLog(String server, StateEntries entries) {
    this.server = server;
    this.entries = entries;
  }

  public void refresh() {
    entries.refresh();
  }

  public void note(String kind, Version position, Event event, String detail) {
    entries.add(new StateEntry(kind, server, position, event.emitted(), List.of(detail)));
    noted.add(List.of(kind, position, detail));
  }

  /** Notes a row of a blocking MySQL snapshot, and returns the proven ends that it disproves. */
  public List<StateEntry> noteBlocking(Version position, Event row) {
    if (provenBeforeNote == null) {
      refresh();
      provenBeforeNote = provenEnds();
    }
    List<StateEntry> proven = provenBeforeNote;
    note(StateEntry.BLOCKING, position, row, row.text("ts_ms"));
    provenBeforeNote = null;
    return proven.stream().filter(end -> !isProven(end.version(), end.emitted())).toList();
  }

  /** Whether no event has told this before. Many rows tell the same, and one note will do. */
  public boolean isNews(String kind, Version position, String detail) {
    return !noted.contains(List.of(kind, position, detail));
  }

  /** Whether other events show that this row, which looks like a start-up's, is not. */
  public boolean isBlocking(Event row, long since) {
    if (row.isPostgres()) {
      return find(StateEntry.OPENING, StateEntry.LAST)
          .anyMatch(
              entry ->
                  entry.emitted() < row.emitted() && entry.details().contains(row.text("txId")));
    }
    return !row.text("snapshot").equals("first")
        && find(StateEntry.BLOCKING)
            .filter(entry -> entry.emitted() >= since && isCurrent(entry, row.emitted()))
            .anyMatch(
                entry ->
                    find(StateEntry.STARTUP, StateEntry.FIRST)
                        .noneMatch(start -> isWithin(start, entry.emitted() + 1, row.emitted())));
  }

  /** Whether the snapshot that ran at this time is known to have begun as a start-up does. */
  public boolean hasBegun(Version position, long time) {
    return start(StateEntry.STARTUP, position, time).isPresent()
        || start(StateEntry.FIRST, position, time).isPresent();
  }

  /** Returns the table with which the snapshot that ran at this time began. */
  public Optional<String> firstTable(Version position, long time) {
    return start(StateEntry.FIRST, position, time)
        .map(first -> first.details().get(0))
        .filter(table -> !table.isEmpty());
  }

  /** Returns the ends of tables in MySQL snapshots that are proven to be start-ups. */
  public List<StateEntry> provenEnds() {
    return find(StateEntry.FINISHED).filter(end -> isProven(end.version(), end.emitted())).toList();
  }

  /** Whether the MySQL snapshot that ran at this position and time is proven to be a start-up. */
  public boolean isProven(Version position, long time) {
    if (start(StateEntry.STARTUP, position, time).isPresent()) {
      return true;
    }
    Optional<StateEntry> first = start(StateEntry.FIRST, position, time);
    Optional<StateEntry> last =
        find(StateEntry.LAST)
            .filter(entry -> entry.emitted() >= time)
            .min(Comparator.comparingLong(StateEntry::emitted))
            .filter(entry -> VersionBits.samePosition(entry.version(), position));
    return first.isPresent()
        && last.isPresent()
        && find(StateEntry.BLOCKING)
            .noneMatch(entry -> isWithin(entry, first.get().emitted(), last.get().emitted()));
  }

  public Optional<StateEntry> start(String kind, Version position, long time) {
    return find(kind)
        .filter(
            entry -> VersionBits.samePosition(entry.version(), position) && isCurrent(entry, time))
        .findFirst();
  }

  /** Whether the entry is of the snapshot that ran at this time: none has ended in between. */
  private boolean isCurrent(StateEntry entry, long time) {
    return entry.emitted() <= time
        && find(StateEntry.LAST).noneMatch(last -> isWithin(last, entry.emitted(), time - 1));
  }

  private static boolean isWithin(StateEntry entry, long from, long to) {
    return from <= entry.emitted() && entry.emitted() <= to;
  }

  private Stream<StateEntry> find(String... kinds) {
    return Stream.of(kinds).flatMap(kind -> entries.find(kind, server).stream());
  }
}
