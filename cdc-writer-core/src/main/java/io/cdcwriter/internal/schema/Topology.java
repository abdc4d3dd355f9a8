package io.cdcwriter.internal.schema;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Grants;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Finds out which servers hold the data, and so where new tables must exist. Thread-safe.
 *
 * <p>It finds the servers behind a load balancer by opening several connections, so it cannot see
 * past one that always gives a client the same server.
 */
public final class Topology {
  private static final String CLUSTERS =
      """
      SELECT cluster, anyIf(shard_num, is_local) AS own, countEqual(groupArray(shard_num), own),
        arraySort(groupUniqArray(concat(host_address, ':', toString(port)))),
        max(database_shard_name != ''), %s
      FROM system.clusters GROUP BY cluster HAVING max(is_local)\
      """
          .formatted(Server.ID);

  /** Spares each of many tables that open together the same questions. */
  private static final Duration REMEMBERED = Duration.ofSeconds(5);

  /** A cluster as one of its servers sees it. */
  private record Membership(
      String cluster, long shard, long replicas, List<String> hosts, boolean ofDatabase) {}

  private final Server server;
  private final String namedCluster;
  private final int urls;

  /** A URL that is down keeps its last answer, so that a failover shows a second server. */
  private final Map<URI, Set<Row>> lastReached = new ConcurrentHashMap<>();

  private final Cache<String, Map<URI, Set<Row>>> answers =
      Caffeine.newBuilder().expireAfterWrite(REMEMBERED).executor(Runnable::run).build();

  private final Cache<String, Boolean> neighbours =
      Caffeine.newBuilder().expireAfterWrite(REMEMBERED).executor(Runnable::run).build();

  /** The cluster is the one that the caller has named, or empty. */
  public Topology(Server server, String namedCluster, int urls) {
    this.server = server;
    this.namedCluster = namedCluster;
    this.urls = urls;
  }

  /** Whether the URLs have been seen to lead to more than one server. */
  public boolean reachesSeveralServers() {
    // A server that is in no cluster is not probed. Another one behind it shows at a failover.
    return server.serversMet().size() > 1 || (mayHaveNeighbours() && probeForSeveral());
  }

  /** Returns how many servers are known to take inserts into this database. */
  public long servers(String database) {
    return Math.max(mostReplicas(database), Math.max(serversProbed(), server.serversMet().size()));
  }

  private boolean mayHaveNeighbours() {
    String from =
        "FROM (SELECT DISTINCT host_address, port FROM system.clusters WHERE cluster IN"
            + " (SELECT cluster FROM system.clusters WHERE is_local))";
    return neighbours.get("", unused -> Grants.ifAllowed(() -> count(from) > 1).orElse(true));
  }

  private boolean probeForSeveral() {
    lastReached.putAll(askEach("SELECT " + Server.ID));
    return serversProbed() > 1;
  }

  private long serversProbed() {
    return lastReached.values().stream().flatMap(Set::stream).distinct().count();
  }

  /** Returns the cluster that an ALTER in this database names, or an empty text. */
  public String clusterForAlter(String database) {
    return namedCluster.isEmpty() || replicatesDdl(database) ? "" : namedCluster;
  }

  /** Whether the database is known to be on several servers. It asks less than a placement does. */
  public boolean isOnSeveralServers(String database) {
    return !namedCluster.isEmpty()
        || reachesSeveralServers()
        || replicatesDdl(database)
        || mostReplicas(database) > 1;
  }

