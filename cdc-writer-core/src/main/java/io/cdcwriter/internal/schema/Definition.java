package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One table or view as one row of {@code system.tables} describes it.
 *
 * @param columns by name, in the table's order
 * @param checks the CHECK constraints' expressions by name
 * @param sortingKey the expressions that the table is sorted by
 * @param ttls the TTL clauses of the table and its columns
 * @param partExpressions what its indexes and TTLs compute, but for those that cannot fail
 * @param projections the queries of its projections, which have no FROM
 * @param select a view's query
 * @param target the table that a materialized view writes to
 * @param views the materialized views that read this table
 */
public record Definition(
    TableName name,
    String uuid,
    String createQuery,
    Engine engine,
    Map<String, Column> columns,
    Map<String, String> checks,
    List<String> sortingKey,
    String partitionKey,
    List<String> ttls,
    List<String> partExpressions,
    List<String> projections,
    Map<String, String> settings,
    String comment,
    String select,
    @Nullable TableName target,
    List<TableName> views) {

  /** Marks the tables whose types follow the source's. Users store it, so it must not change. */
  public static final String CREATED_BY_WRITER = "Created by cdc-writer";

  public boolean isCreatedByWriter() {
    return comment.startsWith(CREATED_BY_WRITER);
  }

  /** A user with only column-level grants sees the engine's name and nothing else. */
  public boolean isHidden() {
    return createQuery.isEmpty();
  }

  /**
   * Returns what stays the same under ALTER and changes when another table takes this name.
   * Replicas may disagree on the uuid for good, so it counts only where nothing else tells tables
   * apart.
   */
  public String identity() {
    if (engine.family() == Engine.Family.DISTRIBUTED
        || engine.family() == Engine.Family.MATERIALIZED_VIEW) {
      return "";
    }
    return hasFixedKeeperPath() ? engine.keeperPath() : uuid;
  }

  /** If so, a table that is dropped and created again keeps its {@link #identity()}. */
  public boolean hasFixedKeeperPath() {
    return !engine.keeperPath().isEmpty() && !engine.keeperPath().contains("{uuid}");
  }

  /** Returns the columns that an expression of this table names. */
  public Set<String> columnsIn(String expression) {
    Set<String> found = new LinkedHashSet<>();
    for (List<String> path : paths(Fragment.of(expression))) {
      for (int end = path.size(); end > 0; end--) {
        String name = String.join(".", path.subList(0, end));
        if (columns.containsKey(name)) {
          found.add(name);
          break;
        }
      }
    }
    return found;
  }

  /** Returns the columns that a query may read. It errs on the side of too many. */
  public Set<String> columnsReadBy(String query) {
    if (Expressions.hidesInputs(query)) {
      return columns.keySet();
    }
    Fragment sql = Fragment.of(query);
    for (int i = 0; i < sql.size(); i++) {
      boolean startsItem =
          sql.has(i - 1, "SELECT")
              || sql.has(i - 1, "DISTINCT")
              || sql.has(i - 1, ",")
              || sql.has(i - 1, ".")
              || (sql.has(i - 1, "(") && !sql.has(i - 2, "count"));
      if (sql.has(i, "COLUMNS") || (sql.has(i, "*") && startsItem)) {
        return columns.keySet();
      }
    }
    Set<String> found = new LinkedHashSet<>();
    for (List<String> path : paths(sql)) {
      for (int start = 0; start < path.size(); start++) {
        String name = "";
        for (int end = start + 1; end <= path.size(); end++) {
          name = String.join(".", path.subList(start, end));
          found.add(name);
        }
        // ARRAY JOIN names a Nested structure, which stands for all of its columns.
        String nested = name + ".";
        columns.keySet().stream().filter(column -> column.startsWith(nested)).forEach(found::add);
      }
    }
    found.retainAll(columns.keySet());
    return found;
  }

  /** The dot before a column's member may stand inside the quotes. */
  private static List<List<String>> paths(Fragment sql) {
    return sql.paths().stream()
        .map(path -> List.of(String.join(".", path).split("\\.", -1)))
        .toList();
  }

  /** Returns these columns and all that their expressions read, at any remove. */
  public Set<String> withInputs(Set<String> names) {
    Set<String> all = new LinkedHashSet<>();
    names.forEach(name -> addWithInputs(name, all));
    return all;
  }

  /** Returns the columns that an expression reads, at any remove. */
  public Set<String> inputsOf(String expression) {
    return withInputs(columnsIn(expression));
  }

  private void addWithInputs(String name, Set<String> all) {
    Column column = columns.get(name);
    if (column != null && all.add(name)) {
      columnsIn(column.expression()).forEach(input -> addWithInputs(input, all));
    }
  }

  /** Returns the columns that the sorting key holds as they are, and not within an expression. */
  public List<String> bareSortingColumns() {
    return sortingKey.stream()
        .flatMap(
            part ->
                columnsIn(part).stream()
                    .filter(name -> part.equals(name) || part.equals(Sql.name(name))))
        .toList();
  }

  /** Returns the stored columns that are computed from other columns. */
  public List<String> derivedColumns() {
    return columns.values().stream()
        .filter(column -> column.isStored() && !columnsIn(column.expression()).isEmpty())
        .map(Column::name)
        .toList();
  }

  public Set<String> sortingColumns() {
    return columnsIn(String.join(", ", sortingKey));
  }
}
