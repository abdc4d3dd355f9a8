package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Session;
import io.cdcwriter.internal.transport.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The one way to run a statement that depends on a table's stored rows. It sees every write that
 * was acknowledged before the call, whichever replica answers. Each call is one attempt.
 */
public final class ConsistentReads {
  private static final Duration SESSION_IDLE_LIMIT = Duration.ofSeconds(10);

  /** A profile could otherwise hand the work to replicas that have not caught up. */
  private static final Map<String, String> NO_OTHER_REPLICAS =
      Map.of(
          "allow_experimental_parallel_reading_from_replicas", "0",
          "parallel_distributed_insert_select", "0");

  private final Server server;
  private final List<TableName> local = new ArrayList<>();
  private final Set<TableLocation> remote = new LinkedHashSet<>();
  private final Map<String, String> settings = new HashMap<>();

  /** Reads a table, and the shards behind it. */
  public ConsistentReads(Server server, Schema schema) {
    this.server = server;
    add(schema.root(), "");
  }

  /** Reads a table that has this engine, and no shards. */
  public ConsistentReads(Server server, TableName table, String engine) {
    this.server = server;
    add(TableLocation.local(table), engine);
  }

  /** Covers more tables that the statement reads. */
  public ConsistentReads and(Schema... others) {
    List.of(others).forEach(other -> add(other.root(), ""));
    return this;
  }

  private void add(Target table, String cluster) {
    add(new TableLocation(cluster, table.definition().name()), table.definition().engine().name());
    Target.Shards shards = table.shards();
    if (shards != null) {
      String behind = shards.remoteCluster().isEmpty() ? cluster : shards.remoteCluster();
      shards.tables().forEach(shard -> add(shard, behind));
    }
  }

  private void add(TableLocation table, String engine) {
    if (engine.startsWith("Shared")) {
      settings.put("select_sequential_consistency", "1");
    } else if (engine.startsWith("Replicated")) {
      settings.putAll(NO_OTHER_REPLICAS);
      if (table.cluster().isEmpty()) {
        local.add(table.name());
      } else {
        remote.add(table);
        settings.putAll(ReplicationQueues.AVOID_DELAYED);
      }
    }
  }

  public void select(Statement query, Consumer<Row> rows) {
    send(query, sent -> server.select(sent, rows));
  }

  public List<Row> select(Statement query) {
    List<Row> rows = new ArrayList<>();
    select(query, rows::add);
    return rows;
  }

  /** Whether the table shows a row under these clauses, which follow its name. */
  public static boolean hasRow(Server server, Schema schema, String purpose, String clauses) {
    String sql = "SELECT 1 FROM %s %s LIMIT 1".formatted(schema.name().sql(), clauses);
    return !new ConsistentReads(server, schema).select(Statement.of(purpose, sql)).isEmpty();
  }

  public void execute(Statement statement) {
    send(statement, server::execute);
  }

  private void send(Statement statement, Consumer<Statement> request) {
    remote.forEach(table -> ReplicationQueues.await(server, table, Map.of()));
    Statement sent = statement.with(settings);
    if (local.isEmpty()) {
      request.accept(sent);
    } else {
      new Session(server, SESSION_IDLE_LIMIT, (session, first) -> sync(session))
          .send(session -> request.accept(sent.with(session)));
    }
  }

  private boolean sync(Map<String, String> session) {

    for (TableName table : local) {
      Statement sync =
          Statement.of("sync", "SYSTEM SYNC REPLICA " + table.sql() + " LIGHTWEIGHT")
              .with(
                  Map.of(
                      "receive_timeout",
                      String.valueOf(Math.max(1, server.catchUpLimit().toSeconds() - 1))));
      try {
        server.select(sync.with(session));
      } catch (ServerFault fault) {
        if (fault.isTimeout()) {
          throw ReplicationQueues.behind(table);
        }
        if (!fault.isDenied()) {
          throw fault;
        }
        ReplicationQueues.await(server, TableLocation.local(table), session);
      }
    }
    return true;
  }
}