  /**
   * Places a new table.
   *
   * @param dataDatabase holds the tables that the new one serves
   * @throws Stop it needs replicas, and no cluster is known to hold them
   */
  public Placement placement(String database, String dataDatabase) {
    boolean several = probeForSeveral();
    if (replicatesDdl(database)) {
      if (several) {
        Grants.runIfAllowed(() -> requireOneShard(memberships(), database));
      }
      return Placement.BY_DATABASE;
    }
    if (!namedCluster.isEmpty()) {
      return new Placement(true, namedCluster);
    }
    long replicas = Math.max(several ? 2 : 1, mostReplicas(dataDatabase));
    if (replicas == 1 && !mayHaveNeighbours()) {
      return Placement.ONE_SERVER;
    }
    Optional<String> cluster = findCluster(Math.max(2, replicas));
    if (cluster.isEmpty() && replicas > 1) {
      throw new Stop(
          (several ? "the URLs lead to several servers" : dataDatabase + " has Replicated tables")
              + ", so a new table needs replicas, and no one cluster is seen to hold them. Name it"
              + " with cluster(…), or let the user SELECT from system.clusters and system.replicas");
    }
    // A server that is down may be one that the URLs lead to.
    return cluster
        .filter(name -> replicas > 1 || lastReached.size() < urls || hasServerDown(name))
        .map(name -> new Placement(true, name))
        .orElse(Placement.ONE_SERVER);
  }

  private boolean hasServerDown(String cluster) {
    String sql =
        "SELECT (SELECT count() FROM %s) < (SELECT count() FROM system.clusters WHERE cluster = %s)"
            .formatted(TableLocation.systemTableOfAllReplicas(cluster, "one"), Sql.text(cluster));
    return askCluster(sql).filter(rows -> rows.get(0).number(0) == 1).isPresent();
  }

  /** Returns nothing if the user, or the cluster's own login, may not ask the other servers. */
  private Optional<List<Row>> askCluster(String sql) {
    try {
      return Optional.of(
          server.select(Statement.of("topology", sql).with(TableLocation.SKIP_UNREACHABLE)));
    } catch (ServerFault fault) {
      if (fault.code() == 0) {
        throw fault;
      }
      return Optional.empty();
    }
  }

  /** Whether a server has still to run a DROP that may concern the table. */
  public boolean isBeingDropped(TableName table) {
    String sql =
        ("SELECT 1 FROM system.distributed_ddl_queue WHERE status != 'Finished' AND position(query, %s)"
                + " AND (startsWith(query, 'DROP DATABASE') OR startsWith(query, 'DROP') AND position(query, %s))")
            .formatted(Sql.text(table.database()), Sql.text(table.table()));
    return askCluster(sql).filter(rows -> !rows.isEmpty()).isPresent();
  }

  /** Places a table, if its shard has more servers than have ever created it. */
  public Optional<Placement> ifReplicasAreMissing(TableName table) {
    try {
      Placement placement = placement(table.database(), table.database());
      String from =
          ("FROM system.replicas WHERE %s AND total_replicas <"
                  + " (SELECT count() FROM system.clusters WHERE (cluster, shard_num) IN (SELECT"
                  + " cluster, shard_num FROM system.clusters WHERE is_local AND cluster = %s))")
              .formatted(table.condition(), Sql.text(placement.cluster()));
      return Grants.ifAllowed(() -> count(from)).filter(n -> n > 0).map(n -> placement);
    } catch (Stop noCluster) {
      return Optional.empty();
    }
  }

  /** Returns these fields of the named tables, from every replica that can be asked. */
  public List<Row> tablesOnAllReplicas(Placement placement, String fields, List<TableName> names) {
    String cluster = placement.cluster().isEmpty() ? names.get(0).database() : placement.cluster();
    String sql =
        "SELECT "
            + fields
            + Catalog.tablesNamed(TableLocation.systemTableOfAllReplicas(cluster, "tables"), names);
    return askCluster(sql).orElseGet(() -> tablesOnEachServer(fields, names));
  }

  /** Returns these fields of the named tables, from every server that the URLs lead to. */
  public List<Row> tablesOnEachServer(String fields, List<TableName> names) {
    String sql = "SELECT " + fields + Catalog.tablesNamed("system.tables", names);
    return fromEachServer(Statement.of("topology", sql));
  }

  /** Returns a small query's distinct rows, from every server that the URLs lead to. */
  public List<Row> fromEachServer(Statement query) {
    return reachesSeveralServers()
        ? server.askEach(query).values().stream().flatMap(Set::stream).distinct().toList()
        : server.select(query);
  }

