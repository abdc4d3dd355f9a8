package io.cdcwriter.testkit;

/**
 * Something that a test may need. A server that the testkit starts has them all, except that 26.11
 * without Docker is not a full server and a replica lacks the clusters {@code one} and {@code two}.
 * One given by {@code CLICKHOUSE_URL} may lack any.
 *
 * @see Requires
 */
public enum Feature {
  /** Not chDB 26: it writes to Replicated tables, runs ON CLUSTER and inserts asynchronously. */
  FULL_SERVER("SELECT count() = 0 OR version() < '26' FROM system.functions WHERE name = 'chdb'"),
  /** {@code system.query_log}, which is up to date after {@code SYSTEM FLUSH LOGS}. */
  QUERY_LOG("EXISTS TABLE system.query_log"),
  /** A keeper, known by the macros {@code shard} and {@code replica}, for Replicated tables. */
  KEEPER("SELECT count() = 2 FROM system.macros WHERE macro IN ('shard', 'replica')"),
  /** The cluster {@code one}, which is this server alone. */
  CLUSTER_ONE("SELECT count() = 1 FROM system.clusters WHERE cluster = 'one'"),
  /** The cluster {@code two}, whose shards are this server's databases s1 and s2. */
  CLUSTER_TWO(
      "SELECT count() = 2 FROM system.clusters"
          + " WHERE cluster = 'two' AND default_database IN ('s1', 's2')"),
  /** The user {@code inserter}, password {@code pw}, with only SELECT and INSERT. */
  INSERTER_USER("SELECT count() FROM system.users WHERE name = 'inserter'"),
  /** The user {@code pinned}, password {@code pw}, who cannot change {@code async_insert = 1}. */
  PINNED_USER("SELECT count() FROM system.users WHERE name = 'pinned'"),
  /**
   * The user {@code partial}, password {@code pw}, with only {@code SELECT(id), INSERT(id) ON
   * partial.t}. The test creates that table.
   */
  PARTIAL_USER("SELECT count() FROM system.users WHERE name = 'partial'"),
  /**
   * The user {@code least}, password {@code pw}, with the fewest grants that the writer needs on
   * the tables {@code t}, {@code log}, {@code view} and {@code copy} of the database {@code least}.
   */
  LEAST_USER("SELECT count() FROM system.users WHERE name = 'least'");

  /** A query that gives 1 where the feature is present. */
  final String probe;

  Feature(String probe) {
    this.probe = probe;
  }
}
