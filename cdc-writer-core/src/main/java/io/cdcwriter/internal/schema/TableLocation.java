package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.util.Map;

/**
 * Where a definition is read.
 *
 * @param cluster whose shards hold the table; empty for the server that we talk to
 */
public record TableLocation(String cluster, TableName name) {
  /** Lets a query on all replicas go on without those that are down. */
  static final Map<String, String> SKIP_UNREACHABLE = Map.of("skip_unavailable_shards", "1");

  public static TableLocation local(TableName name) {
    return new TableLocation("", name);
  }

  /** Returns the FROM clause for a system table of a cluster's shards, or of this server. */
  public static String systemTable(String cluster, String table) {
    return cluster.isEmpty()
        ? "system." + table
        : "cluster(" + Sql.text(cluster) + ", system." + table + ")";
  }

  static String systemTableOfAllReplicas(String cluster, String table) {
    return systemTable(cluster, table).replaceFirst("^cluster", "clusterAllReplicas");
  }
}
