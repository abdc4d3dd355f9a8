package io.cdcwriter.internal.losing;

import io.cdcwriter.internal.losing.Losses.Loser;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stream that is behind its table, with nothing to show yet whether it is a replay.
 *
 * @param since a time of the clock
 * @param furthest the change that has lost to the highest version, which a replay will reach
 * @param losers how many changes were seen to lose
 * @param toOthers how many of them to rows that this writer has not sent
 */
record Lag(long since, Loser furthest, long losers, long toOthers) {
  static Lag of(long now, List<Loser> losers, long toOthers) {
    Loser furthest =
        Collections.max(losers, Comparator.comparing(loser -> loser.stored().number()));
    return new Lag(now, furthest, losers.size(), toOthers);
  }

  Lag after(@Nullable Lag earlier) {
    return earlier == null
        ? this
        : new Lag(
            earlier.since,
            earlier.endsAt(furthest.stored()) ? furthest : earlier.furthest,
            losers + earlier.losers,
            toOthers + earlier.toOthers);
  }

  boolean endsAt(Rank version) {
    return !version.isBelow(furthest.stored());
  }
}
