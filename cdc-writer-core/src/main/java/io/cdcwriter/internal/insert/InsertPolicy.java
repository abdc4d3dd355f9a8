package io.cdcwriter.internal.insert;

import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import java.util.List;

/**
 * What care a table's inserts need. A pure function of its schema.
 *
 * @param duplicatesMatter whether rows that land twice change any result
 * @param partitions the most partitions that an insert may touch; 0 for any number
 * @param atomic whether an insert is one part in one table, so that a refused one stores nothing
 * @param failsLate whether a bad row can be refused after other partitions were stored
 * @param needsDryRun whether a bad row can leave others behind, so that rows must be tried first
 */
public record InsertPolicy(
    boolean duplicatesMatter,
    boolean hasViews,
    long partitions,
    boolean atomic,
    boolean failsLate,
    boolean needsDryRun) {
  /** The server's own default. */
  private static final int MAX_PARTITIONS = 100;

  public static InsertPolicy of(Schema schema) {
    // Each partition takes a slot of the window, and other writers need room in it too.
    long partitions =
        schema
            .root()
            .reached()
            .filter(Target::reliesOnWindow)
            .filter(table -> !table.definition().partitionKey().isEmpty())
            .mapToLong(table -> Math.max(1, Math.min(MAX_PARTITIONS, table.window() / 4)))
            .min()
            .orElse(0);
    Definition storage = schema.storage();
    boolean views = !schema.views().isEmpty();
    boolean partitioned = !storage.partitionKey().isEmpty();
    boolean failsLate = partitioned && computesPerPart(storage);
    List<Target> tables = schema.root().withShards().toList();
    boolean shardMayRefuse =
        schema.isDistributed()
            && (partitions > 0 || tables.stream().anyMatch(InsertPolicy::computes));
    return new InsertPolicy(
        schema.duplicatesMatter(),
        views,
        partitions,
        !views && !partitioned && !schema.isDistributed(),
        failsLate,
        views || (failsLate && schema.duplicatesMatter()) || shardMayRefuse);
  }

  public InsertPolicy withAnyPartitions() {
    return new InsertPolicy(duplicatesMatter, hasViews, 0, atomic, failsLate, needsDryRun);
  }

  private static boolean computesPerPart(Definition table) {
    return !table.sortingColumns().containsAll(table.sortingKey())
        || !table.partExpressions().isEmpty()
        || !table.projections().isEmpty();
  }

  private static boolean computes(Target target) {
    Definition table = target.definition();
    return !table.checks().isEmpty() || computesPerPart(table) || !table.derivedColumns().isEmpty();
  }
}
