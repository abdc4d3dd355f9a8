package io.cdcwriter.internal.insert;

import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Place;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Tells whether the server would still recognise an insert that may have landed. */
final class DeduplicationWindow {
  /**
   * Parts carry their time in whole seconds, so a count since some moment reaches back this far.
   */
  private static final long BLUR = TimeUnit.SECONDS.toNanos(2);

  /** Each insert leaves a part of one block, which stays listed this long after it is merged. */
  private static final long PARTS_LISTED_SECONDS = 420;

  /** Assumed of other writers where the parts cannot be counted. */
  private static final int INSERTS_PER_SECOND = 10;

  /** Counts the inserts since a time that have a part here, or may have. */
  private static final String PARTS =
      """
      SELECT greatest(uniqExact(partition_id, min_block_number) - %1$s,
        uniqExactIf(partition_id, min_block_number, modification_time > now() - %2$s))
      FROM %3$s WHERE %4$s AND min_block_number = max_block_number
        AND modification_time >= now() - %2$s - 1 GROUP BY hostName()\
      """;

  /** Counts the blocks since a time that are only within merged parts. It errs upwards. */
  private static final String MERGED =
      """
      SELECT sum(blocks) FROM (SELECT hostName() AS host, greatest(0, max(max_block_number) + 1
          - maxIf(max_block_number + 1, modification_time < now() - %1$s - 1)
          - uniqExactIf(min_block_number, min_block_number = max_block_number
            AND modification_time >= now() - %1$s - 1)) AS blocks
        FROM %2$s WHERE %3$s GROUP BY host, %4$s) GROUP BY host\
      """;

  /** Waiting for these instead would stall a failover for as long as the failed replica is down. */
  private static final String UNFETCHED =
      "SELECT inserts_in_queue + greatest(0, toInt64(log_max_index) - log_pointer + 1) FROM %s WHERE %s";

  private final Server server;
  private final Clock clock;
  private final Schema schema;
  private final InsertPolicy policy;
  private final Deque<Long> recentInserts = new ArrayDeque<>();

  DeduplicationWindow(Server server, Clock clock, Schema schema, InsertPolicy policy) {
    this.server = server;
    this.clock = clock;
    this.schema = schema;
    this.policy = policy;
  }

  void inserted() {
    long now = clock.nanos();
    recentInserts.addLast(now);
    while (now - recentInserts.getFirst() > BLUR) {
      recentInserts.removeFirst();
    }
  }

  /** Whether so much time has passed that a doubt rests on an estimate. */
  boolean cannotCountSince(long time) {
    return secondsSince(time) > PARTS_LISTED_SECONDS;
  }

  /**
   * Returns why a resend could be stored twice, if it could.
   *
   * @param sent the columns of the insert
   */
  Optional<String> doubt(Collection<String> sent, long firstSentAt) {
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
    return schema
        .root()
        .reached()
        .filter(table -> table.keepsDuplicates() && table.window() > 0)
        .filter(table -> mayHavePassed(table, firstSentAt))
        .map(
            table ->
                "the deduplication window of "
                    + table.definition().name()
                    + " may have passed since")
        .findFirst();
  }

  /** A token's age counts from the newest token, so time alone does not end it. */
  private boolean mayHavePassed(Target table, long sentAt) {
    return insertsSince(sentAt, table) > Math.max(1, table.window() * 3 / 4)
        || (secondsSince(sentAt) + 1 >= table.windowSeconds()
            && insertsSince(sentAt + TimeUnit.SECONDS.toNanos(table.windowSeconds()) - BLUR, table)
                > 0);
  }

  private long insertsSince(long time, Target table) {
    long seconds = secondsSince(time);
    long own =
        recentInserts.stream().filter(at -> time - at < BLUR).count()
            * (table.definition().partitionKey().isEmpty() ? 1 : policy.partitions());
    String cluster = table.place().cluster();
    String parts = Place.systemTable(cluster, "parts");
    TableName name = table.place().name();
    String where =
        "database = %s AND table = %s".formatted(Sql.text(name.database()), Sql.text(name.table()));
    try {
      long inserts = most(PARTS.formatted(own, seconds, parts, where));
      if (table.definition().engine().hasReplicas()) {
        // Blocks are numbered within a partition here, and a replica may fetch them merged.
        return inserts
            + most(UNFETCHED.formatted(Place.systemTable(cluster, "replicas"), where))
            + most(MERGED.formatted(seconds, parts, where, "partition_id"));
      }
      return inserts
          + (cannotCountSince(time) ? most(MERGED.formatted(seconds, parts, where, "table")) : 0);
    } catch (ServerFault fault) {
      if (!fault.isDenied()) {
        throw fault;
      }
      return seconds * INSERTS_PER_SECOND;
    }
  }

  private long most(String sql) {
    return server.select(Statement.of("window", sql)).stream()
        .mapToLong(host -> host.number(0))
        .max()
        .orElse(0);
  }

  private long secondsSince(long time) {
    return TimeUnit.NANOSECONDS.toSeconds(clock.nanos() - time);
  }
}
