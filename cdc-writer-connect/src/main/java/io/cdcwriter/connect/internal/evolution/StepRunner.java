package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.TableStoppedException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import java.util.HashMap;
import java.util.Map;

/** Takes the pending steps in order. Each may be taken again if its mark was not stored. */
final class StepRunner {

  private final SchemaLog log;
  private final Targets targets;
  private final Stops stops;
  private final StepEffects effects;

  private final Map<Step, TableStoppedException> failures = new HashMap<>();

  /** For each pending step, its own failure or that of a step before it. */
  private final Map<Step, TableStoppedException> heldBack = new HashMap<>();

  StepRunner(SchemaLog log, Targets targets, Stops stops) {
    this.stops = stops;
    effects = new StepEffects(log, targets);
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
      if (failure == null && !(step.needsAgreement() && hasAgreement(step))) {
        failure = failures.get(step);
      }
      if (failure == null) {
        try {
          // Another task may be taking the same steps, and be ahead.
          log.refresh();
          if (log.isPending(step)) {
            take(step);
            log.markDone(step);
          }
        } catch (TableStoppedException e) {
          failure = e;
          failures.put(step, e);
        }
      }
      if (failure != null) {
        heldBack.put(step, failure);
        held.put(step.table(), failure);
        if (!step.needsAgreement()) {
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
    if (step.needsAgreement()
        && !hasAgreement(step)
        && (step.other().equals(step.table())
            || !new Renames(log, targets)
                .carriesRows(step.other(), step.table(), step.version()))) {
      throw stops.failure(step);
    }
    effects.take(step);
  }

  /** A reload has written the rows from before a new key to the retired mirror. */
  void rekeyIfEmpty(SourceTable table, Version version) {
    for (Step step : log.steps(table)) {
      if (step.kind() == Step.Kind.REKEY
          && step.version().equals(version)
          && targets.highestVersion(table).isEmpty()) {
        effects.take(step);
      }
    }
  }

  private boolean hasAgreement(Step step) {
    return log.isAgreed(step) || log.isEmptiedAfter(step.table(), step.version());
  }
}
