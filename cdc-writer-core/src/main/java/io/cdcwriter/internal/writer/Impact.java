package io.cdcwriter.internal.writer;

import io.cdcwriter.internal.bind.NestedMember;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Decides whether DDL may have damaged an insert. It cannot be known which came first, so the worse
 * order is assumed. A pure function.
 */
final class Impact {
  /**
   * What an insert relied on.
   *
   * @param fields what the source sent, but for the fields that the caller excludes
   * @param columns the columns that were written
   * @param changedByCast tries its rows again, under views and columns that it may not have known
   */
  record Usage(
      List<String> fields, List<String> columns, Function<DryRun, Optional<String>> changedByCast) {
    static final Usage NONE = new Usage(List.of(), List.of(), dryRun -> Optional.empty());
  }

  private Impact() {}

  /** Returns what happened, or nothing if the rows are sure to be stored as they were sent. */
  static Optional<String> of(Schema old, Schema now, Usage usage) {
    Stream<String> rerouted =
        usage.fields().stream()
            .filter(field -> !destination(old, field).equals(destination(now, field)))
            .map(
                field ->
                    "the column for the field "
                        + Sql.name(field)
                        + " came, went or changed its kind");
    // A patch also writes columns that the source never sends. Their owner may drop them, and if
    // it is a column that the source does send, its field counts as rerouted.
    List<String> written =
        usage.columns().stream().filter(name -> !wasOnlyDropped(name, old, now)).toList();
    Stream<String> inTable =
        old.root().withShards().flatMap(table -> damage(table, now, written, true));
    Stream<String> inViews =
        old.root()
            .reached()
            .flatMap(table -> table.knownViews().stream())
            .flatMap(view -> damage(view, now));
    return Stream.of(inTable, rerouted, inViews).flatMap(damage -> damage).findFirst();
  }

  /** Whether a column is gone, and has taken neither a new name nor that of a dropped neighbour. */
  private static boolean wasOnlyDropped(String name, Schema old, Schema now) {
    Map<String, Column> before = old.root().definition().columns();
    Map<String, Column> after = now.root().definition().columns();
    Column was = before.get(name);
    if (was == null || after.containsKey(name) || !before.keySet().containsAll(after.keySet())) {
      return false;
    }
    // Taking the name of any other column would have changed their order.
    int place =
        before.keySet().stream()
            .filter(n -> n.equals(name) || after.containsKey(n))
            .toList()
            .indexOf(name);
    return List.copyOf(after.values())
        .subList(Math.max(0, place - 1), Math.min(after.size(), place + 1))
        .stream()
        .noneMatch(neighbour -> neighbour.type().text().equals(was.type().text()));
  }

  /** Returns the columns that take a field's value. */
  private static List<String> destination(Schema schema, String field) {
    Map<String, Column> columns = schema.columns();
    List<String> matches = schema.fields().match(field);
    return matches.isEmpty()
        ? columns.keySet().stream()
            .filter(name -> NestedMember.structure(name, field).isPresent())
            .toList()
        : matches.stream()
            .map(columns::get)
            .filter(column -> column.kind() != Column.Kind.ALIAS)
            .map(Column::name)
            .toList();
  }

  private static Stream<String> damage(Target.KnownView view, Schema now) {
    Set<String> written = view.query().columns().keySet();
    return view.target().withShards().flatMap(table -> damage(table, now, written, false));
  }

  /**
   * A view's target may drop out, or lose a column, by its owner's choice. Our own table may not.
   */
  private static Stream<String> damage(
      Target old, Schema now, Collection<String> written, boolean ours) {
    Definition before = old.definition();
    List<Definition> namesakes =
        now.root()
            .reached()
            .map(Target::definition)
            .filter(table -> table.name().equals(before.name()))
            .toList();
    List<Definition> same = namesakes.stream().filter(table -> isSameTable(before, table)).toList();
    if (same.isEmpty()) {
      return ours || !namesakes.isEmpty()
          ? Stream.of(before.name() + " was replaced")
          : Stream.empty();
    }
    List<String> columns = before.columns().keySet().stream().filter(written::contains).toList();
    return same.stream().flatMap(after -> damage(before, after, columns, ours));
  }

  private static boolean isSameTable(Definition before, Definition after) {
    return before.identity().equals(after.identity())
        && before.engine().family() == after.engine().family()
        && before.engine().arguments().equals(after.engine().arguments());
  }

  private static Stream<String> damage(
      Definition before, Definition after, List<String> written, boolean ours) {
    boolean gainedColumns = !before.columns().keySet().containsAll(after.columns().keySet());
    for (String name : written) {
      Column was = before.columns().get(name);
      Column is = after.columns().get(name);
      String column = "column " + Sql.name(name) + " of " + before.name();
      if (is == null && (ours || gainedColumns)) {
        return Stream.of(column + " was dropped or renamed");
      }
      if (is != null
          && was != null
          && (was.isStored() != is.isStored() || !is.type().holdsAllOf(was.type()))) {
        return Stream.of(column + " changed its type or kind");
      }
    }
    return tookOtherNames(before, after, written)
        ? Stream.of("columns of " + before.name() + " swapped names or were added again")
        : Stream.empty();
  }

  /** Two renames, or a drop and an add, leave the same names. Only their order shows it. */
  private static boolean tookOtherNames(Definition before, Definition after, List<String> written) {
    List<String> oldOrder =
        before.columns().keySet().stream().filter(after.columns()::containsKey).toList();
    List<String> newOrder = after.columns().keySet().stream().filter(oldOrder::contains).toList();
    if (oldOrder.equals(newOrder)) {
      return false;
    }
    String last = newOrder.get(newOrder.size() - 1);
    return (written.contains(last) && !last.equals(oldOrder.get(oldOrder.size() - 1)))
        || !oldOrder.stream()
            .filter(written::contains)
            .toList()
            .equals(newOrder.stream().filter(written::contains).toList());
  }
}
