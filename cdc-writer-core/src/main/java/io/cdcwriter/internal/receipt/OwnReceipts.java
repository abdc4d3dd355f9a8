package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.receipt.Receipt.State;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The receipts that one writer stores for one table. A change of state waits to go with the next
 * new receipt. Thread-safe, and no lock is held during a request.
 */
final class OwnReceipts {
  /** Well within the time for which another writer waits for an announced insert. */
  private static final long FRESH = TimeUnit.SECONDS.toNanos(1);

  private static final long COUNT_INTERVAL = TimeUnit.SECONDS.toNanos(10);
  private static final long COUNT_RETRY = TimeUnit.MINUTES.toNanos(5);

  private final Services services;
  private final ReceiptTable table;
  private final List<Receipt.Entry> pending = new ArrayList<>();

  /** The receipts of the inserts that are not stored yet, and when each may be sent at once. */
  private final Map<UUID, List<Receipt>> open = new HashMap<>();

  private final Map<UUID, Long> clearedAt = new HashMap<>();

  /** How many rows the table has once those inserts are stored, or -1. */
  private long rows = -1;

  private long nextCount;
  private volatile boolean hasWritten;

  OwnReceipts(Services services, ReceiptTable table) {
    this.services = services;
    this.table = table;
    nextCount = services.clock().nanos();
  }

  boolean hasWritten() {
    return hasWritten;
  }

  /** Stores an insert's receipts again. Returns false if it has none yet. */
  boolean renew(UUID insert) {
    List<Receipt.Entry> entries = marks(insert, State.SENDING);
    if (!entries.isEmpty()) {
      write(entries);
    }
    return !entries.isEmpty();
  }

  /** Stores the receipts of inserts that will be sent in this order. */
  void announce(ReceiptLog log, Schema schema, List<Announcement> inserts) {
    long before = size(schema);
    long added = 0;
    List<Receipt.Entry> entries = new ArrayList<>();
    for (Announcement insert : inserts) {
      added += insert.rows();
      entries.addAll(insert.entries(log, before < 0 ? 0 : before + added));
    }
    Map<UUID, List<Receipt>> byId =
        entries.stream().map(Receipt.Entry::receipt).collect(Collectors.groupingBy(Receipt::id));
    synchronized (this) {
      // In one insert they would have the same time, and neither would be the later.
      pending.removeIf(entry -> byId.containsKey(entry.receipt().id()));
    }
    try {
      write(entries);
    } catch (RuntimeException e) {
      // They may be stored, and only the first is sure to be announced again.
      entries.stream()
          .map(Receipt.Entry::receipt)
          .filter(receipt -> !receipt.id().equals(inserts.get(0).id()))
          .forEach(receipt -> add(receipt.mark(State.WITHDRAWN)));
      throw e;
    }
    synchronized (this) {
      open.putAll(byId);
      rows += rows < 0 ? 0 : added;
    }
  }

  synchronized boolean isOpen(UUID insert) {
    return open.containsKey(insert);
  }

  synchronized boolean knowsSize() {
    return rows >= 0;
  }

  synchronized boolean isCountDue() {
    return services.clock().nanos() - nextCount >= 0;
  }

  synchronized void forgetSize() {
    rows = -1;
    nextCount = services.clock().nanos();
  }

  private long size(Schema schema) {
    long now = services.clock().nanos();
    long known;
    boolean due;
    synchronized (this) {
      known = rows;
      due = open.isEmpty() && isCountDue();
    }
    if (due) {
      known = count(new TableContents(services, schema), known);
      synchronized (this) {
        rows = known;
        nextCount = now + (known < 0 ? COUNT_RETRY : COUNT_INTERVAL);
      }
    }
    return known;
  }

  /** A replica that lags has too few rows, which would make a lost insert seem stored. */
  private static long count(TableContents contents, long known) {
    if (!contents.schema().hasReplicas()) {
      return contents.rows(false);
    }
    try {
      return Math.max(known, contents.rows(known < 0));
    } catch (ServerFault behind) {
      return known;
    }
  }

  /**
   * Notes that no other writer had an insert's changes, after a receipt that was begun at this
   * time.
   */
  synchronized void clear(UUID insert, long time) {
    clearedAt.put(insert, time);
  }

  /** Whether an insert that was announced ahead is about to be sent. */
  synchronized boolean awaitsSending() {
    return clearedAt.values().stream().anyMatch(this::isFresh);
  }

  /** Whether an insert may be sent with no further request. That holds for one attempt. */
  synchronized boolean takeClearance(UUID insert) {
    Long time = clearedAt.remove(insert);
    return time != null && isFresh(time);
  }

  private boolean isFresh(long time) {
    return services.clock().nanos() - time < FRESH;
  }

  private synchronized List<Receipt.Entry> marks(UUID insert, State state) {
    return open.getOrDefault(insert, List.of()).stream()
        .map(receipt -> receipt.mark(state))
        .toList();
  }

  synchronized void mark(UUID insert, State state) {
    List<Receipt.Entry> marks = marks(insert, state);
    pending.addAll(marks);
    if (state == State.WITHDRAWN && !marks.isEmpty()) {
      forgetSize();
    }
    if (state != State.INTERRUPTED) {
      open.remove(insert);
      clearedAt.remove(insert);
    }
  }

  /** Gives an id back to the run that it was borrowed from, whose insert may yet be stored. */
  synchronized void restore(List<Receipt> original) {
    UUID insert = original.get(0).id();
    mark(insert, State.WITHDRAWN);
    pending.removeIf(entry -> entry.receipt().id().equals(insert));
    original.forEach(receipt -> pending.add(receipt.mark(receipt.state())));
  }

  synchronized void withdrawAll() {
    List.copyOf(open.keySet()).forEach(insert -> mark(insert, State.WITHDRAWN));
  }

  /** Withdraws those that were announced ahead, and have had no attempt. */
  synchronized void withdrawUnsent() {
    List.copyOf(clearedAt.keySet()).forEach(insert -> mark(insert, State.WITHDRAWN));
  }

  synchronized void add(Receipt.Entry entry) {
    pending.add(entry);
  }

  void writePending() {
    write(List.of());
  }

  private void write(List<Receipt.Entry> entries) {
    List<Receipt.Entry> waiting;
    synchronized (this) {
      waiting = List.copyOf(pending);
    }
    if (!waiting.isEmpty() || !entries.isEmpty()) {
      table.write(Stream.concat(waiting.stream(), entries.stream()).toList());
      hasWritten = true;
      Set<Receipt.Entry> written = new HashSet<>(waiting);
      synchronized (this) {
        pending.removeAll(written);
      }
    }
  }
}
