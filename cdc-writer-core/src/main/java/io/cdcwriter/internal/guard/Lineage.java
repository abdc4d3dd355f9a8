package io.cdcwriter.internal.guard;

import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.KeyParts;
import io.cdcwriter.internal.schema.ViewColumns;
import io.cdcwriter.internal.sql.Sql;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Where the rows of a table that views feed come from. A pure function.
 *
 * @param columns the table's columns, as expressions over those of the table that is written
 * @param filters the conditions that a row has met on its way, over the same columns
 */
record Lineage(Map<String, String> columns, List<String> filters) {
  /** Starts at the table that is written, where some columns stand for their expressions. */
  static Lineage of(Definition table, Predicate<Column> isComputed) {
    Map<String, String> columns = new HashMap<>();
    table
        .columns()
        .keySet()
        .forEach(name -> columns.put(name, KeyParts.expand(table, Sql.name(name), isComputed)));
    return new Lineage(columns, List.of());
  }

  /** Returns an expression of the table over the columns of the one that is written. */
  String trace(String expression) {
    return Expressions.substitute(expression, name -> Optional.ofNullable(columns.get(name)));
  }

  /** Returns the lineage of what a view of this table gives. */
  Lineage through(Definition view, Definition source) {
    ViewColumns query = new ViewColumns(view, source);
    Map<String, String> given = new HashMap<>();
    view.columns().keySet().forEach(name -> given.put(name, trace(query.expression(name))));
    return new Lineage(
        given, Stream.concat(filters.stream(), query.filters().stream().map(this::trace)).toList());
  }

  /** Returns the lineage of a table that takes these columns, and computes or defaults the rest. */
  Lineage into(Definition table) {
    Map<String, String> known = new HashMap<>();
    table.columns().keySet().forEach(name -> known.put(name, columns.getOrDefault(name, "NULL")));
    Lineage given = new Lineage(known, filters);
    Map<String, String> filled = new HashMap<>();
    for (String name : known.keySet()) {
      String expression =
          KeyParts.expand(table, Sql.name(name), column -> !columns.containsKey(column.name()));
      filled.put(name, given.trace(expression));
    }
    return new Lineage(filled, filters);
  }
}
