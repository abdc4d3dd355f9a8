package io.cdcwriter.internal.writer;

import io.cdcwriter.internal.buffer.ChangeBuffer;
import java.util.UUID;

/** Changes that were buffered together. Their memory is freed, and their offsets pass, at once. */
final class QueuedBuffer {
  /** Counts from 1 within a table. */
  final long number;

  final ChangeBuffer changes;
  final OffsetTracker.Ticket ticket;
  final long openedAt;

  /** Changes when the source goes back. */
  final UUID run;

  /** How much of the budget they take. */
  long charged;

  QueuedBuffer(
      long number, ChangeBuffer changes, OffsetTracker.Ticket ticket, long openedAt, UUID run) {
    this.run = run;
    this.number = number;
    this.changes = changes;
    this.ticket = ticket;
    this.openedAt = openedAt;
  }
}
