package io.cdcwriter.internal.writer;

import io.cdcwriter.internal.stage.Chunk;

/** Changes that were buffered together. Their memory is freed, and their offsets pass, at once. */
final class Buffered {
  /** Counts from 1 within a table. */
  final long number;

  final Chunk changes;
  final OffsetTracker.Ticket ticket;
  final long openedAt;

  /** How much of the budget they take. */
  long charged;

  Buffered(long number, Chunk changes, OffsetTracker.Ticket ticket, long openedAt) {
    this.number = number;
    this.changes = changes;
    this.ticket = ticket;
    this.openedAt = openedAt;
  }
}
