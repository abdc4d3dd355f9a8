package io.cdcwriter.cli;

import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.Repair;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What verifying or repairing one table has found and done.
 *
 * @param table null for a source table without a mirror
 * @param source the source's table; null for a file or a query, or if there is none
 * @param message why the table was not compared or not repaired
 * @param after how the table differs after a repair that wrote something
 */
record TableReport(
    @Nullable String table,
    @Nullable String source,
    Status status,
    @Nullable String message,
    @Nullable Comparison found,
    @Nullable Repaired repair,
    @Nullable Comparison after) {

  enum Status {
    EQUAL(0),
    REPAIRED(0),
    /** There is nothing to compare, and that is as it should be. */
    SKIPPED(0),
    DIFFERS(1),
    NO_MIRROR(1),
    NO_SOURCE(1),
    FAILED(Cli.FAILED);

    final int exitCode;

    Status(int exitCode) {
      this.exitCode = exitCode;
    }
  }

  record Repaired(boolean applied, long written, long deleted, long skipped, List<String> notes) {
    Repaired(Repair.Result result) {
      this(result.applied(), result.written(), result.deleted(), result.skipped(), result.notes());
    }

    /** Adds a later round, which has met the skipped rows again. */
    Repaired and(Repair.Result next) {
      return new Repaired(
          applied,
          written + next.written(),
          deleted + next.deleted(),
          next.skipped(),
          Stream.concat(notes.stream(), next.notes().stream()).distinct().toList());
    }
  }

  /**
   * Returns it as text, without the message of a failure.
   *
   * @param prefix starts each line that does not name the table
   */
  List<String> lines(String prefix) {
    List<String> lines = new ArrayList<>();
    if (found != null) {
      add(found, prefix, lines);
    } else {
      String reason = status == Status.FAILED ? "" : ": " + message;
      lines.add(status + " " + (table != null ? table : source) + reason);
    }
    if (repair != null && (prefix.isEmpty() || status != Status.EQUAL)) {
      lines.add(
          "%s%s: rows written %s, deleted %s, skipped %s"
              .formatted(
                  prefix,
                  repair.applied ? "Repaired" : "Preview of the repair",
                  repair.written,
                  repair.deleted,
                  repair.skipped));
      repair.notes.forEach(note -> lines.add(prefix + "Note: " + note));
    }
    if (after != null) {
      lines.add(prefix + "After the repair:");
      add(after, prefix, lines);
    }
    return lines.stream().map(AuditText::oneLine).toList();
  }

  private void add(Comparison comparison, String prefix, List<String> lines) {
    comparison.differences().forEach(row -> lines.add(prefix + row));
    long all = comparison.missing() + comparison.extra() + comparison.differing();
    if (all > comparison.differences().size()) {
      lines.add(
          prefix + "and " + (all - comparison.differences().size()) + " more; --limit prints them");
    }
    lines.add(table + (comparison.isEqual() ? " is equal: " : " differs: ") + comparison);
    // No source table has a counterpart of its mirror's version column.
    List<String> left =
        comparison.notCompared().stream()
            .filter(column -> source == null || !column.matches("(_cdc)*_version"))
            .toList();
    if (!left.isEmpty()) {
      lines.add(prefix + "Not compared: " + String.join(", ", left));
    }
  }
}
