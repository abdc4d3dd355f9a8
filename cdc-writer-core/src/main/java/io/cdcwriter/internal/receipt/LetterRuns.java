package io.cdcwriter.internal.receipt;

import io.cdcwriter.Change.Occurrence;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.ChangeIds;
import io.cdcwriter.internal.buffer.ChangeRange;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;
import java.util.UUID;

/**
 * Makes each batch of replayed dead letters a run of its own, with no change in it twice. Receipts
 * then find a second copy of a letter as they find a replay of the source. Pure.
 */
public final class LetterRuns {
  private LetterRuns() {}

  static boolean startsWithLetter(ChangeRange range) {
    return range.buffer().occurrence(range.from()) != null;
  }

  /** Takes the writer's run, and the number from 1 that it gave the range's buffer. */
  public static UUID runOf(ChangeRange range, UUID writers, long buffer) {
    return startsWithLetter(range)
        ? new UUID(
            writers.getMostSignificantBits() + buffer,
            writers.getLeastSignificantBits() + range.from())
        : writers;
  }

  /** Returns where letters and other changes meet, or a letter may repeat an earlier one. */
  public static OptionalInt cut(ChangeRange range) {
    ChangeBuffer buffer = range.buffer();
    if (!buffer.hasOccurrences()) {
      return OptionalInt.empty();
    }
    boolean letters = startsWithLetter(range);
    ChangeIds ids = new ChangeIds(range, change -> null);
    Map<Long, Occurrence> latest = new HashMap<>();
    for (int change = range.from(); change < range.to(); change++) {
      Occurrence own = buffer.occurrence(change);
      Occurrence earlier = own == null ? null : latest.put(ids.hash(change), own);
      if (letters != (own != null) || (own != null && earlier != null && !follows(own, earlier))) {
        return OptionalInt.of(change);
      }
    }
    return OptionalInt.empty();
  }

  private static boolean follows(Occurrence later, Occurrence earlier) {
    return later.run().equals(earlier.run()) && later.number() > earlier.number();
  }
}
