package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.buffer.ChangeIds;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.buffer.Span;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.receipt.Receipt.State;
import io.cdcwriter.internal.schema.Schema;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Guesses that batches which wait will each become one insert of all their changes. Their receipts
 * can then share one request, which at full speed is half of what a receipt costs.
 */
final class ExpectedInserts {
  /** Hashing more of them at once would take longer than the insert that it runs beside. */
  private static final int GUESSES_AT_ONCE = 2;

  /** The hashes are outside the memory budget, and a larger batch is worth a request. */
  private static final int MAX_CHANGES = 200_000;

  private static final long LOG_INTERVAL = TimeUnit.SECONDS.toNanos(10);

  private final Services services;
  private final OwnReceipts own;
  private final Queue<Announcement> guesses = new ArrayDeque<>();
  private boolean hasLog;
  private long nextLookAtLog;

  ExpectedInserts(Services services, OwnReceipts own) {
    this.services = services;
    nextLookAtLog = services.clock().nanos();
    this.own = own;
  }

  Optional<ChangeIds> idsOf(ChangeRange range) {
    return next(range).map(Announcement::ids);
  }

  /** Takes the next batch's first insert, and returns it or the guess that stands for it. */
  @Nullable Announcement confirm(@Nullable Announcement actual) {
    if (actual != null && actual.isWhole() && next(actual.range()).isPresent()) {
      return guesses.remove();
    }
    withdraw();
    return actual;
  }

  /** Takes the ranges that wait behind an insert. */
  void guess(Announcement first, List<ChangeRange> following, Schema schema, ReplaySearch search) {
    if (!following.isEmpty()
        && first.isWhole()
        && search.holdsLease(first.listed())
        && isProvable(schema)) {
      following.stream()
          .skip(guesses.size())
          .limit(GUESSES_AT_ONCE)
          .takeWhile(range -> range.size() <= MAX_CHANGES)
          .takeWhile(range -> range.buffer().namesPositions() && !range.buffer().hasOccurrences())
          .map(Announcement::expected)
          .takeWhile(next -> next.isWhole() && !search.isNeeded(Span.of(next.listed())))
          .forEach(guesses::add);
    }
  }

  /**
   * A crash leaves more receipts open. The query log has to prove them, and the table's size if the
   * server has crashed too.
   */
  private boolean isProvable(Schema schema) {
    if (!own.knowsSize() || !schema.views().isEmpty()) {
      return false;
    }
    long now = services.clock().nanos();
    if (now - nextLookAtLog >= 0) {
      hasLog = QueryLog.isKept(services);
      nextLookAtLog = now + LOG_INTERVAL;
    }
    return hasLog;
  }

  List<Announcement> startingWith(Announcement first) {
    return Stream.concat(Stream.of(first), guesses.stream()).toList();
  }

  void withdraw() {
    guesses.forEach(insert -> own.mark(insert.id(), State.WITHDRAWN));
    guesses.clear();
  }

  private Optional<Announcement> next(ChangeRange range) {
    return Optional.ofNullable(guesses.peek()).filter(next -> next.isFor(range));
  }
}
