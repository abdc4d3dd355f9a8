package io.cdcwriter.audit;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Which of a key's rows won in a scratch copy, after a sentinel was added and all was merged.
 *
 * @param version the sentinel's; null if the engine has no version column
 * @param winners the visible rows, each as {@link #SENTINEL} or the real table's part that holds
 *     it; empty if a tombstone won
 */
public record MergeTest(
    Map<String, @Nullable Object> key, @Nullable Object version, List<String> winners) {
  public static final String SENTINEL = "sentinel";

  public boolean sentinelWon() {
    return winners.contains(SENTINEL);
  }
}