  /** Returns the passing fault for a table that this server lacks, and moves to the next URL. */
  public ServerFault onlyElsewhere(TableName table) {
    server.failOver();
    return ServerFault.notYet(
            table
                + " exists on another server and not on this one. If it has no replicas, write through that server once")
        .passingFor(ServerFault.DDL_DELAY);
  }

  /** Whether the database runs its DDL on every server by itself, and refuses ON CLUSTER. */
  public boolean replicatesDdl(String database) {
    return count(
            "FROM system.databases WHERE engine IN ('Replicated', 'Shared') AND name = "
                + Sql.text(database))
        > 0;
  }

  private long mostReplicas(String database) {
    String where = " WHERE database = " + Sql.text(database);
    if (count("FROM system.tables" + where + " AND startsWith(engine, 'Replicated')") == 0) {
      return 1;
    }
    Statement query =
        Statement.of("topology", "SELECT max(total_replicas) FROM system.replicas" + where);
    long most = Grants.ifAllowed(() -> server.select(query).get(0).number(0)).orElse(2L);
    if (most == 0) {
      throw ServerFault.notYet("the replicas of " + database + " cannot be counted without Keeper");
    }
    return most;
  }

  private long count(String from) {
    return server
        .select(Statement.of("topology", "SELECT (SELECT count() " + from + ")"))
        .get(0)
        .number(0);
  }

  /** Returns the smallest cluster that fits, unless another that fits has different servers. */
  private Optional<String> findCluster(long replicas) {
    List<List<Membership>> servers = Grants.ifAllowed(this::memberships).orElse(List.of());
    if (servers.isEmpty()) {
      return Optional.empty();
    }
    List<Membership> fitting =
        servers.get(0).stream()
            .filter(own -> !own.ofDatabase && own.replicas >= replicas)
            .filter(own -> servers.stream().allMatch(other -> shardIn(other, own.cluster) > 0))
            .sorted(
                Comparator.comparingInt((Membership own) -> own.hosts.size())
                    .thenComparing(Membership::replicas)
                    .thenComparing(Membership::cluster))
            .toList();
    fitting.forEach(own -> requireOneShard(servers, own.cluster));
    return fitting.stream()
        .findFirst()
        .filter(first -> fitting.stream().allMatch(other -> other.hosts.containsAll(first.hosts)))
        .map(Membership::cluster);
  }

  private static void requireOneShard(List<List<Membership>> servers, String cluster) {
    if (servers.stream().map(own -> shardIn(own, cluster)).distinct().count() > 1) {
      throw new Stop(
          "the URLs lead to several shards of %s, which would each get their own table"
              .formatted(Sql.text(cluster)));
    }
  }

  private static long shardIn(List<Membership> server, String cluster) {
    return server.stream()
        .filter(own -> own.cluster.equals(cluster))
        .mapToLong(Membership::shard)
        .sum();
  }

  /** Returns the clusters of each server that answers. */
  private List<List<Membership>> memberships() {
    Map<String, List<Membership>> byServer = new TreeMap<>();
    askEach("SELECT " + Server.ID).values().stream()
        .flatMap(Set::stream)
        .forEach(row -> byServer.put(row.text(0), new ArrayList<>()));
    for (Row row : askEach(CLUSTERS).values().stream().flatMap(Set::stream).distinct().toList()) {
      byServer
          .computeIfAbsent(row.text(5), id -> new ArrayList<>())
          .add(
              new Membership(
                  row.text(0), row.number(1), row.number(2), row.texts(3), row.number(4) == 1));
    }
    return List.copyOf(byServer.values());
  }

  private Map<URI, Set<Row>> askEach(String sql) {
    return answers.get(
        sql,
        unused -> {
          Map<URI, Set<Row>> rows = server.askEach(Statement.of("topology", sql));
          if (rows.isEmpty()) {
            throw ServerFault.notYet("no URL answers");
          }
          return rows;
        });
  }
}
