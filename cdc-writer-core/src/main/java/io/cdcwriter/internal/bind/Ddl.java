package io.cdcwriter.internal.bind;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Placement;
import io.cdcwriter.internal.schema.Topology;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The one way for the writer's DDL to reach the server. Each call is one attempt, so each statement
 * must be safe to repeat.
 *
 * @param onRun hears each statement that has succeeded
 */
public record Ddl(Server server, Topology topology, boolean allowed, Consumer<String> onRun) {
  /**
   * No statement waits long for other servers. One that is down runs it when it is back, and the
   * catalogue shows when it has run here.
   */
  private static final Map<String, String> SETTINGS =
      Map.of(
          "distributed_ddl_task_timeout", "3",
          "distributed_ddl_output_mode", "null_status_on_timeout_only_active",
          "alter_sync", "1");

  public static String onCluster(String cluster) {
    return cluster.isEmpty() ? "" : " ON CLUSTER " + Sql.text(cluster);
  }

  /**
   * Creates a table wherever its data is, and its database if that is missing too.
   *
   * @param dataDatabase holds the tables that the new one serves
   * @param body returns what follows the name
   */
  public void create(
      TableName table, String dataDatabase, Function<Placement, String> body, String purpose) {
    Placement placement = place(table, dataDatabase, purpose);
    // Created once more, it would get another Keeper path here, and never share its rows.
    if (!copyToAllReplicas(table, placement)) {
      try {
        run(createTable(table, "", placement, body), purpose);
      } catch (Stop failure) {
        if (!(failure.getCause() instanceof ServerFault fault && fault.isUnknownDatabase())) {
          throw failure;
        }
        String database = Sql.name(table.database());
        run("CREATE DATABASE IF NOT EXISTS " + database + onCluster(placement.cluster()), purpose);
        Placement inNew = place(table, dataDatabase, purpose);
        // The servers that had the database have created the table.
        if (!copyToAllReplicas(table, inNew)) {
          run(createTable(table, "", inNew, body), purpose);
        }
      }
    }
    if (placement.replicated()) {
      awaitTable(table);
    }
  }

  private static String createTable(
      TableName table, String uuid, Placement placement, Function<Placement, String> body) {
    return "CREATE TABLE IF NOT EXISTS %s%s%s %s"
        .formatted(table.sql(), uuid, onCluster(placement.cluster()), body.apply(placement));
  }

  private Placement place(TableName table, String dataDatabase, String purpose) {
    try {
      return topology.placement(table.database(), dataDatabase);
    } catch (Stop refusal) {
      throw new Stop("could not %s: %s".formatted(purpose, refusal.getMessage()));
    }
  }

  /**
   * Has every replica create a table as one of them has it now. Its uuid may be in its Keeper path.
   *
   * @return whether any replica has the table
   */
  public boolean copyToAllReplicas(TableName table, Placement placement) {
    if (!placement.replicated()) {
      return false;
    }
    List<TableName> names = List.of(table);
    if (topology.tablesOnAllReplicas(placement, "1", names).isEmpty()) {
      return false;
    }
    if (topology.isBeingDropped(table)) {
      throw ServerFault.notYet("a replica has not yet dropped " + table)
          .passingFor(ServerFault.DDL_DELAY);
    }
    // Asked again, since a DROP may have ended in between.
    List<Row> copies =
        topology.tablesOnAllReplicas(
            placement, "engine, toString(uuid), create_table_query", names);
    for (Row copy : copies) {
      // With its secret hidden, the definition would compute other values there.
      if (copy.text(0).startsWith("Replicated")
          && !placement.cluster().isEmpty()
          && !Expressions.hasSecret(copy.text(2))) {
        Fragment create = Fragment.of(copy.text(2));
        String body = create.slice(create.find(0, Set.of("(")), create.size()).toString();
        run(
            createTable(table, " UUID " + Sql.text(copy.text(1)), placement, unused -> body),
            "create " + table + " on the replicas that lack it");
        break;
      }
    }
    return !copies.isEmpty();
  }

  /**
   * Follows an ALTER of a table that the writer has created. A replica that has been down since
   * before that would fail to create it with its first columns, and so never have it.
   */
  public void updateLateReplicas(TableName table) {
    Optional<Placement> placement = topology.ifReplicasAreMissing(table);
    placement.ifPresent(where -> copyToAllReplicas(table, where));
  }

  private void awaitTable(TableName table) {

    if (topology.tablesOnEachServer("1", List.of(table)).isEmpty()) {
      throw topology.onlyElsewhere(table);
    }
  }

  /** Runs a statement, or stops with it in the message so that a person can. */
  public void run(String sql, String purpose) {
    if (!allowed) {
      throw new Stop("DDL is switched off, and is needed to %s. Run: %s".formatted(purpose, sql));
    }
    try {
      execute(sql);
    } catch (ServerFault fault) {
      if (fault.mayPass()) {
        throw fault;
      }
      throw new Stop(
          fault
              .missingGrant()
              .map(
                  grant ->
                      "the user may not %s. Run: %s; or allow it: GRANT %s TO <user>"
                          .formatted(purpose, sql, grant))
              .orElse(
                  "could not %s (%s). The statement was: %s"
                      .formatted(purpose, fault.getMessage(), sql)),
          fault);
    }
    onRun.accept(sql);
  }

  private void execute(String sql) {
    try {
      server.execute(Statement.of("ddl", sql).with(SETTINGS));
    } catch (ServerFault fault) {
      if (!fault.isUnfinished()) {
        throw fault;
      }
    }
  }
}
