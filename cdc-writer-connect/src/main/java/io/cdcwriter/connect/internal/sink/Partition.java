package io.cdcwriter.connect.internal.sink;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.WriteGroup;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** How far one Kafka partition has been written, and how far it is stored. */
final class Partition {
  /** However long an outage lasts, the last span grows instead of their number. */
  private static final int MAX_SPANS = 16;

  enum State {
    FLOWING,
    /** Its records are passed over, and will be read again. */
    PAUSED,
    /** Connect has been asked to go back, and does so before it next polls. */
    SEEKING
  }

  /** Consecutive records that may not have settled. A replay from the start covers them. */
  private static final class Span {
    final long start;
    final WriteGroup writes;
    long keptBytes;

    Span(long start, WriteGroup writes) {
      this.start = start;
      this.writes = writes;
    }
  }

  State state = State.FLOWING;

  /** The table that has turned the next record away. */
  @Nullable String waitsFor;

  /** The offset to commit. It has been checked that everything before it is stored. */
  long safe;

  private long next;

  /** Where a replay of what follows the last whole batch has to begin. */
  private long end;

  private final Deque<Span> spans = new ArrayDeque<>();
  private boolean spanIsOpen;

  Partition(long first) {
    safe = first;
    next = first;
    end = first;
  }

  long next() {
    return next;
  }

  /** Takes the record at this offset, unless the write throws. */
  void take(long offset, long keptBytes, CdcWriter cdc, Runnable write) {
    if (!spanIsOpen && spans.size() < MAX_SPANS) {
      spans.add(new Span(end, cdc.writeGroup()));
    }
    spanIsOpen = true;
    next = offset;
    spans.getLast().writes.add(write);
    spans.getLast().keptBytes += keptBytes;
    next = offset + 1;
  }

  /** Connect commits no offset within a batch, so only a batch's end can begin a replay. */
  void batchTaken(OptionalLong held) {
    end = held.orElse(next);
  }

  /** Passes the records that Connect has dropped, as a transformation may ask it to. */
  void skipTo(long delivered) {
    if (state == State.FLOWING && end == next && next < delivered) {
      next = delivered;
      end = delivered;
    }
  }

  /** Forgets what has settled, and returns the offset before which everything has. */
  long settled() {
    spanIsOpen = false;
    spans.removeIf(span -> span.writes.unsettledTables().isEmpty());
    return spans.isEmpty() ? end : spans.getFirst().start;
  }

  boolean hasChangesIn(Set<String> tables) {
    return spans.stream()
        .anyMatch(span -> !Collections.disjoint(tables, span.writes.unsettledTables()));
  }

  /** Returns the size of the records that are kept for such unsettled tables. */
  long keptBytes(Predicate<Set<String>> tables) {
    return spans.stream()
        .filter(span -> tables.test(span.writes.unsettledTables()))
        .mapToLong(span -> span.keptBytes)
        .sum();
  }
}
