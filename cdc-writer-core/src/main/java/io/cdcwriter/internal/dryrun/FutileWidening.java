package io.cdcwriter.internal.dryrun;

import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.schema.ViewColumns;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import java.util.Optional;
import java.util.Set;

/** Tells a widening that would get no more rows in. A pure function. */
final class FutileWidening {
  private FutileWidening() {}

  /** Returns why, as the end of a sentence about the widening. */
  static Optional<String> reason(Schema schema, Column column, ColumnType wide) {
    return coarseCopy(schema.root(), column.name(), column.type(), wide)
        .map(copy -> "would not help, since a view copies it into " + copy);
  }

  /** Returns why the server would refuse the ALTER, in the same form. */
  static Optional<String> refusal(Schema schema, Column column, ColumnType wide) {
    ServerTypes types = new ServerTypes(schema.serverVersion());
    Definition table = schema.storage();
    if (!types.altersIndexedColumns() && isIndexed(table, column.name())) {
      return Optional.of("is not possible while an index reads it");
    }
    if (!types.takesWideTimesInTtl() && wide.isTime() && givesTtlItsType(table, column.name())) {
      return Optional.of("is not possible unless the TTL converts it with toDateTime");
    }
    return Optional.empty();
  }

  private static boolean isIndexed(Definition table, String column) {
    Fragment sql = Fragment.of(table.createQuery());
    return !table.isHidden()
        && sql.inside(sql.find(0, Set.of("("))).split().stream()
            .filter(element -> element.has(0, "INDEX"))
            .map(index -> index.slice(2, index.find(3, Set.of("TYPE"))).toString())
            .anyMatch(expression -> table.columnsIn(expression).contains(column));
  }

  private static boolean givesTtlItsType(Definition table, String column) {
    return table.ttls().stream()
        .filter(ttl -> table.columnsIn(ttl).contains(column))
        .anyMatch(
            ttl ->
                Fragment.of(ttl).calls().stream()
                    .filter(call -> !call.function().matches("(add|subtract).*"))
                    .noneMatch(
                        call -> table.columnsIn(call.arguments().toString()).contains(column)));
  }

  /** Returns a column that gets every value of this one, and holds no more than it does now. */
  private static Optional<String> coarseCopy(
      Target from, String name, ColumnType narrow, ColumnType wide) {
    for (Target table : from.withShards().toList()) {
      for (Target.KnownView view : table.knownViews()) {
        Definition query = view.query();
        Target into = view.target();
        ViewColumns given = new ViewColumns(query, table.definition());
        for (Column copy : into.definition().columns().values()) {
          if (query.columns().containsKey(copy.name())
              && Casts.copied(table.definition(), given.expression(copy.name()))
                  .equals(Optional.of(name))
              && given.filters().isEmpty()) {
            Optional<String> found =
                copy.type().rounds(wide) && narrow.bare().holdsAllOf(copy.type().bare())
                    ? Optional.of(Sql.name(copy.name()) + " of " + into.definition().name())
                    : coarseCopy(into, copy.name(), narrow, wide);
            if (found.isPresent()) {
              return found;
            }
          }
        }
      }
    }
    return Optional.empty();
  }
}
