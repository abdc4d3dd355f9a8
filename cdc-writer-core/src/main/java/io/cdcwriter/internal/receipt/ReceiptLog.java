package io.cdcwriter.internal.receipt;

import io.cdcwriter.Version;
import io.cdcwriter.internal.buffer.Span;
import io.cdcwriter.internal.codec.column.Blocks;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.memory.ArrayPool;
import io.cdcwriter.internal.receipt.Receipt.Found;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Statement;
import java.math.BigInteger;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The receipts of one table, as one run reads them. Each call is one attempt.
 *
 * @param table its identity
 * @param name what it is called now
 */
record ReceiptLog(ReceiptTable receipts, String table, String name, UUID run) {
  static final int MAX_FOUND = 20_000;

  /** Beyond this, naming each stream would make a query too long. */
  private static final int MAX_STREAMS = 500;

  /** An open receipt's state is its latest; any other's is the most final that it has had. */
  private static final String STATE =
      "multiIf(max(state = 'CLEARED'), 'CLEARED', max(state = 'STORED'), 'STORED', argMax(state, at))";

  private static final String IS_VOID = STATE + " IN ('CLEARED', 'WITHDRAWN')";

  /** Copies what the table has got in other databases since it was last written in this one. */
  void followMoves() {
    for (TableName former : receipts.othersWith(table)) {
      receipts.execute(
          "INSERT INTO %s SELECT * FROM %s WHERE table_id = %s AND at > (SELECT max(at) %s)"
              .formatted(receipts.name().sql(), former.sql(), Sql.text(table), from()));
    }
  }

  /** Returns the table that had this one's name, unless this one has receipts of its own. */
  Optional<String> predecessor() {
    String sql =
        "SELECT table_id FROM %s WHERE table_name = %s AND (SELECT count() FROM (SELECT 1 %s LIMIT 1)) = 0 ORDER BY at DESC LIMIT 1"
            .formatted(receipts.name().sql(), Sql.text(name), from());
    List<String> found = new ArrayList<>();
    receipts.select(query(sql), true, row -> found.add(row.text(0)));
    return found.stream().findAny();
  }

  void inherit(String predecessor) {
    receipts.execute(
        "INSERT INTO %1$s SELECT * REPLACE (%2$s AS table_id) FROM (SELECT * FROM %1$s WHERE table_id = %3$s)"
            .formatted(receipts.name().sql(), Sql.text(table), Sql.text(predecessor)));
  }

  /** Returns how far other runs have come in each of these streams. */
  Map<Long, Version> furthest(Collection<Long> streams) {
    String sql =
        """
        SELECT stream, max(last) FROM (
          SELECT stream, max(last_position) AS last %s AND stream IN (%s)
          GROUP BY stream, id HAVING NOT %s AND argMax(run, at) != %s)
        GROUP BY stream\
        """
            .formatted(from(), join(streams.stream(), ", "), IS_VOID, own());
    Map<Long, Version> furthest = new HashMap<>();
    receipts.select(query(sql), true, row -> furthest.put(row.number(0), version(row, 1)));
    return furthest;
  }

  /** Returns the newest receipts within these spans, of this run too. */
  List<Found> within(List<Span> spans) {
    return find(within(spans, "1"), true);
  }

  /** Returns those of other runs. */
  List<Found> othersWithin(List<Span> spans) {
    String from = within(spans, "run != " + own());
    // Mostly there are none, and this costs the server a fraction of the whole query.
    List<Row> any = new ArrayList<>();
    receipts.select(query("SELECT 1 " + from + " LIMIT 1"), false, any::add);
    return any.isEmpty() ? List.of() : find(from, false);
  }

  private List<Found> find(String from, boolean insist) {
    String sql =
        """
        SELECT stream, min(first_position), max(last_position), id, argMax(run, at), %s, min(gapless),
          max(changes), max(rows_after), max(hashes.size0), max(state = 'INTERRUPTED'), min(at), max(at)
        %s GROUP BY stream, id HAVING NOT %s ORDER BY max(at) DESC LIMIT %s\
        """
            .formatted(STATE, from, IS_VOID, MAX_FOUND);
    List<Found> found = new ArrayList<>();
    receipts.select(query(sql), insist, row -> found.add(found(row)));
    return found;
  }

  private Found found(Row row) {
    Receipt receipt =
        new Receipt(
            table,
            name,
            new Span(row.number(0), version(row, 1), version(row, 2)),
            UUID.fromString(row.text(3)),
            UUID.fromString(row.text(4)),
            Receipt.State.valueOf(row.text(5)),
            Boolean.parseBoolean(row.text(6)),
            row.number(7),
            row.number(8));
    return new Found(
        receipt,
        row.number(9),
        row.number(10) == 1,
        Instant.parse(row.text(11)),
        Instant.parse(row.text(12)));
  }

