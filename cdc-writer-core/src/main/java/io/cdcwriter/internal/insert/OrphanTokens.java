package io.cdcwriter.internal.insert;

import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.TableLocation;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.transport.Grants;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * Tells whether a server may know an insert's token without having its rows. A table without
 * replicas logs the token first and commits the part second. If the server dies or its disk fails
 * in between, it drops every resend, and its reply is that of a stored insert.
 *
 * <p>Replicated tables commit both together. Behind a Distributed table, one replica of each shard
 * is asked.
 */
public final class OrphanTokens {
  private static final String DROPS =
      "SELECT min(uptime()), sum(if(event = 'DuplicatedInsertedBlocks', value, 0)) FROM ";

  /**
   * How many blocks the servers had dropped as duplicates since they started, from any client.
   *
   * @param askedAt a time of the clock
   */
  public record Drops(long askedAt, long uptime, long blocks) {}

  private final Server server;
  private final Clock clock;
  private final List<String> clusters;
  private final boolean shardsHidden;

  OrphanTokens(Server server, Clock clock, Schema schema) {
    this.server = server;
    this.clock = clock;
    clusters =
        schema
            .root()
            .reached()
            .filter(OrphanTokens::canAriseIn)
            .map(table -> table.location().cluster())
            .distinct()
            .toList();
    shardsHidden =
        schema.root().reached().map(Target::shards).anyMatch(all -> all != null && !all.seen());
  }

  static boolean canAriseIn(Target table) {
    return table.window() > 0 && !table.definition().engine().hasReplicas();
  }

  /** Whether an insert reaches any table that can be left with such a token. */
  boolean canArise() {
    return !clusters.isEmpty();
  }

  /** Whether the fault is that of a disk, or of a shard whose restart would not be seen. */
  boolean mayFollow(ServerFault fault) {
    return fault.isFromDisk() || (shardsHidden && fault.isFromConnection());
  }

  boolean serverStartedSince(long time) {
    return ask("SELECT min(uptime()) FROM ", "one").stream()
        .anyMatch(row -> startedSince(time, row.number(0)));
  }

  /** Returns nothing if the user may not see the count. */
  Optional<Drops> dropsSoFar() {
    Optional<Drops> drops = count();
    if (drops.isPresent() && drops.get().uptime == 0) {
      // Uptime comes in whole seconds, so until the first is over it would not show another start.
      throw ServerFault.notYet("the server has only just started");
    }
    return drops;
  }

  /** If so, a resend in the meantime has stored all of its rows itself. */
  boolean nothingDroppedSince(Drops before) {
    return count()
        .filter(now -> now.blocks == before.blocks && !startedSince(before.askedAt, now.uptime))
        .isPresent();
  }

  private Optional<Drops> count() {
    if (shardsHidden) {
      return Optional.empty();
    }
    long askedAt = clock.nanos();
    return Grants.ifAllowed(() -> ask(DROPS, "events"))
        .map(
            rows ->
                new Drops(
                    askedAt,
                    rows.stream().mapToLong(row -> row.number(0)).min().orElseThrow(),
                    rows.stream().mapToLong(row -> row.number(1)).sum()));
  }

  private List<Row> ask(String select, String systemTable) {
    return clusters.stream()
        .map(
            cluster ->
                Statement.of("restart", select + TableLocation.systemTable(cluster, systemTable)))
        .map(query -> server.select(query).get(0))
        .toList();
  }

  private boolean startedSince(long time, long uptimeSeconds) {
    return TimeUnit.SECONDS.toNanos(uptimeSeconds) < clock.nanos() - time;
  }
}
