package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.insert.Insert;
import io.cdcwriter.internal.receipt.Receipt.State;
import io.cdcwriter.internal.receipt.ReplaySearch.Unproven;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The inserts of other runs that one batch repeats, and that are not proven to be stored. Where it
 * can, the batch goes under such an insert's id, so that the server decides.
 */
final class UnprovenInserts {
  private final OwnReceipts own;
  private final Doubts doubts;
  private List<Unproven> inserts = List.of();

  /** The one whose id an announced insert has taken, until that is stored. */
  private @Nullable Unproven borrowed;

  UnprovenInserts(OwnReceipts own, Doubts doubts) {
    this.own = own;
    this.doubts = doubts;
  }

  /** Comes before a batch is searched, or searched again. */
  void reset() {
    if (borrowed != null) {
      own.restore(borrowed.receipts());
    }
    clear();
  }

  void clear() {
    inserts = List.of();
    borrowed = null;
  }

  void found(List<Unproven> inserts) {
    this.inserts = inserts;
  }

  boolean isEmpty() {
    return inserts.isEmpty();
  }

  OptionalInt cut(ChangeRange range) {
    int[] included = isEmpty() ? new int[0] : range.included();
    return inserts.stream()
        .filter(insert -> insert.whole() && included.length > 0)
        .map(Unproven::changes)
        .flatMapToInt(changes -> IntStream.of(changes.nextSetBit(0), changes.length()))
        .filter(at -> included[0] < at && at <= included[included.length - 1])
        .min();
  }

  List<Insert> withEarlierToken(List<Insert> batch) {
    for (Unproven earlier : inserts) {
      if (earlier.whole()
          && batch.size() == 1
          && Arrays.equals(Announcement.endingIn(batch), earlier.changes().stream().toArray())) {
        return List.of(batch.get(0).withId(earlier.id()));
      }
    }
    return batch;
  }

  /** Comes when an insert is announced. It takes the place of those whose id it does not have. */
  void replaceWith(UUID insert) {
    borrowed = null;
    for (Unproven earlier : inserts) {
      if (earlier.id().equals(insert)) {
        borrowed = earlier;
      } else {
        earlier.receipts().forEach(receipt -> own.add(receipt.mark(State.WITHDRAWN)));
        if (!earlier.absent()) {
          doubts.unprovenInsert(earlier.receipts());
        }
      }
    }
    inserts = borrowed == null ? List.of() : List.of(borrowed);
  }
}
