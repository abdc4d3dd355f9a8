package io.cdcwriter.internal.receipt;

import io.cdcwriter.CdcException;
import io.cdcwriter.Finding;
import io.cdcwriter.internal.buffer.Span;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.sql.TableName;
import java.util.List;

/** Tells the user, once for each cause, where a replay may count twice. */
record Doubts(TableName table, TableEvents events) {
  private static final String POSITIONS =
      "-- Give each change its stream and its position in that: Change.withPosition.";

  void noReceipts(TableName receipts, CdcException cause) {
    tell(
        "No receipts can be kept, so changes that the source sends again after a restart are stored and counted again. "
            + cause.getMessage(),
        "GRANT CREATE TABLE, INSERT, SELECT, ALTER DELETE ON %s TO <user>;"
            .formatted(receipts.sql()));
  }

  void unprovenInsert(List<Receipt> receipts) {
    Span span = receipts.get(0).span();
    tell(
        ("An earlier writer ended during its insert of the changes from position %s to %s, and nothing proves whether all of that was"
                + " stored. They are sent again, and may count twice.")
            .formatted(span.first(), span.last()),
        "-- Compare those rows and their views with the source. The server's query log proves most inserts:\n"
            + "GRANT SELECT ON system.query_log TO <user>;");
  }

  void otherSource() {
    tell(
        "Changes have the positions or versions of stored ones, and other values. So none of them is taken for a replay.",
        "-- A replay has to repeat each change's values. If this is another source, give it a stream of its own: Change.withPosition.");
  }

  void reload() {
    tell(
        "Changes that were stored before come again, and their rows are gone or altered. They are stored again, and views count them again.",
        "-- Nothing, if this is a reload.");
  }

  void versionsOverlap() {
    tell(
        "The versions keep overlapping those of stored changes without repeating them. Not every batch is checked for a replay any more.",
        POSITIONS);
  }

  private void tell(String evidence, String fix) {
    events.found(
        new Finding(
            table.toString(),
            Finding.Code.REPLAY_MAY_REPEAT,
            Finding.Severity.WARNING,
            evidence,
            fix));
  }
}
