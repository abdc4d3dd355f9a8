package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.ddl.DdlChange;
import io.cdcwriter.connect.internal.event.Event;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Turns what a MySQL statement did into steps. */
final class Statements {
  private static final Pattern CONDITIONAL = Pattern.compile("(?i)\\bIF\\s+(NOT\\s+)?EXISTS\\b");
  private static final String TOO_LATE =
      "a statement on the table came after rows that were written later at the source";

  private final Event event;
  private final Version version;
  private final boolean ordered;
  private final SchemaLog log;
  private final Targets targets;
  private final Step.Builder steps;

  /** The binlog holds a statement with IF EXISTS or IF NOT EXISTS even if it had no effect. */
  private final boolean mayDoNothing;

  Statements(
      Event event, EventContext context, SchemaLog log, Targets targets, Step.Builder steps) {
    this.event = event;
    version = context.version();
    ordered = context.ordered();
    this.log = log;
    this.targets = targets;
    this.steps = steps;
    mayDoNothing = CONDITIONAL.matcher(event.statement()).find();
  }

  void plan(DdlChange change) {
    if (change instanceof DdlChange.DropDatabase drop) {
      SourceTable database = table(new DdlChange.Table(drop.database(), ""));
      targets.tablesOf(database).stream()
          .filter(table -> !isOverruled(table))
          .forEach(table -> steps.add(Step.Kind.DROP, table));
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
      renameColumn(table, rename.column(), rename.to());
    } else if (change instanceof DdlChange.DropColumn drop) {
      steps.add(Step.Kind.DROP_COLUMN, table, drop.column());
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

  private void renameColumn(SourceTable table, String from, String to) {
    Past past = past(table);
    boolean knowsColumns = past.last().isPresent();
    if ((mayDoNothing && knowsColumns && !past.has(from)) || !isOnTime(table)) {
      return;
    }
    boolean mayBeTaken = past.hasHad(to) || !isRenamedAlready(table, from);
    if (mayBeTaken && !from.equalsIgnoreCase(to) && (knowsColumns || !mayDoNothing)) {
      steps.retireColumn(table, to);
    }
    steps.add(Step.Kind.RENAME_COLUMN, table, from, to);
  }

  /** A person may have renamed the mirror's column ahead of the source's. */
  private boolean isRenamedAlready(SourceTable table, String column) {
    return targets
        .existing(table)
        .flatMap(mirror -> targets.editor(mirror).describe())
        .filter(
            mirror ->
                mirror.columns().stream().map(Field::name).noneMatch(column::equalsIgnoreCase))
        .isPresent();
  }

  private void addColumn(SourceTable table, DdlChange.AddColumn add) {
    Past past = past(table);
    if (mayDoNothing && past.has(add.column())) {
      return;
    }
    // Before any shape is known, the table may have had a column of this name.
    if (past.hasHad(add.column())
        ? isOnTime(table)
        : past.last().isEmpty() && !mayDoNothing && !hasLaterRows(table)) {
      steps.retireColumn(table, add.column());
    }
    Stream<String> details =
        Stream.concat(
            Stream.of(add.column(), add.oldRows().name()), Stream.ofNullable(add.firstLabel()));
    steps.add(Step.Kind.ADD_COLUMN, table, details.toArray(String[]::new));
  }

  private void rename(SourceTable from, SourceTable to) {
    if ((mayDoNothing && !past(from).exists() && past(to).exists())
        || isOverruled(from)
        || isOverruled(to)) {
      return;
    }
    if (targets.name(to).isEmpty()) {
      if (matters(from)) {
        steps.add(Step.Kind.DROP, from);
      }
      return;
    }
    boolean fromIsAhead = hasLaterRows(from);
    boolean toIsAhead = hasLaterRows(to);
    if (new Renames(log, targets).carriesRows(from, to, version)) {
      steps.add(Step.Kind.RETIRE, to, from);
    } else {
      if (targets.existing(from).isPresent()) {
        steps.add(Step.Kind.DROP, from);
      }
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
      steps.add(Step.Kind.MOVE_LATER_ROWS, to, from);
      steps.add(Step.Kind.DROP, to, TOO_LATE);
    } else if (toIsAhead) {
      steps.add(Step.Kind.RESTORE_LATER_ROWS, to);
    }
  }

  /** Includes what this statement has done so far. */
  private Past past(SourceTable table) {
    Past past = Past.of(table, version, log);
    steps.steps().stream().filter(step -> step.table().equals(table)).forEach(past::add);
    return past;
  }

  /** A table without a mirror matters only if its events may yet come. */
  private boolean matters(SourceTable table) {
    return ordered
        ? targets.existing(table).isPresent() || !log.steps(table).isEmpty()
        : targets.name(table).isPresent() && !isOverruled(table);
  }

  /** As when a sink reads the schema change topic for the first time. */
  private boolean isOverruled(SourceTable table) {
    return !ordered && targets.hasSnapshotAfter(table, version);
  }

  /** If it is not, the table needs a new snapshot. */
  private boolean isOnTime(SourceTable table) {
    if (hasLaterRows(table)) {
      steps.add(Step.Kind.DROP, table, TOO_LATE);
      return false;
    }
    return true;
  }

  /** In an ordered stream, such rows are of a replay that will bring them again. */
  private boolean hasLaterRows(SourceTable table) {
    return !ordered && targets.hasChangesAfter(table, version);
  }

  private SourceTable table(DdlChange.Table table) {
    return table(event, table, targets);
  }

  /** Under lower_case_table_names, events spell in lower case what a statement may not. */
  static SourceTable table(Event event, DdlChange.Table table, Targets targets) {
    String server = event.table().server();
    SourceTable lower =
        new SourceTable(
            server,
            table.database().toLowerCase(Locale.ROOT),
            "",
            table.name().toLowerCase(Locale.ROOT));
    SourceTable spelt = new SourceTable(server, table.database(), "", table.name());
    return targets.existing(spelt).isEmpty() && targets.existing(lower).isPresent() ? lower : spelt;
  }
}
