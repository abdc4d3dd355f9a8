package io.cdcwriter.internal.receipt;

import io.cdcwriter.Change;
import io.cdcwriter.Change.Occurrence;
import io.cdcwriter.Version;
import io.cdcwriter.internal.buffer.ChangeIds;
import io.cdcwriter.internal.buffer.ChangeRange;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the equal changes that become dead letters in one run. A replay of the source gives them
 * the same numbers, which is how a second copy of a letter differs from a second change. No I/O.
 */
final class Occurrences {
  private static final int MAX_REMEMBERED = 10_000;

  private final UUID run;
  private final Map<Long, Integer> byHash = new HashMap<>();

  /** The highest position of a letter in each stream, now and when the counts were last dropped. */
  private final Map<Long, Version> highest = new HashMap<>();

  private @Nullable Map<Long, Version> forgotten;

  /** The letters that are numbered and not yet saved. If saving fails, they are numbered again. */
  private final Map<Long, Integer> unsaved = new HashMap<>();

  private @Nullable ChangeRange numbered;

  Occurrences(UUID run) {
    this.run = run;
  }

  UUID run() {
    return run;
  }

  /** Returns how many changes with this hash have become letters. */
  int count(long hash) {
    return byHash.getOrDefault(hash, 0);
  }

  /**
   * Returns a range's bad changes, each with its occurrence. One that cannot be told from others
   * gets a position that no other has, so that its letter is stored, and only once.
   *
   * @param versionInRow whether a change that shows no position may have one among its values
   */
  List<Change> number(ChangeRange range, boolean versionInRow) {
    ChangeIds ids =
        Objects.requireNonNullElseGet(range.ids(), () -> new ChangeIds(range, change -> null));
    unsaved.clear();
    numbered = range;
    String ownStream = "dead letters " + UUID.randomUUID();
    List<Change> changes = new ArrayList<>();
    for (int bad : range.bad().keySet()) {
      Change change = range.buffer().change(bad);
      Version position = ids.position(bad);
      if (change.occurrence() != null) {
        changes.add(change);
      } else if ((position == null && !versionInRow) || mayBeForgotten(ids.stream(bad), position)) {
        changes.add(change.withPosition(ownStream, bad).withOccurrence(new Occurrence(run, 1, 0)));
      } else {
        int number = count(ids.hash(bad)) + unsaved.merge(ids.hash(bad), 1, Integer::sum);
        changes.add(
            change.withOccurrence(new Occurrence(run, number, range.buffer().original(bad))));
        if (position != null) {
          highest.merge(ids.stream(bad), position, BinaryOperator.maxBy(Version::compareTo));
        }
      }
    }
    return changes;
  }

  private boolean mayBeForgotten(long stream, @Nullable Version position) {
    if (forgotten == null) {
      return false;
    }
    Version last = forgotten.get(stream);
    return position == null || (last != null && position.compareTo(last) <= 0);
  }

  /** Comes when a range's letters are saved. */
  void saved(ChangeRange range) {
    if (range == numbered) {
      unsaved.forEach((hash, count) -> byHash.merge(hash, count, Integer::sum));
    }
    unsaved.clear();
    numbered = null;
    if (byHash.size() > MAX_REMEMBERED) {
      byHash.clear();
      forgotten = Map.copyOf(highest);
    }
  }
}
