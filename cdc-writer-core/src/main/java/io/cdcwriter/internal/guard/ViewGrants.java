package io.cdcwriter.internal.guard;

import io.cdcwriter.Finding;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds views that the user's grants would fail. The server checks those only after it has stored
 * the rows in the view's source, and a dry run does not read that table.
 */
record ViewGrants(Server server) {
  /** Stops at a Distributed table, whose shards may be written as another user. */
  Stream<Finding> check(Target source) {
    return source.knownViews().stream().flatMap(view -> check(source.definition(), view));
  }

  private Stream<Finding> check(Definition source, Target.KnownView view) {
    Definition definition = view.query();
    if (hasOwnGrants(definition)) {
      return Stream.empty();
    }
    Set<String> columns = source.columnsReadBy(definition.select());
    String read = columns.isEmpty() ? "1" : Sql.names(columns);
    Statement query =
        Statement.of("schema", "SELECT %s FROM %s LIMIT 0".formatted(read, source.name().sql()));
    try {
      server.select(query);
    } catch (ServerFault fault) {
      if (fault.isDenied()) {
        return Stream.of(
            denied(definition, fault.missingGrant().orElse("SELECT ON " + source.name().sql())));
      }
      fault.throwIfMayPass();
    }
    return check(view.target());
  }

  private static boolean hasOwnGrants(Definition view) {
    Fragment create = Fragment.of(view.createQuery());
    return create.find(0, Set.of("SECURITY")) < create.find(0, Set.of("AS"));
  }

  private static Finding denied(Definition view, String grant) {
    return new Finding(
        view.name().toString(),
        Finding.Code.VIEW_DENIED,
        Finding.Severity.ERROR,
        "The view runs with the user's grants, which do not let it read its source. Every insert would reach the table and not the view.",
        "GRANT " + grant + " TO <user>;");
  }
}
