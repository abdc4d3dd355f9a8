package io.cdcwriter.internal.schema;

import java.util.UUID;

/**
 * Where a new table has to exist.
 *
 * @param cluster what its DDL names; empty on one server, and where the database replicates DDL
 */
public record Placement(boolean replicated, String cluster) {
  static final Placement ONE_SERVER = new Placement(false, "");
  static final Placement BY_DATABASE = new Placement(true, "");

  /** Returns the engine for a table that each shard has its own rows of. */
  public String engineForEachShard(String plain) {
    return replicated ? "Replicated" + plain : plain;
  }

  /**
   * Returns the engine for a table that is the same on every server. Its Keeper path is new each
   * time, since that of a dropped table lingers with its rows.
   *
   * @param plain an engine without arguments
   */
  public String engineForAllShards(String plain, UUID id) {
    return cluster.isEmpty()
        ? engineForEachShard(plain)
        : "Replicated%s('/clickhouse/cdc-writer/%s', '{shard}-{replica}')".formatted(plain, id);
  }
}
