package io.cdcwriter.internal.insert;

import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.TableLocation;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.transport.Grants;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** Tells whether the server would still recognise an insert that may have landed. */
final class DeduplicationWindow {
  /**
   * Parts carry their time in whole seconds, so a count since some moment reaches back this far.
   */
  private static final long BLUR = TimeUnit.SECONDS.toNanos(2);

  private static final long BASELINE_INTERVAL = TimeUnit.MINUTES.toNanos(1);

  /** By default the part that an insert leaves stays listed this long after it is merged. */
  private static final long PARTS_LISTED_SECONDS = 420;

  /** Assumed of other writers where their inserts cannot be counted. */
  private static final int INSERTS_PER_SECOND = 10;

  /**
   * For each series of block numbers: how many there are, how many are in parts from before a time,
   * and how many parts of one insert may be, or surely are, from after it.
   */
  private static final String BLOCKS =
      """
      SELECT shardNum() AS shard, %1$s AS series, max(max_block_number + 1),
        maxIf(max_block_number + 1, modification_time < now() - %2$s - 1),
        uniqExactIf(partition_id, min_block_number,
          min_block_number = max_block_number AND modification_time >= now() - %2$s - 1),
        uniqExactIf(partition_id, min_block_number,
          min_block_number = max_block_number AND modification_time > now() - %2$s)
      FROM %3$s GROUP BY shard, series\
      """;

  /** Waiting for these instead would stall a failover for as long as the failed replica is down. */
  private static final String UNFETCHED =
      "SELECT max(inserts_in_queue + greatest(0, toInt64(log_max_index) - log_pointer + 1)) FROM ";

  private record Series(TableLocation table, long shard, String name) {}

  private final Server server;
  private final Clock clock;
  private final Schema schema;
  private final InsertPolicy policy;
  private final List<Target> tables;
  private final Deque<Long> recentInserts = new ArrayDeque<>();

  /** How many blocks there were at a recent time. Merges blur the parts, but not this. */
  private final Map<Series, Long> baseline = new HashMap<>();

  private boolean denied;
  private long baselineAt;
  private long insertsSinceBaseline;

  DeduplicationWindow(Server server, Clock clock, Schema schema, InsertPolicy policy) {
    this.server = server;
    this.clock = clock;
    this.schema = schema;
    this.policy = policy;
    tables = schema.root().reached().filter(Target::reliesOnWindow).toList();
    baselineAt = clock.nanos() - BASELINE_INTERVAL;
  }

  /** Comes before an insert's first attempt. */
  void prepare() {
    if (clock.nanos() - baselineAt >= BASELINE_INTERVAL) {
      Map<Series, Long> blocks = new HashMap<>();
      for (Target table : tables) {
        try {
          blocks(table, 0).forEach(row -> blocks.put(series(table, row), row.number(2)));
        } catch (ServerFault fault) {
          // Without a baseline the count only errs further upwards, so the insert need not wait.
          break;
        }
      }
      baseline.clear();
      baseline.putAll(blocks);
      baselineAt = clock.nanos();
      insertsSinceBaseline = 0;
    }
  }

  void inserted(boolean atFirstAttempt) {
    long now = clock.nanos();
    insertsSinceBaseline += atFirstAttempt ? 1 : 0;
    recentInserts.addLast(now);
    while (now - recentInserts.getFirst() > BLUR) {
      recentInserts.removeFirst();
    }
  }

  /** Whether the last doubt rests on an estimate, for lack of grants or because it is so late. */
  boolean onlyEstimatesSince(long time) {
    return denied || secondsSince(time) > PARTS_LISTED_SECONDS;
  }

  /**
   * Returns why a resend could be stored twice, if it could.
   *
   * @param sent the columns of the insert
   */
  Optional<String> doubt(Collection<String> sent, long firstSentAt) {
    Definition storage = schema.storage();
    boolean partitionDrifts =
        storage.inputsOf(storage.partitionKey()).stream()
            .filter(name -> !sent.contains(name))
            .map(storage.columns()::get)
            .anyMatch(
                column -> column.isWritable() && Expressions.callsUnstable(column.expression()));
    if (partitionDrifts && !schema.isKeyed()) {
      return Optional.of(
          "the server's clock fills the partition key, so a resend may land beside the first attempt");
    }
    return tables.stream()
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

  /** Errs upwards. */
  private long insertsSince(long time, Target table) {
    long seconds = secondsSince(time);
    long own =
        recentInserts.stream().filter(at -> time - at < BLUR).count()
            * (table.definition().partitionKey().isEmpty() ? 1 : policy.partitions());
    AtomicLong counted = new AtomicLong();
    denied =
        !Grants.runIfAllowed(
            () -> {
              blocks(table, seconds).stream()
                  .collect(Collectors.groupingBy(row -> row.number(0)))
                  .forEach(
                      (shard, rows) ->
                          counted.accumulateAndGet(count(table, rows, own), Math::max));
              if (table.definition().engine().hasReplicas()) {
                counted.addAndGet(select(UNFETCHED + from(table, "replicas")).get(0).number(0));
              }
            });
    return Math.max(counted.get(), denied ? seconds * INSERTS_PER_SECOND : 0);
  }

  private long count(Target table, List<Row> allSeries, long ownInBlur) {
    long listed =
        Math.max(
            sum(allSeries, row -> row.number(4)) - ownInBlur, sum(allSeries, row -> row.number(5)));
    // Merged parts may be gone, and a replica may have fetched them merged.
    long merged = sum(allSeries, row -> row.number(2) - row.number(3) - row.number(4));
    long sinceBaseline =
        sum(allSeries, row -> row.number(2) - baseline.getOrDefault(series(table, row), 0L));
    // An insert need not reach every shard, or a view's target.
    long ours = table.location().equals(schema.root().location()) ? insertsSinceBaseline : 0;
    return Math.max(listed, Math.min(listed + merged, sinceBaseline - ours));
  }

  private static long sum(List<Row> rows, ToLongFunction<Row> count) {
    return rows.stream().mapToLong(row -> Math.max(0, count.applyAsLong(row))).sum();
  }

  private static Series series(Target table, Row row) {
    return new Series(table.location(), row.number(0), row.text(1));
  }

  /** Replicas number their blocks within each partition, and other tables across all. */
  private List<Row> blocks(Target table, long seconds) {
    String series = table.definition().engine().hasReplicas() ? "partition_id" : "table";
    return select(BLOCKS.formatted(series, seconds, from(table, "parts")));
  }

  private static String from(Target table, String systemTable) {
    return TableLocation.systemTable(table.location().cluster(), systemTable)
        + " WHERE "
        + table.location().name().condition();
  }

  private List<Row> select(String sql) {
    return server.select(Statement.of("window", sql));
  }

  private long secondsSince(long time) {
    return TimeUnit.NANOSECONDS.toSeconds(clock.nanos() - time);
  }
}
