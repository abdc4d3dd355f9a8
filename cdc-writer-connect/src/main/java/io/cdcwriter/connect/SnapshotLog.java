package io.cdcwriter.connect;

import io.cdcwriter.Version;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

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
 * Facts are compared by the time of their events, so Kafka may deliver those in any order.
 */
final class SnapshotLog {
  private final String server;
  private final Ledger ledger;
  private final Set<List<Object>> noted = new HashSet<>();

  SnapshotLog(String server, Ledger ledger) {
    this.server = server;
    this.ledger = ledger;
  }

  void refresh() {
    ledger.refresh();
  }

  void note(String kind, Version position, Event event, String detail) {
    ledger.add(new Fact(kind, server, position, event.emitted(), List.of(detail)));
    noted.add(List.of(kind, position, detail));
  }

  /** Whether no event has told this before. Many rows tell the same, and one note will do. */
  boolean isNews(String kind, Version position, String detail) {
    return !noted.contains(List.of(kind, position, detail));
  }

  /** Whether other events show that this row, which looks like a start-up's, is not. */
  boolean isBlocking(Event row, long since) {
    if (row.connector().equals(Event.POSTGRES)) {
      return facts(Fact.OPENING, Fact.LAST)
          .anyMatch(
              fact -> fact.emitted() < row.emitted() && fact.details().contains(row.text("txId")));
    }
    return !row.text("snapshot").equals("first")
        && facts(Fact.BLOCKING)
            .filter(fact -> fact.emitted() >= since && isCurrent(fact, row.emitted()))
            .anyMatch(
                fact ->
                    facts(Fact.STARTUP, Fact.FIRST)
                        .noneMatch(start -> isWithin(start, fact.emitted() + 1, row.emitted())));
  }

  /** Whether the snapshot that ran at this time is known to have begun as a start-up does. */
  boolean hasBegun(Version position, long time) {
    return start(Fact.STARTUP, position, time).isPresent()
        || start(Fact.FIRST, position, time).isPresent();
  }

  /** Returns the table with which the snapshot that ran at this time began. */
  Optional<String> firstTable(Version position, long time) {
    return start(Fact.FIRST, position, time)
        .map(first -> first.details().get(0))
        .filter(table -> !table.isEmpty());
  }

  /** Returns the ends of tables in MySQL snapshots that are proven to be start-ups. */
  List<Fact> provenEnds() {
    return facts(Fact.FINISHED).filter(end -> isProven(end.version(), end.emitted())).toList();
  }

  /** Whether the MySQL snapshot that ran at this position and time is proven to be a start-up. */
  boolean isProven(Version position, long time) {
    if (start(Fact.STARTUP, position, time).isPresent()) {
      return true;
    }
    Optional<Fact> first = start(Fact.FIRST, position, time);
    Optional<Fact> last =
        facts(Fact.LAST)
            .filter(fact -> fact.emitted() >= time)
            .min(Comparator.comparingLong(Fact::emitted))
            .filter(fact -> Layout.samePosition(fact.version(), position));
    return first.isPresent()
        && last.isPresent()
        && facts(Fact.BLOCKING)
            .noneMatch(fact -> isWithin(fact, first.get().emitted(), last.get().emitted()));
  }

  Optional<Fact> start(String kind, Version position, long time) {
    return facts(kind)
        .filter(fact -> Layout.samePosition(fact.version(), position) && isCurrent(fact, time))
        .findFirst();
  }

  /** Whether the fact is of the snapshot that ran at this time: none has ended in between. */
  private boolean isCurrent(Fact fact, long time) {
    return fact.emitted() <= time
        && facts(Fact.LAST).noneMatch(last -> isWithin(last, fact.emitted(), time - 1));
  }

  private static boolean isWithin(Fact fact, long from, long to) {
    return from <= fact.emitted() && fact.emitted() <= to;
  }

  private Stream<Fact> facts(String... kinds) {
    return Stream.of(kinds).flatMap(kind -> ledger.facts(kind, server).stream());
  }
}
