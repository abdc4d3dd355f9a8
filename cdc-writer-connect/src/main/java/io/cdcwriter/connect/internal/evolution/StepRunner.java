package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.SourceSchema;
import io.cdcwriter.TableEditor;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes the pending steps in order. Each may be taken again if its mark was not stored. */
final class StepRunner {
  private static final Logger LOG = LoggerFactory.getLogger(StepRunner.class);

  private final SchemaLog log;
  private final Targets targets;
  private final Stops stops;

  private final Map<Step, TableStoppedException> failures = new HashMap<>();

  /** For each pending step, its own failure or that of a step before it. */
  private final Map<Step, TableStoppedException> heldBack = new HashMap<>();

  StepRunner(SchemaLog log, Targets targets, Stops stops) {
    this.stops = stops;
    this.log = log;
    this.targets = targets;
  }

  /** Tries again the steps that have failed. */
  void retry() {
    failures.clear();
    run();
  }

  /** A step that cannot be taken holds back the later ones of its tables, and no others. */
  void run() {
    Map<SourceTable, TableStoppedException> held = new HashMap<>();
    heldBack.clear();
    for (Step step : log.pending()) {
      TableStoppedException failure = held.getOrDefault(step.table(), held.get(step.other()));
      if (failure == null && !(step.needsConsent() && hasConsent(step))) {
        failure = failures.get(step);
      }
      if (failure == null) {
        try {
          take(step);
          log.markDone(step);
        } catch (TableStoppedException e) {
          failure = e;
          failures.put(step, e);
        }
      }
      if (failure != null) {
        heldBack.put(step, failure);
        held.put(step.table(), failure);
        if (!step.needsConsent()) {
          held.put(step.other(), failure);
        }
      }
    }
  }

  /** Runs, and throws if the table's mirror has yet to follow a step up to this version. */
  void runFor(SourceTable table, Version version) {
    run();
    requireTaken(table, version);
  }

  void requireTaken(SourceTable table, Version version) {
    for (Step step : log.steps(table)) {
      TableStoppedException failure = heldBack.get(step);
      if (failure != null && step.version().compareTo(version) <= 0) {
        throw failure;
      }
    }
  }

  private void take(Step step) {
    // It needs none once the rows that it waits for have come.
    if (step.needsConsent()
        && !hasConsent(step)
        && (step.other().equals(step.table()) || targets.existing(step.other()).isEmpty())) {
      throw stops.failure(step);
    }
    String suffix = Step.suffix(step.version());
    Optional<String> own = targets.existing(step.table());
    Optional<String> other = targets.existing(step.other());
    switch (step.kind()) {
      case DROP -> own.ifPresent(mirror -> drop(step, mirror, mirror + suffix));
      // A table that a person has made under that name has no owner yet.
      case RETIRE ->
          (other.isPresent() ? targets.name(step.table()) : own)
              .ifPresent(mirror -> rename(mirror, mirror + suffix));
      case RENAME -> own.ifPresent(mirror -> rename(step, mirror));
      case STAND_IN ->
          own.ifPresent(mirror -> other.ifPresent(name -> editor(mirror).copyTo(name)));
      case MOVE_LATER_ROWS ->
          other.ifPresent(from -> copy(from, step, targets.key(from), step.version()));
      case RESTORE_LATER_ROWS ->
          own.ifPresent(mirror -> copy(mirror + suffix, step, targets.key(mirror), step.version()));
      case REKEY ->
          own.ifPresent(mirror -> copy(mirror + suffix, step, step.details(), Version.of(0)));
      case RENAME_COLUMN -> own.ifPresent(mirror -> renameColumn(step, mirror));
      default -> throw new IllegalStateException(step.kind() + " changes no mirror");
    }
  }

  /** A source that drops the table has consented too. */
  private boolean hasConsent(Step step) {
    return log.isAgreed(step)
        || log.steps(step.table()).stream()
            .filter(later -> Step.ORDER.compare(later, step) > 0)
            .anyMatch(later -> later.kind() == Step.Kind.DROP && !later.needsConsent());
  }

  private void drop(Step step, String mirror, String kept) {
    Version version = step.version();
    TableEditor editor = editor(mirror);
    boolean ours = editor.describe().map(TableEditor.Description::createdByWriter).orElse(false);
    if (ours && !targets.hasChangesAfter(step.table(), version)) {
      try {
        rename(mirror, kept);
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

  private void rename(Step step, String mirror) {
    String name = targets.name(step.other()).orElseThrow();
    rename(mirror, name);
    targets.claim(name, step.other(), targets.key(mirror), step.version());
  }

  private void rename(String mirror, String name) {
    editor(mirror).renameTo(name);
  }

  private void renameColumn(Step step, String mirror) {
    editor(mirror).renameColumn(step.detail(0), step.detail(1));
    List<String> key =
        targets.key(mirror).stream()
            .map(field -> field.equals(step.detail(0)) ? step.detail(1) : field)
            .toList();
    targets.claim(mirror, step.table(), key, step.version());
  }

  private void copy(String from, Step step, List<String> key, Version above) {
    Optional<TableEditor.Description> source = editor(from).describe();
    Optional<String> mirror = targets.name(step.table());
    if (source.isPresent() && mirror.isPresent()) {
      targets.claim(mirror.get(), step.table(), key, step.version());
      targets
          .editor(mirror.get(), new SourceSchema(source.get().columns(), key))
          .copyFrom(from, above);
    }
  }

  private TableEditor editor(String mirror) {
    return targets.editor(mirror, null);
  }
}
