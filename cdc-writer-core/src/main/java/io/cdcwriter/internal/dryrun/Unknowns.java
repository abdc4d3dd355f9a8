package io.cdcwriter.internal.dryrun;

import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The names whose values a dry run cannot compute, because they come from a secret that the server
 * hides. A stand-in could fail where the real value passes, so nothing that reads them is tried.
 *
 * <p>A whole view goes untried if such a value can decide which rows it gives, as in a WHERE or
 * with a GROUP BY.
 */
record Unknowns(Set<String> names) {
  static final Unknowns NONE = new Unknowns(Set.of());

  /** With one of these, an item of a query can decide which rows there are, or go unnamed. */
  private static final Set<String> RESHAPING =
      Set.of("DISTINCT", "GROUP", "LIMIT", "UNION", "INTERSECT", "APPLY", "COLUMNS", "REPLACE");

  /** A view's query with NULL for what is unknown, and the names of that. */
  record Query(String select, Unknowns unknowns) {}

  /** Whether the SQL has a secret, or may read an unknown value. */
  boolean affect(String sql) {
    return Expressions.hasSecret(sql)
        || (!names.isEmpty() && Fragment.of(sql).paths().stream().anyMatch(this::isUnknown));
  }

  /** A path may start with a table, end in a subcolumn, or name a whole Nested structure. */
  private boolean isUnknown(List<String> path) {
    return names.stream()
        .anyMatch(name -> path.contains(name.split("\\.", -1)[0]) || path.contains(name));
  }

  /** Returns the unknown columns of a table whose given columns have these names. */
  Unknowns in(Definition table, Collection<String> given) {
    Set<String> found = new HashSet<>(names);
    found.retainAll(given);
    Unknowns unknowns = new Unknowns(found);
    for (boolean grew = true; grew; ) {
      grew = false;
      for (Column column : table.columns().values()) {
        boolean computed = Probes.isComputed(column, given);
        grew |= computed && unknowns.affect(column.expression()) && found.add(column.name());
      }
    }
    return unknowns;
  }

  /** Returns nothing if it is unknown even which rows the view gives. */
  Optional<Query> through(String select) {
    if (names.isEmpty() && !affect(select)) {
      return Optional.of(new Query(select, this));
    }
    Fragment sql = Fragment.of(select);
    int start = sql.find(0, Set.of("SELECT")) + 1;
    int end = sql.find(start, Set.of("FROM"));
    if (start > end) {
      return Optional.empty();
    }
    List<Fragment> items = sql.slice(start, end).split();
    Unknowns unknowns = withAliases(items);
    List<String> kept = new ArrayList<>();
    for (Fragment item : items) {
      int last = item.size() - 1;
      if (!unknowns.affect(item.toString())) {
        kept.add(item.toString());
      } else if ((last == 0 || item.has(last - 1, "AS") || item.has(last - 1, "."))
          && item.calls().stream().noneMatch(call -> call.function().equals("arrayJoin"))) {
        kept.add("NULL AS " + Sql.name(item.value(last)));
      } else {
        return Optional.empty();
      }
    }
    String head = sql.slice(0, start).toString();
    String tail = sql.slice(end, sql.size()).toString();
    boolean hasStar = sql.tokens().stream().anyMatch(token -> token.is("*") || token.is("COLUMNS"));
    if (unknowns.affect(head + " " + tail)
        || ((hasStar || unknowns.affect(select))
            && sql.tokens().stream().anyMatch(token -> RESHAPING.stream().anyMatch(token::is)))) {
      return Optional.empty();
    }
    return Optional.of(new Query(head + " " + String.join(", ", kept) + " " + tail, unknowns));
  }

  /** An item may read the alias of any other. */
  private Unknowns withAliases(List<Fragment> items) {
    Set<String> found = new HashSet<>(names);
    Unknowns unknowns = new Unknowns(found);
    for (boolean grew = true; grew; ) {
      grew = false;
      for (Fragment item : items) {
        if (unknowns.affect(item.toString())) {
          for (int i = 1; i < item.size(); i++) {
            grew |=
                (item.has(i - 1, "AS") || i == item.size() - 1)
                    && item.tokens().get(i).isName()
                    && found.add(item.value(i));
          }
        }
      }
    }
    return unknowns;
  }
}
