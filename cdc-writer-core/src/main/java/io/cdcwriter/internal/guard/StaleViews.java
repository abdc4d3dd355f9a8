package io.cdcwriter.internal.guard;

import io.cdcwriter.Finding;
import io.cdcwriter.Finding.Code;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.dryrun.Casts;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Server;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds views whose own column list is narrower than what they now store. The list stays as it was
 * created, and a query of the view is cast to it without an error.
 */
record StaleViews(Server server) {
  List<Finding> check(Target root) {
    Report report = new Report();
    for (Target source : root.reached().toList()) {
      for (Target.KnownView view : source.knownViews()) {
        check(source.definition(), view.query(), view.target().definition(), report);
      }
    }
    return report.errorsFirst();
  }

  private void check(Definition source, Definition view, Definition target, Report report) {
    List<String> narrow =
        view.columns().values().stream()
            .filter(listed -> isWider(typeIn(target, listed.name()), listed))
            .map(Column::name)
            .collect(Collectors.toCollection(ArrayList::new));
    if (!narrow.isEmpty()) {
      Map<String, ColumnType> given = Casts.resultTypes(server, source, view);
      narrow.removeIf(name -> !isWider(given.get(name), view.columns().get(name)));
    }
    if (!narrow.isEmpty()) {
      report.warning(
          view.name(),
          Code.UNSAFE_VIEW_TARGET,
          "The view still lists %s with a narrower type. Its target %s has the right values, but a query of the view itself can wrap or cut them."
              .formatted(Sql.names(narrow), target.name()),
          "ALTER TABLE %s MODIFY QUERY %s;".formatted(view.name().sql(), view.select()));
    }
  }

  private static @Nullable ColumnType typeIn(Definition table, String name) {
    Column column = table.columns().get(name);
    return column == null ? null : column.type();
  }

  private static boolean isWider(@Nullable ColumnType type, @Nullable Column listed) {
    return type != null && listed != null && listed.type().widenedFor(type).isPresent();
  }
}
