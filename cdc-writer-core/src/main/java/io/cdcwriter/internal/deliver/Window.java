package io.cdcwriter.internal.deliver;

import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Place;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Tells whether the server would still recognise an insert that may have landed. */
final class Window {
  /**
   * Parts carry their time in whole seconds, so a count since some moment reaches back this far.
   */
  private static final long BLUR = TimeUnit.SECONDS.toNanos(2);

  /** Assumed of other writers where the parts cannot be counted. */
  private static final int INSERTS_PER_SECOND = 10;

  private final Server server;
  private final Deque<Long> recentInserts = new ArrayDeque<>();

  Window(Server server) {
    this.server = server;
  }

  void inserted() {
    long now = System.nanoTime();
    recentInserts.addLast(now);
    while (now - recentInserts.getFirst() > BLUR) {
      recentInserts.removeFirst();
    }
  }

  /**
   * Returns why a resend could be stored twice, if it could.
   *
   * @param sent the columns of the insert
   */
  Optional<String> doubt(Schema schema, Limits limits, Collection<String> sent, long firstSentAt) {
    Definition storage = schema.storage();
    boolean partitionDrifts =
        storage.withInputs(storage.columnsIn(storage.partitionKey())).stream()
            .filter(name -> !sent.contains(name))
            .map(storage.columns()::get)
            .anyMatch(
                column -> column.isWritable() && Expressions.callsUnstable(column.expression()));
    if (partitionDrifts && !schema.isKeyed()) {
      return Optional.of(
          "the server's clock fills the partition key, so a resend may land beside the first attempt");
    }
    long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - firstSentAt);
    long own = recentInserts.stream().filter(at -> firstSentAt - at < BLUR).count();
    return schema
        .root()
        .reached()
        .filter(table -> table.keepsDuplicates() && table.window() > 0)
        .filter(
            table -> seconds + 1 >= table.windowSeconds() || isCrowded(table, seconds, own, limits))
        .map(
            table ->
                "the deduplication window of "
                    + table.definition().name()
                    + " may have passed since")
        .findFirst();
  }

  private boolean isCrowded(Target table, long seconds, long ownInserts, Limits limits) {
    long ownParts =
        ownInserts * (table.definition().partitionKey().isEmpty() ? 1 : limits.partitions());
    // Each insert leaves a part of one block, which stays listed for minutes after it is merged.
    String sql =
        """
        SELECT greatest(uniqExact(partition_id, min_block_number) - %s,
          uniqExactIf(partition_id, min_block_number, modification_time > now() - %s))
        FROM %s WHERE database = %s AND table = %s AND min_block_number = max_block_number
          AND modification_time >= now() - %s GROUP BY hostName()\
        """
            .formatted(
                ownParts,
                seconds,
                Place.systemTable(table.place().cluster(), "parts"),
                Sql.text(table.place().name().database()),
                Sql.text(table.place().name().table()),
                seconds + 1);
    long room = Math.max(1, table.window() * 3 / 4);
    try {
      long unseen = table.definition().engine().hasReplicas() ? notInParts(table, seconds) : 0;
      return unseen > room
          || server.select(Statement.of("window", sql)).stream()
              .anyMatch(host -> host.number(0) + unseen > room);
    } catch (ServerFault fault) {
      if (!fault.isDenied()) {
        throw fault;
      }
      return seconds * INSERTS_PER_SECOND > room;
    }
  }

  /**
   * Counts the inserts on other replicas that have left no part of their own on this one: those
   * that it has still to fetch, and those that it has fetched already merged. Waiting for them
   * instead would stall a failover for as long as the failed replica is down.
   */
  private long notInParts(Target table, long seconds) {
    String where =
        "database = %s AND table = %s"
            .formatted(
                Sql.text(table.place().name().database()), Sql.text(table.place().name().table()));
    String sql =
        """
        SELECT ifNull((SELECT max(inserts_in_queue + greatest(0, toInt64(log_max_index) - log_pointer + 1))
            FROM %1$s WHERE %3$s), 0)
          + ifNull((SELECT max(blocks) FROM (SELECT sum(blocks) AS blocks FROM (
            SELECT hostName() AS host, greatest(0, max(max_block_number) + 1
              - maxIf(max_block_number + 1, modification_time < now() - %4$s)
              - uniqExactIf(min_block_number, min_block_number = max_block_number
                  AND modification_time >= now() - %4$s)) AS blocks
            FROM %2$s WHERE %3$s GROUP BY host, partition_id) GROUP BY host)), 0)\
        """
            .formatted(
                Place.systemTable(table.place().cluster(), "replicas"),
                Place.systemTable(table.place().cluster(), "parts"),
                where,
                seconds + 1);
    return server.select(Statement.of("window", sql)).get(0).number(0);
  }
}
