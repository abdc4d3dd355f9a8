package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableEditor;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Does to the mirrors what a step says. Each call may be repeated. */
final class StepEffects {
  private static final Logger LOG = LoggerFactory.getLogger(StepEffects.class);

  private final SchemaLog log;
  private final Targets targets;

  StepEffects(SchemaLog log, Targets targets) {
    this.log = log;
    this.targets = targets;
  }

  void take(Step step) {
    if (step.other().equals(step.table())) {
      // A step that a row's shape calls for may be planned after later statements were followed.
      Layout today = Layout.ofColumns(step.table(), step.details(), step.version(), log);
      List<String> columns = today.schema().fields().stream().map(Field::name).toList();
      today.mirror(targets).ifPresent(mirror -> takeInOne(step, today.table(), mirror, columns));
    } else if (step.kind() == Step.Kind.RETIRE) {
      retireFor(step);
    } else {
      targets
          .existing(step.table())
          .ifPresent(from -> targets.name(step.other()).ifPresent(to -> takeInTwo(step, from, to)));
    }
  }

  private void retireFor(Step step) {
    Optional<String> successor = targets.existing(step.other());
    if (step.needsAgreement()
        || successor.filter(name -> targets.editor(name).describe().isPresent()).isPresent()) {
      // A table that a person has made under that name has no owner yet.
      (successor.isPresent() ? targets.name(step.table()) : targets.existing(step.table()))
          .ifPresent(mirror -> takeInOne(step, step.table(), mirror, List.of()));
    }
  }

  private void takeInOne(Step step, SourceTable table, String mirror, List<String> columns) {
    Version version = step.version();
    String retired = mirror + Step.suffix(version);
    switch (step.kind()) {
      case DROP -> drop(mirror, retired, version);
      case RETIRE -> targets.editor(mirror).renameTo(retired);
      case RESTORE_LATER_ROWS ->
          copy(retired, mirror, table, targets.key(mirror), version, version);
      case REKEY -> rekey(retired, mirror, table, columns, version);
      case RENAME_COLUMN -> {
        String from = columns.get(0);
        Spellings spellings = new Spellings(targets, table, Past.before(step, log));
        targets.editor(mirror).renameColumn(spellings.columnOf(from, mirror), step.newName());
        List<String> key =
            targets.key(mirror).stream()
                .map(field -> field.equalsIgnoreCase(from) ? step.newName() : field)
                .toList();
        targets.claim(mirror, table, key, version);
      }
      default -> throw new IllegalStateException(step.kind() + " is not a step of one mirror");
    }
  }

  private void takeInTwo(Step step, String from, String to) {
    Version version = step.version();
    switch (step.kind()) {
      case RENAME -> {
        targets.editor(from).renameTo(to);
        targets.claim(to, step.other(), targets.key(from), version);
      }
      case STAND_IN -> targets.editor(from).copyTo(to);
      case MOVE_LATER_ROWS -> copy(from, to, step.other(), targets.key(from), version, version);
      default -> throw new IllegalStateException(step.kind() + " is not a step of two mirrors");
    }
  }

  private void drop(String mirror, String kept, Version version) {
    TableEditor editor = targets.editor(mirror);
    boolean ours = editor.describe().map(TableEditor.Description::createdByWriter).orElse(false);
    if (ours && targets.compareHighest(mirror, version) <= 0) {
      try {
        editor.renameTo(kept);
      } catch (TableStoppedException e) {
        LOG.debug("{} is emptied in place", mirror, e);
      }
    }
    // That keeps a person's definition, the views on it, and the rows of the table's successor.
    if (editor.describe().isPresent()) {
      editor.copyTo(kept);
      targets.truncate(mirror, version);
      LOG.info("{} was emptied as its source was. {} keeps its rows.", mirror, kept);
    }
  }

  private void rekey(String from, String to, SourceTable table, List<String> key, Version version) {
    try {
      copy(from, to, table, key, version, Version.of(0));
    } catch (TableStoppedException e) {
      throw targets.stop(
          to, "%s To go on without the old rows, rename %s first.".formatted(e.getMessage(), from));
    }
  }

  private void copy(
      String from, String to, SourceTable table, List<String> key, Version version, Version above) {
    targets
        .editor(from)
        .describe()
        .ifPresent(
            source -> {
              targets.claim(to, table, key, version);
              targets.editor(to, new SourceSchema(source.columns(), key)).copyFrom(from, above);
            });
  }
}
