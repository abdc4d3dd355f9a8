package io.cdcwriter.audit;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How a table differs from its source. The totals count every row, listed or not.
 *
 * <p>A field that only some rows leave out stands for its column's default, and a computed default
 * matches anything. A table without a key is compared by whole rows, and copies count.
 *
 * <p>A value that only converts is a difference. For text in a number or Bool column, and a decimal
 * that a Float32 rounds, that holds if the source is a query or the writer created the table. For
 * other lost digits, and text that a UUID or a time respells, both must be so. The table option
 * {@code round} lets a column lose digits.
 *
 * @param differingByColumn in how many rows each column differs; the others are left out
 * @param notCompared the columns that the source never sends, that were not asked for, or that are
 *     an ALIAS; then a query's fields that have no column since Debezium leaves out their type
 * @param differences some or all of the differences, in the order of their keys
 */
public record Comparison(
    long sourceRows,
    long tableRows,
    long missing,
    long extra,
    long differing,
    Map<String, Long> differingByColumn,
    List<String> notCompared,
    List<Difference> differences) {

  /** How a row differs. */
  public enum Kind {
    /** The source has it, and the table does not. */
    MISSING,
    /** The table has it, and the source does not, or not that often. */
    EXTRA,
    DIFFERING
  }

  /**
   * One row that differs.
   *
   * @param key the whole row, if the table has no key
   * @param columns those that differ; empty for a missing or an extra row
   * @param problem why the table cannot hold the source's row; empty if it can
   */
  public record Difference(
      Kind kind, Map<String, @Nullable Object> key, List<String> columns, String problem) {
    @Override
    public String toString() {
      return kind
          + " "
          + key
          + (columns.isEmpty() ? "" : " in " + String.join(", ", columns))
          + (problem.isEmpty() ? "" : " (" + problem + ")");
    }
  }

  public boolean isEqual() {
    return missing + extra + differing == 0;
  }

  /** Gives the totals. It holds no key, so it is safe to log. */
  @Override
  public String toString() {
    String totals =
        "source rows %s, table rows %s: missing %s, extra %s, differing %s"
            .formatted(sourceRows, tableRows, missing, extra, differing);
    return differing == 0
        ? totals
        : differingByColumn.entrySet().stream()
            .map(column -> column.getKey() + " " + column.getValue())
            .collect(Collectors.joining(", ", totals + " (by column: ", ")"));
  }
}
