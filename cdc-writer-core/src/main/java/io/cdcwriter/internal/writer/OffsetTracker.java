package io.cdcwriter.internal.writer;

import io.cdcwriter.Offsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Knows which marks are safe. It lists the unsettled batches of all tables in the order that they
 * were opened. A mark waits on the newest, and moves to the one before whenever its batch settles,
 * so memory does not grow with the number of marks. Thread-safe.
 */
final class OffsetTracker {
  /** An unsettled batch. */
  static final class Ticket {
    private final Map<Offsets<?>, Runnable> marks = new HashMap<>();
    private @Nullable Ticket older;
    private @Nullable Ticket newer;
  }

  private @Nullable Ticket newest;

  synchronized Ticket open() {
    Ticket ticket = new Ticket();
    ticket.older = newest;
    if (newest != null) {
      newest.newer = ticket;
    }
    newest = ticket;
    return ticket;
  }

  synchronized void settle(Ticket ticket) {
    if (ticket.older == null) {
      ticket.marks.values().forEach(Runnable::run);
    } else {
      ticket.older.marks.putAll(ticket.marks);
      ticket.older.newer = ticket.newer;
    }
    if (ticket.newer == null) {
      newest = ticket.older;
    } else {
      ticket.newer.older = ticket.older;
    }
  }

  private synchronized void whenSettled(Offsets<?> tracker, Runnable makeSafe) {
    if (newest == null) {
      makeSafe.run();
    } else {
      newest.marks.put(tracker, makeSafe);
    }
  }

  <T> Offsets<T> tracker() {
    return new Tracker<>();
  }

  private final class Tracker<T> implements Offsets<T> {
    private volatile @Nullable T safe;

    @Override
    public void mark(T position) {
      Objects.requireNonNull(position, "position");
      whenSettled(this, () -> safe = position);
    }

    @Override
    public Optional<T> safe() {
      return Optional.ofNullable(safe);
    }
  }
}
