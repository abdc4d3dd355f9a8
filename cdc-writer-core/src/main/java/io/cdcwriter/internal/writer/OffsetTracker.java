package io.cdcwriter.internal.writer;

import io.cdcwriter.Offsets;
import io.cdcwriter.WriteGroup;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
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
    private volatile boolean settled;
  }

  /** The group that each thread is adding to. */
  @SuppressWarnings("ThreadLocalUsage") // A group belongs to one writer.
  private final ThreadLocal<@Nullable Group> adding = new ThreadLocal<>();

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

  /** Hears of each change that a table accepts, on the thread that wrote it. */
  void wrote(String table, Ticket ticket) {
    Group group = adding.get();
    if (group != null) {
      group.newest.put(table, ticket);
    }
  }

  synchronized void settle(Ticket ticket) {
    ticket.settled = true;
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
    // A group may keep the ticket, which must not keep all later ones.
    ticket.older = null;
    ticket.newer = null;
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

  WriteGroup group() {
    return new Group();
  }

  private final class Group implements WriteGroup {
    /** A table's batches settle in order, so its newest stands for all. */
    private final Map<String, Ticket> newest = new HashMap<>();

    @Override
    public void add(Runnable writes) {
      if (adding.get() != null) {
        throw new IllegalStateException("This thread is adding to a group already");
      }
      adding.set(this);
      try {
        writes.run();
      } finally {
        adding.set(null); // A sink adds each record, and remove() would cost it a new entry.
      }
    }

    @Override
    public Set<String> unsettledTables() {
      newest.values().removeIf(ticket -> ticket.settled);
      return Set.copyOf(newest.keySet());
    }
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
