package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.buffer.Span;
import java.time.Instant;
import java.util.UUID;

/**
 * What one insert has held of one stream. It is stored before the insert is sent, with a hash of
 * each change, and again without them whenever its state changes.
 *
 * @param table the identity of the table that the insert went to
 * @param name what that table was called
 * @param id the insert's, which starts its tokens and its query ids
 * @param run shared by the receipts of one writer, until its source goes back
 * @param gapless whether it lists every change that its source sent within the span
 * @param changes how many changes the insert has, in all streams
 * @param rowsAfter how many rows the table has if this insert is all that it gains; 0 if unknown
 */
record Receipt(
    String table,
    String name,
    Span span,
    UUID id,
    UUID run,
    State state,
    boolean gapless,
    long changes,
    long rowsAfter) {

  /** The names are stored. From {@code STORED} on, each is final unless a later one follows. */
  enum State {
    /** An attempt at the insert is about to start. */
    SENDING,
    /** An attempt has failed in a way that may have left only a part of the insert. */
    INTERRUPTED,
    /** The changes were not sent, or there is no proof that they arrived. */
    WITHDRAWN,
    STORED,
    /** There was no insert, as other receipts had the changes. */
    SKIPPED,
    /** The table has since been emptied. */
    CLEARED
  }

  /**
   * A receipt as it was read.
   *
   * @param listed how many hashes it has
   * @param interrupted whether that was ever its state
   * @param firstAt when it was stored, by the server's clock
   * @param latestAt when its latest state was
   */
  record Found(
      Receipt receipt, long listed, boolean interrupted, Instant firstAt, Instant latestAt) {}

  /** A receipt as it is written. */
  @SuppressWarnings("ArrayRecordComponent") // Two entries are never the same one.
  record Entry(Receipt receipt, long[] hashes) {}

  boolean isOpen() {
    return state == State.SENDING || state == State.INTERRUPTED;
  }

  /** Returns the entry that puts it in another state. */
  Entry mark(State next) {
    return new Entry(
        new Receipt(table, name, span, id, run, next, gapless, changes, rowsAfter), new long[0]);
  }
}
