package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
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
public record Lineage(Map<String, String> columns, List<String> filters) {
  /** A ReplacingMergeTree, as one view feeds it. */
  public record Fed(TableName view, Target target, Lineage lineage) {}

  /**
   * Returns the ReplacingMergeTrees that views feed from this table, cascades included.
   *
   * @param isComputed which of its columns stand for their expressions
   */
  public static List<Fed> ofTargets(Target root, Predicate<Column> isComputed) {
    return root.withShards()
        .flatMap(table -> of(table.definition(), isComputed).follow(table))
        .filter(fed -> fed.target.definition().engine().family() == Engine.Family.REPLACING)
        .filter(fed -> !fed.target.definition().isHidden())
        .toList();
  }

  private Stream<Fed> follow(Target table) {
    return table.knownViews().stream()
        .flatMap(
            view ->
                through(view.query(), table.definition())
                    .reach(view.query().name(), view.target()));
  }

  private Stream<Fed> reach(TableName view, Target target) {
    Lineage lineage = into(target.definition());
    return Stream.of(
            Stream.of(new Fed(view, target, lineage)),
            target.shardTables().stream().flatMap(shard -> lineage.reach(view, shard)),
            lineage.follow(target))
        .flatMap(fed -> fed);
  }

  private static Lineage of(Definition table, Predicate<Column> isComputed) {
    Map<String, String> columns = new HashMap<>();
    table
        .columns()
        .keySet()
        .forEach(name -> columns.put(name, KeyParts.expand(table, Sql.name(name), isComputed)));
    return new Lineage(columns, List.of());
  }

  /** Returns an expression of the table over the columns of the one that is written. */
  public String trace(String expression) {
    return Expressions.substitute(expression, name -> Optional.ofNullable(columns.get(name)));
  }

  /** Whether a column gets one of the table that is written, as it is. */
  public boolean copies(String source, String column) {
    return Expressions.withoutBrackets(trace(Sql.name(column))).toString().equals(Sql.name(source));
  }

  /** Returns the lineage of what a view of this table gives. */
  private Lineage through(Definition view, Definition source) {
    ViewColumns query = new ViewColumns(view, source);
    Map<String, String> given = new HashMap<>();
    view.columns().keySet().forEach(name -> given.put(name, trace(query.expression(name))));
    return new Lineage(
        given, Stream.concat(filters.stream(), query.filters().stream().map(this::trace)).toList());
  }

  /** Returns the lineage of a table that takes these columns, and computes or defaults the rest. */
  private Lineage into(Definition table) {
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
