package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.TableStoppedException;
import io.cdcwriter.connect.SourceTable;

/** Words the stop of a mirror that cannot follow its source. */
final class Stops {
  private Stops() {}

  static TableStoppedException of(
      Targets targets, SourceTable table, String cause, boolean needsSnapshot) {
    String mirror = targets.name(table).orElse(table.table());
    return targets.stop(
        mirror,
        ("%s: %s. The mirror %s is as it was before. To go on, rebuild it with"
                + " DebeziumWriter.rebuild or the command \"rebuild\", and resume%s. What the rebuild"
                + " replaces is kept under another name.")
            .formatted(
                table,
                cause,
                mirror,
                needsSnapshot ? "; then take a new snapshot of the table" : ""));
  }
}
