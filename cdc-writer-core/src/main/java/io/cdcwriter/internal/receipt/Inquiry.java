package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.receipt.Evidence.InTable;
import io.cdcwriter.internal.receipt.Receipt.Found;
import io.cdcwriter.internal.schema.Schema;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.Set;

/** Gathers the evidence on an open receipt. Each call is one attempt. */
record Inquiry(Services services, ReceiptLog log, RowEncoder encoder) {

  /** Takes the replayed changes that the receipt lists, and when it was first seen. */
  Evidence about(Found open, BitSet changes, Instant seen) {
    Schema schema = encoder.binding().schema();
    TableContents contents = new TableContents(services, schema);
    // First, so that all else is at least as recent.
    Instant now = contents.now();
    QueryLog queries = QueryLog.of(services, schema, open, seen);
    boolean asks = !queries.finished();
    return new Evidence(
        open,
        Duration.between(seen, now),
        queries,
        asks && QueryLog.restartedWithin(services, Duration.between(open.firstAt(), now)),
        asks ? rows(open, changes, contents) : InTable.UNKNOWN,
        !schema.views().isEmpty());
  }

  private InTable rows(Found open, BitSet changes, TableContents contents) {
    RowSearch search = new RowSearch(services, encoder);
    boolean keyed = contents.schema().isKeyed();
    BitSet missing = (keyed ? search.byKeys(changes) : search.byValues(changes)).orElse(null);
    if (missing == null || !missing.isEmpty()) {
      return missing == null
          ? InTable.UNKNOWN
          : missing.equals(changes) ? InTable.NONE : InTable.SOME;
    }
    return (keyed ? hasLastChange(search, changes) : hasGrownBy(open, contents))
        ? InTable.ITS_OWN
        : InTable.ALL;
  }

  /** Earlier changes may have been replaced by later ones. */
  private boolean hasLastChange(RowSearch search, BitSet changes) {
    BitSet last = new BitSet();
    last.set(changes.length() - 1);
    return encoder.binding().version() != null
        && search.byValues(last).filter(BitSet::isEmpty).isPresent();
  }

  /** Rows without a version may equal earlier ones, so the table's size has to add up. */
  private boolean hasGrownBy(Found open, TableContents contents) {
    Set<Long> sizes = open.receipt().rowsAfter() > 0 ? log.sizesWith(open) : Set.of();
    return !sizes.isEmpty() && sizes.contains(contents.rows(true));
  }
}
