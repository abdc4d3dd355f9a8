package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.Threads;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Waits for replicas to catch up by watching {@code system.replicas}. That serves where they cannot
 * be told to sync: on the shards behind a Distributed table, and for a user who may only read.
 */
final class ReplicationQueues {
  /** Has a Distributed table pass over a replica that lacks rows from over a second ago. */
  static final Map<String, String> AVOID_DELAYED =
      Map.of(
          "max_replica_delay_for_distributed_queries", "1",
          "fallback_to_stale_replicas_for_distributed_queries", "0");

  /** After this, a replica that lacks a row from before the wait reports a delay. */
  private static final long DELAY_SHOWS = TimeUnit.SECONDS.toNanos(2);

  private static final long PAUSE = TimeUnit.MILLISECONDS.toNanos(20);

  private static final String STATUS =
      "SELECT zookeeper_path, replica_name, NOT is_readonly AND zookeeper_exception = '',"
          + " log_max_index, log_pointer, toUInt32(now()), if(inserts_in_queue = 0, 0xFFFFFFFF,"
          + " toUInt32(inserts_oldest_time)), absolute_delay > 1, active_replicas"
          + " FROM %s WHERE %s";

  private record Replica(String shard, String name) {}

  private final long startedAt = Clock.SYSTEM.nanos();
  private final boolean remote;

  /** For each shard, the last entry of its log when the wait began. */
  private final Map<String, Long> lastEntries = new HashMap<>();

  private final Set<Replica> waiting = new HashSet<>();
  private final Set<Replica> queued = new HashSet<>();
  private final Set<Replica> caughtUp = new HashSet<>();
  private long serverTime;

  private ReplicationQueues(boolean remote) {
    this.remote = remote;
  }

  /** Returns when every replica that can answer for the table has its acknowledged rows. */
  static void await(Server server, TableLocation table, Map<String, String> parameters) {
    ReplicationQueues queues = new ReplicationQueues(!table.cluster().isEmpty());
    String sql =
        STATUS.formatted(
            TableLocation.systemTableOfAllReplicas(table.cluster(), "replicas"),
            table.name().condition());
    Statement status =
        Statement.of("sync", sql).with(TableLocation.SKIP_UNREACHABLE).with(parameters);
    try {
      for (int polls = 0; !queues.isOver(server.select(status)); polls++) {
        if (Clock.SYSTEM.nanos() - queues.startedAt > server.catchUpLimit().toNanos()) {
          server.failOver();
          throw behind(table.name());
        }
        Threads.sleep(polls == 0 ? 0 : PAUSE);
      }
    } catch (ServerFault fault) {
      throw fault.isDenied() ? denied(table, fault) : fault.beforeSending();
    }
  }

  private boolean isOver(List<Row> statuses) {
    boolean delayShows = Clock.SYSTEM.nanos() - startedAt > DELAY_SHOWS;
    Map<String, Long> answers = new HashMap<>();
    Map<String, Long> logs = new HashMap<>();
    for (Row status : statuses) {
      answers.merge(status.text(0), 1L, Long::sum);
      if (status.number(2) == 1 && !lastEntries.containsKey(status.text(0))) {
        logs.merge(status.text(0), status.number(3), Math::max);
        serverTime = Math.max(serverTime, status.number(5));
      }
    }
    lastEntries.putAll(logs);
    if (remote) {
      waiting.clear();
    }
    statuses.forEach(status -> update(status, delayShows));
    // One that Keeper sees and we do not may yet answer the read, so its delay must show first.
    boolean allAnswered =
        statuses.stream().allMatch(row -> answers.getOrDefault(row.text(0), 0L) >= row.number(8));
    return waiting.isEmpty() && (allAnswered || delayShows || !remote);
  }

  private void update(Row status, boolean delayShows) {
    Replica replica = new Replica(status.text(0), status.text(1));
    long last = lastEntries.getOrDefault(replica.shard, Long.MAX_VALUE);
    // A status reads the queue before the log pointer, so only the next one shows what was queued.
    if (queued.contains(replica) && status.number(6) > serverTime) {
      caughtUp.add(replica);
    }
    // An empty log looks like one whose only entry is still to be read.
    if (status.number(2) == 1 && (status.number(4) > last || (last == 0 && delayShows))) {
      queued.add(replica);
    }
    if (caughtUp.contains(replica) || (remote && delayShows && status.number(7) == 1)) {
      waiting.remove(replica);
    } else {
      waiting.add(replica);
    }
  }

  static ServerFault behind(TableName table) {
    return ServerFault.notYet(
        "a replica of " + table + " has not yet fetched the rows that others have stored");
  }

  private static Stop denied(TableLocation table, ServerFault fault) {
    String grant =
        table.cluster().isEmpty()
            ? "SYSTEM SYNC REPLICA ON " + table.name().sql()
            : fault.missingGrant().orElse("SELECT ON system.replicas");
    return new Stop(
        "a replica of %s may lack rows, and the user may not wait for it. Allow that: GRANT %s TO <user>"
            .formatted(table.name(), grant),
        fault);
  }
}
