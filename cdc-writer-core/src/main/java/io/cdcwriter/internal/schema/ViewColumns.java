package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Traces a view's columns and filters back to the columns of its source. It follows aliases by
 * name, from the outer query inwards, and knows nothing of other scopes.
 */
public final class ViewColumns {
  /** Stands for a value that does not come from the source, such as a joined table's. */
  public static final String FOREIGN = "foreign()";

  private static final Set<String> BEFORE_ITEM =
      Set.of(",", "SELECT", "DISTINCT", "WITH", "FROM", "JOIN");
  private static final Set<String> FILTERS = Set.of("PREWHERE", "WHERE", "HAVING");
  private static final Set<String> AFTER_FILTER =
      Set.of("WHERE", "GROUP", "ORDER", "LIMIT", "SETTINGS", "UNION");

  private record Alias(String name, String expression, int depth) {}

  private final Fragment sql;
  private final Definition source;
  private final List<Alias> aliases = new ArrayList<>();

  public ViewColumns(Definition view, Definition source) {
    this.source = source;
    sql = Fragment.of(view.select());
    for (int as = 1; as < sql.size() - 1; as++) {
      if (sql.has(as, "AS") && sql.tokens().get(as + 1).isName()) {
        int start = startOfItem(as);
        boolean namesTable =
            sql.has(start - 1, "FROM")
                || (sql.has(start - 1, "JOIN") && !sql.has(start - 2, "ARRAY"));
        if (!namesTable) {
          aliases.add(new Alias(sql.value(as + 1), sql.slice(start, as).toString(), depth(as)));
        }
      }
    }
    aliases.sort(Comparator.comparingInt(Alias::depth));
  }

  /** Returns one of the view's columns as an expression over the source's. */
  public String expression(String column) {
    return resolve(column, aliases).orElse(FOREIGN);
  }

  /** Returns the conditions that a row must meet, over the source's columns. */
  public List<String> filters() {
    List<String> filters = new ArrayList<>();
    for (int start = 0; start < sql.size(); start++) {
      if (isOneOf(start, FILTERS)) {
        int end = start + 1;
        while (end < sql.size()
            && (depth(end) > depth(start)
                || (depth(end) == depth(start) && !isOneOf(end, AFTER_FILTER)))) {
          end++;
        }
        filters.add(inline(sql.slice(start + 1, end).toString(), aliases));
      }
    }
    return filters;
  }

  /** Within its own expression an alias does not count, as in {@code lower(s) AS s}. */
  private Optional<String> resolve(String name, List<Alias> visible) {
    for (Alias alias : visible) {
      if (alias.name().equals(name)) {
        List<Alias> others = new ArrayList<>(visible);
        others.remove(alias);
        return Optional.of(inline(alias.expression(), others));
      }
    }
    return source.columns().containsKey(name) ? Optional.of(Sql.name(name)) : Optional.empty();
  }

  private String inline(String expression, List<Alias> visible) {
    return Expressions.substitute(expression, name -> resolve(name, visible));
  }

  private int startOfItem(int end) {
    int start = end;
    while (start > 0
        && (depth(start - 1) > depth(end)
            || (depth(start - 1) == depth(end) && !isOneOf(start - 1, BEFORE_ITEM)))) {
      start--;
    }
    return start;
  }

  private int depth(int index) {
    return sql.tokens().get(index).depth();
  }

  private boolean isOneOf(int index, Set<String> keywords) {
    return keywords.stream().anyMatch(keyword -> sql.has(index, keyword));
  }
}
