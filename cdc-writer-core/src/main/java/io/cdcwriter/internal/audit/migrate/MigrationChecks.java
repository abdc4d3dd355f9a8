package io.cdcwriter.internal.audit.migrate;

import io.cdcwriter.CdcException;
import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;

/** Makes sure that a migration's statements reach every copy of a table's rows, and no others. */
public record MigrationChecks(AuditedTable audited) {

  /** Returns the cluster to name in DDL; empty if the server or its database sees to that. */
  public String clusterForDdl(String cluster) {
    TableName table = audited.schema().name();
    String database = Sql.text(table.database());
    String engine = one("SELECT engine FROM system.databases WHERE name = " + database);
    if (engine.equals("Ordinary")) {
      throw new CdcException("its database has the engine Ordinary, which cannot exchange tables");
    }
    if (engine.equals("Replicated")) {
      requireOneShard(table.database());
      return "";
    }
    if (!audited.schema().storage().engine().isReplicated()) {
      return "";
    }
    String replicas = one("SELECT total_replicas FROM system.replicas WHERE " + table.condition());
    if (!cluster.isEmpty()) {
      requireOneShard(cluster);
    } else if (Long.parseLong(replicas) > 1) {
      throw new CdcException(
          "it has " + replicas + " replicas. Name their cluster, so that all get the new table.");
    }
    return cluster;
  }

  /** The copy is filled on one shard, but the exchange would happen on all. */
  private void requireOneShard(String cluster) {
    String shards =
        one(
            "SELECT uniqExact(shard_num) FROM system.clusters WHERE cluster = "
                + Sql.text(cluster));
    if (!shards.equals("1")) {
      throw new CdcException(
          "the cluster %s has %s shards. Migrate each through a cluster of its replicas alone."
              .formatted(Sql.text(cluster), shards));
    }
  }

  /** A row policy would hide rows from the copy and from its check alike. */
  public void requireAllRowsVisible() {
    String rows = audited.visibleRows();
    for (Row line : audited.select("EXPLAIN actions = 1 SELECT count() FROM " + rows)) {
      if (line.text(0).matches("(?i).*row.level (security )?filter.*")) {
        throw new CdcException("a row policy hides rows from this user, and so from the copy");
      }
    }
  }

  private String one(String sql) {
    return audited.select(sql).stream().map(row -> row.text(0)).findFirst().orElse("0");
  }
}