  /** Has the server seek some changes' hashes in these receipts, and perhaps in newer ones. */
  void match(List<Found> found, List<Span.Listed> changes, boolean insist, Matches matches) {
    Instant oldest =
        found.stream().map(Found::firstAt).min(Comparator.naturalOrder()).orElseThrow();
    String since = "at >= toDateTime(" + oldest.getEpochSecond() + ")";
    String sql =
        """
        SELECT id, hash, count() FROM (SELECT id, hashes %s LIMIT 1 BY stream, id)
        ARRAY JOIN hashes AS hash WHERE hash IN (SELECT hash FROM %s) GROUP BY id, hash\
        """
            .formatted(within(Span.of(changes), "notEmpty(hashes) AND " + since), Statement.BATCH);
    long[] hashes = changes.stream().flatMapToLong(some -> Arrays.stream(some.hashes())).toArray();
    NativeBlock.Column column =
        Blocks.column("hash", "Int64", hashes.length, row -> hashes[row], new ArrayPool(0));
    receipts.select(
        query(sql).withBatch(new NativeBlock(hashes.length, List.of(column))),
        insist,
        row ->
            matches.add(
                (UUID) Objects.requireNonNull(row.values().get(0)),
                row.number(1),
                (int) row.number(2)));
  }

  /**
   * Returns the sizes that the table can have if a receipt's insert is stored. Its run may have
   * stored later ones too, and so may other runs. It is empty while one of theirs is open, and if
   * they wrote shortly before, since the count that the receipt builds on may lack their rows.
   */
  Set<Long> sizesWith(Found open) {
    String sql =
        """
        WITH fromUnixTimestamp64Micro(%1$s) AS announced, toUUID('%2$s') AS its_run,
          (SELECT min(at) %3$s AND run = toUUID('%2$s') AND state = 'SENDING') AS started,
          sumIf(size, NOT own AND outcome = 'STORED' AND latest >= announced) AS others
        SELECT arrayJoin(arrayMap(rows -> rows + others, groupArrayIf(after, own AND later AND after >= %4$s))) FROM (
          SELECT argMax(run, at) = its_run AS own, %5$s AS outcome, max(changes) AS size, max(at) AS latest,
            max(rows_after) AS after, max(hashes.size0 > 0 AND at >= announced) AS later
          %3$s AND at >= announced - INTERVAL 1 MINUTE GROUP BY id HAVING NOT %6$s)
        HAVING countIf(NOT own AND outcome != 'SKIPPED'
          AND if(latest >= announced, outcome != 'STORED', latest > started)) = 0\
        """
            .formatted(
                ChronoUnit.MICROS.between(Instant.EPOCH, open.firstAt()),
                open.receipt().run(),
                from(),
                open.receipt().rowsAfter(),
                STATE,
                IS_VOID);
    Set<Long> sizes = new HashSet<>();
    receipts.select(query(sql), true, row -> sizes.add(row.number(0)));
    return sizes;
  }

  /** Whether the table has this size if all its inserts are stored, and it has lost no row. */
  boolean addsUpTo(long rows) {
    String sql =
        """
        WITH argMin(after - size, (announced, after)) AS before
        SELECT before + sum(size) FROM (
          SELECT max(changes) AS size, max(rows_after) AS after, min(at) AS announced
          %s GROUP BY id HAVING size > 0 AND NOT %s)
        HAVING before >= 0\
        """
            .formatted(from(), IS_VOID);
    Set<Long> sizes = new HashSet<>();
    receipts.select(query(sql), true, row -> sizes.add(row.number(0)));
    return sizes.contains(rows);
  }

  /** Voids the receipts of the changes that were stored before this time. */
  void clear(Instant before) {
    String columns = "table_id, stream, first_position, last_position, id, run";
    receipts.execute(
        """
        INSERT INTO %1$s (%2$s, state) SELECT %2$s, 'CLEARED' %3$s AND state IN ('STORED', 'SKIPPED')
          AND at < fromUnixTimestamp64Micro(%4$s) AND id NOT IN (SELECT id %3$s AND state = 'CLEARED')\
        """
            .formatted(
                receipts.name().sql(),
                columns,
                from(),
                ChronoUnit.MICROS.between(Instant.EPOCH, before)));
  }

  /** Days without a write do not count, so that a replay is recognised after a long pause too. */
  void keepLastDays(int days) {
    String sql =
        "SELECT DISTINCT toString(toDate(at)) AS day %s ORDER BY day DESC LIMIT %s"
            .formatted(from(), days + 1);
    List<String> written = new ArrayList<>();
    receipts.select(query(sql), false, row -> written.add(row.text(0)));
    if (written.size() > days) {
      receipts.execute(
          "ALTER TABLE %s DELETE WHERE table_id = %s AND toDate(at) <= %s"
              .formatted(receipts.name().sql(), Sql.text(table), Sql.text(written.get(days))));
    }
  }

  private String within(List<Span> spans, String condition) {
    Stream<String> overlaps =
        spans.stream()
            .map(
                span ->
                    "stream = %s AND last_position >= toUInt128('%s') AND first_position <= toUInt128('%s')"
                        .formatted(span.stream(), span.first(), span.last()));
    return "%s AND (%s) AND %s"
        .formatted(from(), spans.size() > MAX_STREAMS ? "1" : join(overlaps, " OR "), condition);
  }

  private String from() {
    return "FROM " + receipts.name().sql() + " WHERE table_id = " + Sql.text(table);
  }

  private String own() {
    return "toUUID('" + run + "')";
  }

  private static String join(Stream<?> parts, String separator) {
    return parts.map(String::valueOf).collect(Collectors.joining(separator));
  }

  private static Statement query(String sql) {
    return Statement.of("receipts", sql);
  }

  private static Version version(Row row, int column) {
    return Version.of(new BigInteger(row.text(column)));
  }
}
