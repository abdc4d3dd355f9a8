package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.TableStoppedException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.position.VersionBits;
import java.util.List;
import java.util.stream.Stream;

/** The changes that a mirror cannot follow until a person has agreed to a rebuild. */
final class Stops {
  private final SchemaLog log;
  private final Targets targets;

  Stops(SchemaLog log, Targets targets) {
    this.log = log;
    this.targets = targets;
  }

  /** Notes that a new shape cannot be followed, and returns the failure. */
  TableStoppedException atShape(
      SourceTable table, Shape before, Version version, String cause, boolean needsSnapshot) {
    String remedy = needsSnapshot ? "" : "keeps rows";
    log.add(
        version,
        table + ": " + cause,
        steps -> steps.add(Step.Kind.STOP, table, cause, before.version().toString(), remedy));
    return failure(table, cause, needsSnapshot);
  }

  /** Notes that the table's rows cannot be had from the events from this version on. */
  void atRows(SourceTable table, Version version, String cause) {
    log.add(version, table + ": " + cause, steps -> steps.add(Step.Kind.DROP, table, cause));
  }

  /** Throws if an earlier event has stopped the table. A new epoch is judged anew. */
  void requireNoneBefore(SourceTable table, Version version) {
    for (Step stop : open(table)) {
      if (stop.version().compareTo(version) < 0
          && VersionBits.epoch(stop.version()) == VersionBits.epoch(version)) {
        throw failure(stop);
      }
    }
  }

  /** Whether a person has agreed to whatever follows this shape. */
  boolean isAgreedAfter(SourceTable table, Shape shape) {
    return log.steps(table).stream().anyMatch(step -> step.stopsAfter(shape) && log.isAgreed(step));
  }

  /** Returns what the table waits for agreement to. */
  List<Step> of(SourceTable table) {
    return Stream.concat(
            open(table).stream(),
            log.pending().stream()
                .filter(step -> step.needsAgreement() && step.table().equals(table)))
        .toList();
  }

  /** Returns the stops at a new shape that no shape, statement or person has ended. */
  private List<Step> open(SourceTable table) {
    return log.steps(table).stream()
        .filter(step -> step.kind() == Step.Kind.STOP && isOpen(step))
        .toList();
  }

  private boolean isOpen(Step stop) {
    SourceTable table = stop.table();
    return Past.of(table, stop.version(), log)
            .last()
            .filter(last -> stop.stopsAfter(last) && !isAgreedAfter(table, last))
            .isPresent()
        && !log.isEmptiedAfter(table, stop.version());
  }

  TableStoppedException failure(Step step) {
    return failure(step.table(), step.cause(), step.needsSnapshot());
  }

  private TableStoppedException failure(SourceTable table, String cause, boolean needsSnapshot) {
    String mirror = targets.name(table).orElse(table.table());
    return targets.stop(
        mirror,
        ("At the source's table %s, %s. The mirror has not followed that. To go on, agree to a rebuild, with"
                + " DebeziumWriter.rebuild or the command \"rebuild %s --database %s\". Then resume,"
                + " or send the refused events again. %s")
            .formatted(
                (table.schema().isEmpty() ? table.database() : table.schema())
                    + "."
                    + table.table(),
                cause,
                mirror,
                targets.database(),
                needsSnapshot
                    ? "The rebuild keeps the old column or table under a name with _old_. Old rows then hold NULL in the new column, or are missing from the new table, until you take a new snapshot of the table or repair it."
                    : "The mirror keeps all its rows."));
  }
}
