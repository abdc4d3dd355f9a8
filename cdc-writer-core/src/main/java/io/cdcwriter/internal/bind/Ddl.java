package io.cdcwriter.internal.bind;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.function.Consumer;

/**
 * The one way for the writer's DDL to reach the server. Each statement must be safe to repeat.
 *
 * @param cluster where DDL runs; empty for the server alone
 * @param onRun hears each statement that has succeeded
 */
public record Ddl(
    Server server, Retry retry, boolean allowed, String cluster, Consumer<String> onRun) {

  public static String onCluster(String cluster) {
    return cluster.isEmpty() ? "" : " ON CLUSTER " + Sql.text(cluster);
  }

  /** Creates a table, and its database if that is missing too. */
  public void create(TableName table, String body, String purpose) {
    String sql = "CREATE TABLE IF NOT EXISTS " + table.sql() + onCluster(cluster) + " " + body;
    try {
      run(sql, purpose);
    } catch (Stop failure) {
      if (!(failure.getCause() instanceof ServerFault fault && fault.isUnknownDatabase())) {
        throw failure;
      }
      run(
          "CREATE DATABASE IF NOT EXISTS " + Sql.name(table.database()) + onCluster(cluster),
          purpose);
      run(sql, purpose);
    }
  }

  /** Runs a statement, or stops with it in the message so that a person can. */
  void run(String sql, String purpose) {
    if (!allowed) {
      throw new Stop("DDL is switched off, and is needed to %s. Run: %s".formatted(purpose, sql));
    }
    try {
      retry.run(() -> server.execute(Statement.of("ddl", sql)));
    } catch (ServerFault fault) {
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
}
