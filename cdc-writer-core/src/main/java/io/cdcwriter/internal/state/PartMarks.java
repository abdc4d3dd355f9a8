package io.cdcwriter.internal.state;

import static io.cdcwriter.internal.schema.Schema.FIRST_BLOCK;
import static io.cdcwriter.internal.schema.Schema.LAST_BLOCK;

import io.cdcwriter.Version;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.Statement;
import java.math.BigInteger;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Blocks that a table held at some moment, such as its truncate. {@code TRUNCATE TABLE} changes no
 * definition, so only their absence shows it. A merge, a mutation, a rename and a fetch all keep a
 * block's number in the name of its part.
 *
 * <p>A TTL, a cleanup or {@code DROP PARTITION} that removes all those blocks looks the same. A
 * replay still ends right, since it brings its truncate again.
 */
record PartMarks(List<Block> blocks) {
  static final PartMarks NONE = new PartMarks(List.of());

  /** The newest partitions are the last that a TTL or a DROP PARTITION takes. */
  private static final int PARTITIONS = 16;

  /**
   * One block of one shard.
   *
   * @param version its part has a row at or above it. A server that restarts with an empty table
   *     uses the numbers again, and the rows of a reload must not pass for the old ones.
   */
  record Block(long shard, String partition, long number, BigInteger version) {}

  /** Returns none for a table without rows or tombstones. */
  static PartMarks read(Server server, Schema schema, Version truncate) {
    // The older rows of an append-only table are about to go, and their parts with them.
    String lasting =
        schema.isKeyed()
            ? "1"
            : version(schema) + " >= " + TruncateStatement.literal(schema, truncate.toBigInteger());
    String sql =
        """
        SELECT toInt64(%1$s) AS _mark_shard, toString(_partition_id) AS _mark_partition,
          argMax(%2$s, %3$s), toString(max(%3$s))
        FROM %4$s WHERE %6$s
        GROUP BY _mark_shard, _mark_partition ORDER BY _mark_partition DESC LIMIT %5$s\
        """
            .formatted(
                shard(schema),
                LAST_BLOCK,
                version(schema),
                schema.name().sql(),
                PARTITIONS,
                lasting);
    BigInteger tombstones = TruncateStatement.tombstoneVersion(truncate);
    return select(server, schema, sql, row -> new BigInteger(row.text(3)).min(tombstones));
  }

  /** Returns the last block of the partitions with the highest ones. It reads no whole part. */
  static PartMarks latest(Server server, Schema schema) {
    String sql =
        """
        SELECT toInt64(%s) AS _mark_shard, toString(_partition_id) AS _mark_partition,
          max(%s) AS _mark_block FROM %s WHERE _part_offset < 1024
        GROUP BY _mark_shard, _mark_partition ORDER BY _mark_block DESC LIMIT %s\
        """
            .formatted(shard(schema), LAST_BLOCK, schema.name().sql(), PARTITIONS);
    return select(server, schema, sql, row -> BigInteger.ZERO);
  }

  private static PartMarks select(
      Server server, Schema schema, String sql, Function<Row, BigInteger> version) {
    List<Row> rows = new ConsistentReads(server, schema).select(Statement.of("state", sql));
    return new PartMarks(
        rows.stream()
            .map(row -> new Block(row.number(0), row.text(1), row.number(2), version.apply(row)))
            .toList());
  }

  /** Whether the table may still have a part from when these were its {@link #latest}. */
  boolean orOlderAreIn(Server server, Schema schema) {
    String parts =
        anyBlock(
            block ->
                "_partition_id = %s AND %s <= %s"
                    .formatted(Sql.text(block.partition), FIRST_BLOCK, block.number));
    if (blocks.size() == PARTITIONS) {
      // The partitions that were left out had no block above the lowest of these.
      parts += " OR %s <= %s".formatted(FIRST_BLOCK, blocks.get(PARTITIONS - 1).number);
    }
    return ConsistentReads.hasRow(server, schema, "state", "WHERE " + parts);
  }

  /** Whether the table still holds any of them. */
  boolean areIn(Server server, Schema schema) {
    // The first condition names only the part, so that the server reads no other.
    String parts = anyBlock(PartMarks::inPart);
    String rows =
        anyBlock(
            block ->
                "%s AND %s = %s AND %s >= %s"
                    .formatted(
                        inPart(block),
                        shard(schema),
                        block.shard,
                        version(schema),
                        TruncateStatement.literal(schema, block.version)));
    return ConsistentReads.hasRow(
        server, schema, "state", "WHERE (%s) AND (%s)".formatted(parts, rows));
  }

  private String anyBlock(Function<Block, String> condition) {
    return blocks.stream().map(condition).collect(Collectors.joining(") OR (", "(", ")"));
  }

  private static String inPart(Block block) {
    return "_partition_id = %s AND %s BETWEEN %s AND %s"
        .formatted(Sql.text(block.partition), block.number, FIRST_BLOCK, LAST_BLOCK);
  }

  private static String shard(Schema schema) {
    return schema.isDistributed() ? "_shard_num" : "0";
  }

  private static String version(Schema schema) {
    return Sql.name(TruncateStatement.version(schema).orElseThrow().name());
  }

  boolean isEmpty() {
    return blocks.isEmpty();
  }

  static PartMarks parse(String text) {
    return new PartMarks(
        Stream.of(text.split(","))
            .filter(block -> !block.isEmpty())
            .map(block -> block.split(":"))
            .map(
                f ->
                    new Block(
                        Long.parseLong(f[0]), f[1], Long.parseLong(f[2]), new BigInteger(f[3])))
            .toList());
  }

  String text() {
    return blocks.stream()
        .map(
            block -> block.shard + ":" + block.partition + ":" + block.number + ":" + block.version)
        .collect(Collectors.joining(","));
  }
}
