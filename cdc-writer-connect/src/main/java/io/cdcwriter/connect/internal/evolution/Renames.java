package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import java.util.function.Predicate;

/** Tells whether a renamed table's mirror has its rows. The connector may not capture each name. */
record Renames(SchemaLog log, Targets targets) {

  boolean carriesRows(SourceTable from, SourceTable to, Version version) {
    // Under a name that no event has had, the mirror only moves on with the same doubt.
    return targets.existing(from).isPresent()
        && (isCurrent(from, version, step -> step.version().compareTo(version) <= 0)
            || !hadRows(to, version));
  }

  /** A mirror that only a rename has given its name misses all changes if that is not captured. */
  private boolean isCurrent(SourceTable table, Version version, Predicate<Step> isPast) {
    return hadRows(table, version)
        || log.steps(table).stream()
            .filter(step -> step.kind() == Step.Kind.RENAME && step.other().equals(table))
            .filter(isPast)
            .reduce((earlier, later) -> later)
            .map(
                arrival ->
                    arrival.version().equals(version)
                        && isCurrent(
                            arrival.table(),
                            version,
                            step -> Step.ORDER.compare(step, arrival) < 0))
            .orElse(true);
  }

  private boolean hadRows(SourceTable table, Version version) {
    log.forgetShapes(table);
    return log.shapes(table).stream().anyMatch(shape -> shape.version().compareTo(version) < 0);
  }
}
