package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.buffer.ChangeIds;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.receipt.Receipt.State;
import io.cdcwriter.internal.schema.Schema;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Guesses that batches which wait will each become one insert of all their changes. Their receipts
 * can then share one request, which at full speed is half of what a receipt costs. No I/O.
 */
final class ExpectedInserts {
  /** Hashing more of them at once would take longer than the insert that it runs beside. */
  private static final int GUESSES_AT_ONCE = 2;

  /** The hashes are outside the memory budget, and a larger batch is worth a request. */
  private static final int MAX_CHANGES = 200_000;

  private final OwnReceipts own;
  private final Queue<Announcement> guesses = new ArrayDeque<>();

  ExpectedInserts(OwnReceipts own) {
    this.own = own;
  }

  Optional<ChangeIds> idsOf(ChangeRange range) {
    return next(range).map(Announcement::ids);
  }

  /**
   * Takes the next batch's first insert, and returns it or the guess that stands for it. After a
   * wrong guess it returns null, since the table has to be counted again once no insert is open.
   */
  @Nullable Announcement confirm(@Nullable Announcement actual) {
    if (guesses.isEmpty()) {
      return actual;
    } else if (actual != null && actual.isWhole() && next(actual.range()).isPresent()) {
      return guesses.remove();
    }
    withdraw();
    return null;
  }

  /** Takes the ranges that wait behind an insert. */
  void guess(Announcement first, List<ChangeRange> following, Schema schema, ReplaySearch search) {
    // A crash then leaves more receipts open, which the table's size must be able to prove.
    boolean provable = own.knowsSize() && schema.views().isEmpty();
    if (provable && first.isWhole() && search.holdsLease(first.listed())) {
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
