package io.cdcwriter.internal.insert;

import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.insert.RowSearch.Found;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.ErrorRules.Action;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Tells the rows of an insert from equal rows that its table held before. A part's name has the
 * numbers of the blocks in it, and each insert takes a higher number than all before. Where parts
 * have merged or cannot be listed, the table must have grown by the insert.
 *
 * <p>So equal rows can still pass for a lost insert if another writer adds as many meanwhile, or if
 * a TTL or a delete would explain why the table has not grown.
 */
final class EarlierRows {
  /** How much of an insert is in the table. */
  enum Presence {
    ALL,
    SOME,
    NONE,
    /** Equal rows are there, but the table has not grown by them. */
    OLDER,
    /** Equal rows are there, and nothing says since when. */
    UNKNOWN
  }

  /**
   * What a search has found.
   *
   * @param rows how many rows equal one of the insert's and may be as new
   */
  record Search(Presence presence, long rows) {}

  /**
   * The table at one time.
   *
   * @param lastBlocks the highest number in each series of blocks; null if parts cannot be listed
   * @param mayShrink whether a merge can remove rows
   */
  private record Extent(@Nullable Map<String, Long> lastBlocks, long rows, boolean mayShrink) {}

  private static final String PARTS =
      """
      SELECT %s AS series, max(max_block_number), sum(rows), max(has_lightweight_delete)
      FROM system.parts WHERE active AND %s GROUP BY series\
      """;

  /** A count reads no rows, unless some were deleted or a policy hides them. */
  private static final Map<String, String> COUNT_SETTINGS =
      Map.of(
          "max_execution_time", "1",
          "empty_result_for_aggregation_by_empty_set", "0",
          "aggregate_functions_null_for_empty", "0");

  /** A measure serves inserts of this many rows for so long. */
  private static final int LARGE = 10_000;

  private static final long REUSED = TimeUnit.SECONDS.toNanos(1);

  private final Server server;
  private final Clock clock;
  private final Schema schema;
  private boolean listsParts;
  private boolean counts = true;
  private @Nullable UUID notedFor;
  private @Nullable Extent noted;
  private int notedRows;
  private boolean storedSince;
  private long measuredAt;

  EarlierRows(Server server, Clock clock, Schema schema) {
    this.clock = clock;
    this.server = server;
    this.schema = schema;
    // The servers that answer for a shard need not number their blocks alike.
    listsParts = !schema.isDistributed();
  }

  /** Comes before an insert's first attempt. It fails only if the server is away. */
  void note(Insert insert) {
    Extent last = noted;
    int lastRows = notedRows;
    notedFor = insert.id();
    notedRows = insert.block().rows();
    if (last != null && notedRows >= LARGE && storedSince && clock.nanos() - measuredAt < REUSED) {
      // Hardly ever does each of so many rows equal an earlier one, and then growth still tells.
      noted = new Extent(null, last.rows + lastRows, last.mayShrink);
      storedSince = false;
      return;
    }
    noted = null;
    storedSince = false;
    measuredAt = clock.nanos();
    if (!schema.duplicatesMatter() || rowSearch(insert).obstacle().isPresent()) {
      return;
    }
    while (noted == null && counts) {
      try {
        noted = measure(listsParts, server::select);
      } catch (ServerFault fault) {
        if (fault.code() == 0) {
          // The insert would meet the same fault, and its outcome could then not be checked.
          throw fault.beforeSending();
        }
        boolean tooSlow = !listsParts && fault.isTimeout();
        if (fault.action() != Action.STOP && !tooSlow) {
          return;
        }
        counts = listsParts;
        listsParts = false;
      }
    }
  }

  /** Comes when an insert is stored at its first attempt. */
  void stored() {
    storedSince = true;
  }

  Search search(Insert insert) {
    RowSearch rowSearch = rowSearch(insert);
    Extent before = insert.id().equals(notedFor) ? noted : null;
    Map<String, Long> lastBlocks = before == null ? null : before.lastBlocks;
    if (lastBlocks != null) {
      Found later = rowSearch.among(partsAfter(lastBlocks, Schema.FIRST_BLOCK));
      if (later.exact()) {
        return new Search(Presence.ALL, later.rows());
      }
    }
    Found found =
        lastBlocks == null
            ? rowSearch.run()
            : rowSearch.among(partsAfter(lastBlocks, Schema.LAST_BLOCK));
    if (before == null) {
      return new Search(found.each() ? Presence.UNKNOWN : partOf(found), found.rows());
    }
    Extent now = measure(lastBlocks != null, new ConsistentReads(server, schema)::select);
    if (!found.each()) {
      if (mayReuseNumbers(before, now)) {
        Found anywhere = rowSearch.run();
        return new Search(anywhere.each() ? Presence.UNKNOWN : partOf(anywhere), anywhere.rows());
      }
      return new Search(partOf(found), found.rows());
    }
    int sent = insert.block().rows();
    if (found.rows() >= sent && now.rows - before.rows >= sent) {
      return new Search(Presence.ALL, found.rows());
    }
    return new Search(before.mayShrink ? Presence.UNKNOWN : Presence.OLDER, found.rows());
  }

  private static Presence partOf(Found found) {
    return found.rows() == 0 ? Presence.NONE : Presence.SOME;
  }

  /** A server that starts goes on from the highest number that it still has. */
  private static boolean mayReuseNumbers(Extent before, Extent now) {
    Map<String, Long> blocks = now.lastBlocks;
    return before.lastBlocks != null
        && blocks != null
        && before.lastBlocks.entrySet().stream()
            .anyMatch(last -> blocks.getOrDefault(last.getKey(), -1L) < last.getValue());
  }

  private Extent measure(boolean byParts, Function<Statement, List<Row>> select) {
    boolean hasTtl = !schema.storage().ttls().isEmpty();
    TableName name = schema.name();
    if (!byParts) {
      Statement count = Statement.of("extent", "SELECT count() FROM " + name.sql());
      return new Extent(null, select.apply(count.with(COUNT_SETTINGS)).get(0).number(0), hasTtl);
    }
    String sql = PARTS.formatted(series("partition_id"), name.condition());
    List<Row> series = select.apply(Statement.of("extent", sql));
    return new Extent(
        series.stream().collect(Collectors.toMap(row -> row.text(0), row -> row.number(1))),
        series.stream().mapToLong(row -> row.number(2)).sum(),
        hasTtl || series.stream().anyMatch(row -> row.number(3) == 1));
  }

  /** Returns SQL that picks the parts whose first or last block came after these. */
  private String partsAfter(Map<String, Long> lastBlocks, String block) {
    if (lastBlocks.isEmpty()) {
      return "1";
    }
    List<String> names = List.copyOf(lastBlocks.keySet());
    return "%s > transform(%s, [%s], %s::Array(Int64), toInt64(-1))"
        .formatted(
            block,
            series("_partition_id"),
            Sql.texts(names),
            names.stream().map(lastBlocks::get).toList());
  }

  /** Replicas number their blocks within each partition, and other tables across all. */
  private String series(String partition) {
    return schema.storage().engine().hasReplicas() ? partition : "materialize('all')";
  }

  private RowSearch rowSearch(Insert insert) {
    return new RowSearch(server, schema, insert.block());
  }
}
