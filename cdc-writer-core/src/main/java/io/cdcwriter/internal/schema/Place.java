package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;

/**
 * Where a definition is read.
 *
 * @param cluster whose shards hold the table; empty for the server that we talk to
 */
public record Place(String cluster, TableName name) {
  public static Place local(TableName name) {
    return new Place("", name);
  }

  /** Returns the FROM clause for a system table of a cluster's shards, or of this server. */
  public static String systemTable(String cluster, String table) {
    return cluster.isEmpty()
        ? "system." + table
        : "cluster(" + Sql.text(cluster) + ", system." + table + ")";
  }
}
