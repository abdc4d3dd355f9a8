package io.cdcwriter.internal.writer;

import io.cdcwriter.Change;
import io.cdcwriter.internal.codec.Snapshot;
import io.cdcwriter.internal.deliver.Services;
import io.cdcwriter.internal.deliver.Settings;
import io.cdcwriter.internal.stage.Chunk;
import io.cdcwriter.internal.stage.TypedRow;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiPredicate;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gathers one table's changes into chunks, and accounts for them until they settle. Thread-safe.
 */
final class Inbox {
  /**
   * What is unsettled.
   *
   * @param openBytes the part of the bytes that is in a chunk that nobody has asked for yet
   * @param oldestSince when the oldest change came; meaningless if there are no bytes
   */
  record Load(long bytes, long openBytes, long changes, long oldestSince) {}

  private static final class Parcel {
    final long number;
    final Chunk chunk;
    final Ledger.Ticket ticket;
    final long openedAt = System.nanoTime();
    long charged;

    Parcel(long number, Chunk chunk, Ledger.Ticket ticket) {
      this.number = number;
      this.chunk = chunk;
      this.ticket = ticket;
    }
  }

  private final Services services;
  private final Settings settings;
  private final Ledger ledger;
  private final LongConsumer onOpened;
  private final Runnable onReady;
  private final Snapshot snapshot;
  private final ReentrantLock lock = new ReentrantLock();
  private final Deque<Parcel> unsettled = new ArrayDeque<>();
  private final Deque<Parcel> sealed = new ArrayDeque<>();
  private @Nullable Parcel open;
  private @Nullable Supplier<RuntimeException> refusal;
  private long opened;
  private long dueThrough;

  /**
   * Starts empty. Chunks are numbered from 1.
   *
   * @param onOpened hears the number of each new chunk
   * @param onReady hears that {@link #take} has something to give
   */
  Inbox(Services services, Ledger ledger, LongConsumer onOpened, Runnable onReady) {
    this.services = services;
    this.ledger = ledger;
    this.onOpened = onOpened;
    this.onReady = onReady;
    settings = services.settings();
    snapshot = new Snapshot(settings.memoryBudget() / 4);
  }

  void add(Change change) {
    add(change, Chunk::add, change.operation() == Change.Operation.TRUNCATE);
  }

  void add(TypedRow row) {
    add(row, Chunk::add, false);
  }

  private <T> void add(T change, BiPredicate<Chunk, T> copy, boolean alone) {
    lock.lock();
    try {
      if (refusal != null) {
        throw refusal.get();
      }
      if (alone) {
        seal();
      }
      Parcel parcel = open;
      if (parcel == null || !copy.test(parcel.chunk, change)) {
        seal();
        Chunk chunk = new Chunk(services.pool(), snapshot, settings.batchBytes());
        if (!copy.test(chunk, change)) {
          throw new IllegalStateException("An empty chunk takes any change");
        }
        parcel = open(chunk);
      }
      Chunk chunk = parcel.chunk;
      // A refused row is held as it came, and is of unknown size, so nothing joins it in memory.
      boolean holdsRefused = !chunk.refused().isEmpty();
      long bytes = holdsRefused ? Math.max(chunk.bytes(), settings.memoryBudget()) : chunk.bytes();
      if (bytes != parcel.charged) {
        services.budget().add(bytes - parcel.charged);
        parcel.charged = bytes;
      }
      if (alone || chunk.size() >= settings.batchRows() || holdsRefused || chunk.isFull()) {
        seal();
      }
    } finally {
      lock.unlock();
    }
  }

  private Parcel open(Chunk chunk) {
    Parcel parcel = new Parcel(++opened, chunk, ledger.open());
    open = parcel;
    unsettled.addLast(parcel);
    onOpened.accept(parcel.number);
    return parcel;
  }

  private void seal() {
    if (open != null) {
      sealed.addLast(open);
      open = null;
      onReady.run();
    }
  }

  /**
   * Lets the chunks up to this number go without waiting to fill. The last goes on filling until it
   * is taken, so a slow server gets large batches.
   *
   * @return the number of the last chunk that exists among them
   */
  long release(long number) {
    lock.lock();
    try {
      dueThrough = Math.max(dueThrough, Math.min(number, opened));
      if (open != null && open.number <= dueThrough) {
        onReady.run();
      }
      return Math.min(number, opened);
    } finally {
      lock.unlock();
    }
  }

  /** Returns the next chunk to deliver, if one is full, or is due and that suffices. */
  @Nullable Chunk take(boolean onlyFull) {
    lock.lock();
    try {
      Parcel next = sealed.pollFirst();
      if (next == null && !onlyFull && open != null && open.number <= dueThrough) {
        next = open;
        open = null;
      }
      return next == null ? null : next.chunk;
    } finally {
      lock.unlock();
    }
  }

  /** Settles the oldest chunk. */
  void settleOldest() {
    Parcel parcel;
    lock.lock();
    try {
      parcel = unsettled.removeFirst();
    } finally {
      lock.unlock();
    }
    ledger.settle(parcel.ticket);
    free(parcel);
  }

  /** Refuses further changes with the given exception. */
  void refuse(Supplier<RuntimeException> reason) {
    lock.lock();
    try {
      refusal = reason;
    } finally {
      lock.unlock();
    }
  }

  /** Frees all chunks. Their tickets stay open, so no offset passes them. */
  void discard() {
    lock.lock();
    try {
      unsettled.forEach(this::free);
      unsettled.clear();
      sealed.clear();
      open = null;
    } finally {
      lock.unlock();
    }
  }

  private void free(Parcel parcel) {
    parcel.chunk.release();
    services.budget().release(parcel.charged);
  }

  Load load() {
    lock.lock();
    try {
      long bytes = 0;
      long changes = 0;
      for (Parcel parcel : unsettled) {
        bytes += parcel.charged;
        changes += parcel.chunk.size();
      }
      long openBytes = open != null && open.number > dueThrough ? open.charged : 0;
      return new Load(
          bytes, openBytes, changes, unsettled.isEmpty() ? 0 : unsettled.getFirst().openedAt);
    } finally {
      lock.unlock();
    }
  }
}
