package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.ddl.DdlChange;
import io.cdcwriter.connect.internal.event.Event;
import java.util.stream.Stream;

/** Turns what a MySQL statement did into steps. */
final class Statements {
  private static final String TOO_LATE =
      "a statement on the table came after rows that were written later at the source";

  private final Event event;
  private final Version version;
  private final boolean ordered;
  private final SchemaLog log;
  private final Targets targets;
  private final Step.Builder steps;

  /**
   * @param ordered whether all earlier events have come, and no later one that will not come again
   */
  Statements(
      Event event,
      Version version,
      boolean ordered,
      SchemaLog log,
      Targets targets,
      Step.Builder steps) {
    this.event = event;
    this.version = version;
    this.ordered = ordered;
    this.log = log;
    this.targets = targets;
    this.steps = steps;
  }

  void plan(DdlChange change) {
    if (change instanceof DdlChange.DropDatabase drop) {
      SourceTable database = table(new DdlChange.Table(drop.database(), ""));
      targets.tablesOf(database).forEach(table -> steps.add(Step.Kind.DROP, table));
      if (!ordered) {
        steps.add(Step.Kind.DROP_DATABASE, database);
      }
    } else if (change instanceof DdlChange.RenameTable rename) {
      rename(table(rename.table()), table(rename.to()));
    } else if (change instanceof DdlChange.OfTable one
        && !(change instanceof DdlChange.Truncate)
        && matters(table(one.table()))) {
      plan(table(one.table()), change);
    }
  }

  private void plan(SourceTable table, DdlChange change) {
    if (change instanceof DdlChange.DropTable) {
      steps.add(Step.Kind.DROP, table);
    } else if (change instanceof DdlChange.UnknownRows unknown) {
      steps.add(Step.Kind.DROP, table, unknown.cause() + " has changed rows that no event names");
    } else if (change instanceof DdlChange.RenameColumn rename) {
      if (isOnTime(table)) {
        steps.retireColumn(table, rename.to());
        steps.add(Step.Kind.RENAME_COLUMN, table, rename.column(), rename.to());
      }
    } else if (change instanceof DdlChange.AddColumn add) {
      addColumn(table, add);
    } else if (change instanceof DdlChange.RedefineColumn redefine) {
      if (redefine.computed() && isOnTime(table)) {
        steps.retireColumn(table, redefine.column());
        steps.add(Step.Kind.ADD_COLUMN, table, redefine.column(), DdlChange.OldRows.UNKNOWN.name());
      }
      steps.add(Step.Kind.REDEFINE_COLUMN, table, redefine.column());
    } else {
      steps.add(Step.Kind.ALTER, table);
    }
  }

  private void addColumn(SourceTable table, DdlChange.AddColumn add) {
    Past past = Past.of(table, version, log);
    boolean isKnown = past.hasHad(add.column()) || past.addition(add.column()).isPresent();
    // Before any shape is known, the table may have had a column of this name.
    if (isKnown ? isOnTime(table) : past.last().isEmpty() && !hasLaterRows(table)) {
      steps.retireColumn(table, add.column());
    }
    Stream<String> details =
        Stream.concat(
            Stream.of(add.column(), add.oldRows().name()), Stream.ofNullable(add.firstLabel()));
    steps.add(Step.Kind.ADD_COLUMN, table, details.toArray(String[]::new));
  }

  private void rename(SourceTable from, SourceTable to) {
    if (targets.name(to).isEmpty()) {
      if (matters(from)) {
        steps.add(Step.Kind.DROP, from);
      }
      return;
    }
    boolean fromIsAhead = hasLaterRows(from);
    boolean toIsAhead = hasLaterRows(to);
    if (targets.existing(from).isPresent()) {
      steps.add(Step.Kind.RETIRE, to, from);
    } else {
      // The first half of a swap has taken the mirror away, and it should stay as it was.
      log.steps(to).stream()
          .filter(step -> step.kind() == Step.Kind.RENAME && step.version().equals(version))
          .filter(step -> step.table().equals(to))
          .forEach(away -> steps.add(Step.Kind.STAND_IN, away.other(), to));
      steps.add(
          Step.Kind.RETIRE,
          to,
          from,
          "%s was renamed to this table, and none of its rows has come".formatted(from));
    }
    steps.add(Step.Kind.RENAME, from, to);
    if (fromIsAhead) {
      steps.add(Step.Kind.MOVE_LATER_ROWS, from, to);
      steps.add(Step.Kind.DROP, to, TOO_LATE);
    } else if (toIsAhead) {
      steps.add(Step.Kind.RESTORE_LATER_ROWS, to);
    }
  }

  /** A table without a mirror matters only if its events may yet come. */
  private boolean matters(SourceTable table) {
    return ordered
        ? targets.existing(table).isPresent() || !log.steps(table).isEmpty()
        : targets.name(table).isPresent();
  }

  /** If it is not, the table needs a new snapshot. */
  private boolean isOnTime(SourceTable table) {
    if (hasLaterRows(table)) {
      steps.add(Step.Kind.DROP, table, TOO_LATE);
      return false;
    }
    return true;
  }

  private boolean hasLaterRows(SourceTable table) {
    return !ordered
        && targets
            .existing(table)
            .map(mirror -> targets.editor(mirror, null).hasChangesAfter(version))
            .orElse(false);
  }

  private SourceTable table(DdlChange.Table table) {
    return table(event, table);
  }

  static SourceTable table(Event event, DdlChange.Table table) {
    return new SourceTable(event.table().server(), table.database(), "", table.name());
  }
}
