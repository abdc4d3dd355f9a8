package io.cdcwriter.internal.losing;

import io.cdcwriter.internal.losing.StoredVersions.Comparison;
import java.util.ArrayList;
import java.util.List;

/**
 * What the comparison of one batch with its table shows. A pure function.
 *
 * @param losers the changes that the table hides and that would make a difference; none if the
 *     batch looks like a replay
 * @param harmless how many it hides behind the same values
 * @param winners how many replace a stored row
 * @param replayed whether the table holds changes of the batch already
 * @param ordered whether the batch's versions never fall
 */
record Losses(List<Loser> losers, long harmless, long winners, boolean replayed, boolean ordered) {
  /** Fewer may be single changes that came late or twice. */
  static final int SEVERAL = 5;

  /** Equal versions with other values may be chance, or a replay that stamps its rows anew. */
  private static final int LOSERS_PER_CHANCE_TIE = 8;

  record Loser(Rank sent, Rank stored) {}

  static Losses of(List<Comparison> comparisons, boolean ordered) {
    List<Loser> losers = new ArrayList<>();
    long harmless = 0;
    long winners = 0;
    long ties = 0;
    for (Comparison change : comparisons) {
      Rank newest = change.newest();
      if (newest == null) {
        continue;
      }
      if (change.hasVersion()) {
        ties++;
      } else if (newest.isBelow(change.sent())) {
        winners++;
      } else if (change.showsSameValues()) {
        harmless++;
      } else {
        losers.add(new Loser(change.sent(), newest));
      }
    }
    boolean replayed =
        comparisons.stream().anyMatch(Comparison::hasChange)
            || ties * LOSERS_PER_CHANCE_TIE > losers.size();
    return new Losses(replayed ? List.of() : losers, harmless, winners, replayed, ordered);
  }

  /** A stream that is out of order wins some keys and loses others. */
  boolean isSound() {
    return replayed || (winners > 0 && (losers.isEmpty() || !ordered));
  }

  /** Returns the changes that lose to a version above this one. */
  List<Loser> beyond(Rank version) {
    return isSound()
        ? List.of()
        : losers.stream().filter(loser -> version.isBelow(loser.stored)).toList();
  }

  /**
   * Returns the changes that lose to rows which this writer has not sent. A snapshot has none, as
   * most of its rows are the stored ones.
   *
   * @param highest of all its changes, this batch's included
   * @param first whether this is its first batch
   */
  List<Loser> toOthers(Rank highest, boolean first) {
    if (losers.size() < harmless) {
      return List.of();
    }
    // A replay in order would have sent the stored row on its way to a higher version.
    boolean passedOver =
        first && ordered && losers.stream().map(Loser::sent).distinct().count() >= SEVERAL;
    return passedOver ? losers : beyond(highest);
  }
}
