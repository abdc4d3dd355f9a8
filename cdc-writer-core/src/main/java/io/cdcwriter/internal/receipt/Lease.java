package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.buffer.Span;
import io.cdcwriter.internal.receipt.Receipt.Found;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Spares a writer at full speed the read after each receipt. While it announces large inserts
 * without a pause, another writer that replays them waits, and so cannot overtake it.
 */
final class Lease {
  private static final int LARGE = 10_000;
  private static final Duration RESPECTED = Duration.ofSeconds(1);

  private Set<Long> streams = Set.of();
  private long until;

  /** Whether another writer has to wait for the one that has stored this receipt. */
  static boolean isHeld(Found receipt, Instant now) {
    return receipt.receipt().changes() >= LARGE && receipt.firstAt().plus(RESPECTED).isAfter(now);
  }

  synchronized boolean covers(List<Span.Listed> changes, long now) {
    return until - now > 0
        && changes.stream().allMatch(some -> streams.contains(some.span().stream()));
  }

  /** Comes after a new receipt, begun at this time, whose changes no other writer has. */
  synchronized void renew(List<Span.Listed> changes, long time) {
    boolean large = changes.stream().mapToLong(some -> some.hashes().length).sum() >= LARGE;
    streams =
        large
            ? changes.stream().map(some -> some.span().stream()).collect(Collectors.toSet())
            : Set.of();
    until = time + RESPECTED.toNanos() / 2;
  }
}
