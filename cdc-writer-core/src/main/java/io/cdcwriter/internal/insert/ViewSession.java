package io.cdcwriter.internal.insert;

import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.Session;
import io.cdcwriter.internal.transport.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Guards inserts against two faults that views have before ClickHouse 25.5. Just after a restart,
 * an insert passes by the views that are not loaded yet. And a view's target tells a retry by the
 * view's uuid, which differs between replicas unless the view was created on all of them at once.
 */
final class ViewSession {
  private static final Duration IDLE_LIMIT = Duration.ofMinutes(5);

  private final Server server;
  private final Schema schema;
  private final Session session;

  /** The uuids of the views on the servers that the session has. */
  private List<Row> uuids = List.of();

  private boolean resending;

  ViewSession(Server server, Schema schema) {
    this.server = server;
    this.schema = schema;
    session = new Session(server, IDLE_LIMIT, this::open);
  }

  /**
   * Makes one attempt at an insert, which has to carry the parameters that it is given.
   *
   * @param resending whether an earlier attempt under the same token may have landed
   */
  void send(boolean resending, Consumer<Map<String, String>> insert) {
    if (schema.root().views().isEmpty() || !server.version().loadsViewsLate()) {
      insert.accept(Map.of());
    } else {
      this.resending = resending;
      session.send(insert);
    }
  }

  private boolean open(Map<String, String> parameters, boolean first) {
    List<TableName> views = schema.views().stream().map(Target.View::name).toList();
    String sql =
        "SELECT toString(uuid)%s AND %s ORDER BY database, name"
            .formatted(Catalog.tablesNamed("system.tables", views), Catalog.AWAIT_VIEWS);
    List<Row> found = server.select(Statement.of("views", sql).with(parameters));

    if (!schema.duplicatesMatter() || (first && !resending)) {
      uuids = found;
    }
    return uuids.equals(found);
  }
}
