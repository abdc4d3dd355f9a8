package io.cdcwriter.cli;

import io.cdcwriter.CdcException;
import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.audit.TableAudit;
import io.cdcwriter.cli.TableReport.Repaired;
import io.cdcwriter.cli.TableReport.Status;
import io.cdcwriter.internal.audit.verify.UnmatchedField;
import org.jspecify.annotations.Nullable;

/**
 * Verifies or repairs one table.
 *
 * @param source the name of the source's table, if it is one
 */
record TableJob(String table, @Nullable String source, TableAudit audit, SourceRows rows) {
  private static final int LIVE_ROUNDS = 3;

  /** Only verifies if there is no repair. A failure becomes a report, so that others can go on. */
  TableReport run(@Nullable Repair repair) {
    try {
      return repair == null ? verify() : repair(repair);
    } catch (RuntimeException e) {
      return failed(e, null);
    }
  }

  private TableReport failed(RuntimeException failure, @Nullable Comparison found) {
    String hint =
        failure.getCause() instanceof UnmatchedField
            ? "\nIf the writer or its connector leaves that field out, add --exclude FIELD, or TABLE.FIELD with --database"
            : "";
    return new TableReport(
        table, source, Status.FAILED, Cli.describe(failure) + hint, found, null, null);
  }

  private TableReport verify() {
    Comparison found = audit.verify(rows);
    return new TableReport(table, source, status(found), null, found, null, null);
  }

  private TableReport repair(Repair repair) {
    Repair.Result result;
    try {
      result = audit.repair(rows, repair);
    } catch (CdcException refusal) {
      // A table that cannot be repaired, such as an append-only one, may well need no repair.
      TableReport verified = verify();
      return verified.status() == Status.EQUAL ? verified : failed(refusal, verified.found());
    }
    Comparison found = result.found();
    Repaired done = new Repaired(result);
    if (!result.applied() || !wrote(result)) {
      return new TableReport(table, source, status(found), null, found, done, null);
    }
    // A patch that was on its way can carry a wrong value past a repair, so a live source gets
    // more.
    int rounds = rows instanceof FileRows ? 1 : LIVE_ROUNDS;
    for (int round = 1; round < rounds && wrote(result); round++) {
      result = audit.repair(rows, repair);
      done = done.and(result);
    }
    Comparison after = wrote(result) ? audit.verify(rows) : result.found();
    Status status = after.isEqual() ? Status.REPAIRED : Status.DIFFERS;
    return new TableReport(table, source, status, null, found, done, after);
  }

  private static boolean wrote(Repair.Result result) {
    return result.written() + result.deleted() > 0;
  }

  private static Status status(Comparison found) {
    return found.isEqual() ? Status.EQUAL : Status.DIFFERS;
  }
}
