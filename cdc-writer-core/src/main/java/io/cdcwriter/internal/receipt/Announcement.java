package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.buffer.ChangeIds;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.buffer.Span;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.insert.Insert;
import io.cdcwriter.internal.receipt.Receipt.State;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.UUID;

/**
 * An insert that is yet to be sent, as its receipts describe it.
 *
 * @param changes how many it has, with those that have no position and so are not listed
 */
record Announcement(
    UUID id, ChangeRange range, ChangeIds ids, List<Span.Listed> listed, long changes, int rows) {

  /** Describes the first of a range's remaining inserts. */
  static Announcement of(ChangeRange range, ChangeIds ids, List<Insert> inserts) {
    Rows rows = inserts.get(0).rows();
    long changes =
        rows.hasDerivedRows() ? Arrays.stream(rows.changes()).distinct().count() : rows.size();
    boolean hasAll = inserts.size() == 1 && !rows.hasDerivedRows() && changes == range.remaining();
    List<Span.Listed> listed = hasAll ? ids.list(range) : ids.list(endingIn(inserts));
    return new Announcement(inserts.get(0).id(), range, ids, listed, changes, rows.size());
  }

  /** Describes a range that is not encoded yet, as if it will be one insert of its own rows. */
  static Announcement expected(ChangeRange range) {
    ChangeIds ids = new ChangeIds(range, change -> null);
    List<Span.Listed> listed = ids.list(range);
    return new Announcement(UUID.randomUUID(), range, ids, listed, range.size(), range.size());
  }

  /** Returns the changes of the first insert that do not go on in a later one. */
  static int[] endingIn(List<Insert> inserts) {
    BitSet changes = new BitSet();
    for (int i = 0; i < inserts.size(); i++) {
      for (int change : inserts.get(i).rows().changes()) {
        changes.set(change, i == 0);
      }
    }
    return changes.stream().toArray();
  }

  /** Whether it lists every change of its range, and has one row for each. */
  boolean isWhole() {
    return listsAll() && rows == range.size();
  }

  boolean isFor(ChangeRange other) {
    return range.buffer() == other.buffer()
        && range.from() == other.from()
        && range.to() == other.to();
  }

  private boolean listsAll() {
    return listed.stream().mapToInt(some -> some.hashes().length).sum() == range.size();
  }

  List<Receipt.Entry> entries(ReceiptLog log, long rowsAfter) {
    boolean gapless = listsAll() && !LetterRuns.startsWithLetter(range);
    return listed.stream()
        .map(
            some ->
                new Receipt.Entry(
                    new Receipt(
                        log.table(),
                        log.name(),
                        some.span(),
                        id,
                        log.run(),
                        State.SENDING,
                        gapless && some.rising(),
                        changes,
                        rowsAfter),
                    some.hashes()))
        .toList();
  }
}
