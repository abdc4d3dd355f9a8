package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.audit.table.BackgroundQueries;
import io.cdcwriter.internal.audit.table.Columns;
import io.cdcwriter.internal.audit.verify.SourceBatch.Unfit;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.RowHash;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the buckets of keys in which the source and the table differ, by the sums of their rows'
 * hashes. The server hashes both sides, so no type needs a second implementation. Equal rows with
 * unequal hashes, such as maps in another order, cost only a closer look.
 */
final class Buckets {
  private static final int COUNT = 1 << 16;

  /** What a decoded value takes beyond its bytes. */
  private static final int CELL_BYTES = 64;

  private final AuditedTable audited;
  private final BackgroundQueries queries;
  private final ComparedColumns layout;
  private final boolean hashesNull;
  private final String range;
  private final String bucket;
  private final long[] rows = new long[COUNT];
  private final long[] sums = new long[COUNT];
  private final BitSet differing = new BitSet(COUNT);
  private long sourceRows;
  private long tableRows;
  private long widestRow;

  /** Hears of a source row that lies in the key range, by its place among those asked about. */
  private interface Placed {
    void at(int index, int bucket, long hash);
  }

  Buckets(AuditedTable audited, BackgroundQueries queries, ComparedColumns layout) {
    this.queries = queries;
    this.audited = audited;
    this.layout = layout;
    hashesNull = audited.retry().call(audited.server()::version).atLeast(25, 8);
    range = KeyRange.condition(audited, layout.key().get(0));
    bucket = "toUInt16(" + RowHash.of(layout.key()) + " % " + COUNT + ")";
  }

  /**
   * Returns SQL for a hash of a row. The server hashes a column of scalars many times faster than
   * it formats rows, but its hash of other types does not tell all values apart.
   */
  private String hash(List<Column> columns) {
    List<String> parts = new ArrayList<>();
    List<Column> others = new ArrayList<>();
    for (Column column : columns) {
      String name = Sql.name(column.name());
      StorageType base = column.type().base();
      if (base instanceof StorageType.Fixed || base instanceof StorageType.Text) {
        boolean asItIs = hashesNull || !column.type().acceptsNull();
        parts.add(asItIs ? name : "ifNull(xxh3(" + name + "), 0)");
      } else {
        others.add(column);
      }
    }
    if (!others.isEmpty()) {
      parts.add(RowHash.bytes(others));
    }
    // Outside a tuple, one NULL would make the hash NULL.
    return "xxh3(tuple(" + String.join(", ", parts) + "))";
  }

  ComparedColumns layout() {
    return layout;
  }

  void add(SourceBatch batch) {
    BitSet unfit = new BitSet();
    place(
        batch,
        batch.liveRows(),
        layout.compared(),
        (index, standIn) -> unfit.set(index, unfit.get(index) || standIn instanceof Unfit),
        (index, at, hash) -> {
          sourceRows++;
          rows[at]++;
          sums[at] += hash;
          if (unfit.get(index)) {
            differing.set(at);
          }
        });
  }

  void subtractTable() {
    queries.finish();
    String sql =
        "SELECT %s, count(), sum(%s), max(byteSize(%s)) FROM %s WHERE %s AND %s GROUP BY %s"
            .formatted(
                bucket,
                hash(layout.compared()),
                Columns.sql(layout.fetched()),
                audited.visibleRows(),
                range,
                layout.live(),
                bucket);
    for (Row row : audited.retry().call(() -> audited.rows().select(audited.statement(sql)))) {
      int at = (int) row.number(0);
      tableRows += row.number(1);
      rows[at] -= row.number(1);
      sums[at] -= row.number(2);
      widestRow = Math.max(widestRow, row.number(3));
    }
    IntStream.range(0, COUNT).filter(at -> rows[at] != 0 || sums[at] != 0).forEach(differing::set);
  }

  boolean anyDiffers() {
    return !differing.isEmpty();
  }

  /** Returns the batch's rows that lie in buckets that differ. */
  int[] suspects(SourceBatch batch) {
    int[] live = batch.liveRows();
    IntStream.Builder found = IntStream.builder();
    place(
        batch,
        live,
        layout.key(),
        (index, standIn) -> {},
        (index, at, hash) -> {
          if (differing.get(at)) {
            found.add(live[index]);
          }
        });
    queries.finish();
    return found.build().toArray();
  }

  /** Streams the table's rows in the buckets that differ. It makes one attempt. */
  void fetch(String expressions, String from, String condition, Consumer<Row> found) {
    NativeBlock numbers =
        audited.block(
            List.of(Columns.plain("bucket", "UInt16")),
            differing.stream().mapToObj(List::<@Nullable Object>of).toList());
    // Reading hands on whole granules, whatever the block size. An ARRAY JOIN cuts them to it.
    String sql =
        "SELECT %s FROM %s ARRAY JOIN [0] AS _cdc_writer_cut WHERE %s AND %s AND %s"
            .formatted(expressions, from, range, condition, audited.inBatch(bucket));
    Map<String, String> blocks = Map.of("max_block_size", String.valueOf(rowsAtOnce()));
    audited.rows().select(audited.statement(sql).with(blocks).withBatch(numbers), found);
  }

  /** Returns how many rows may be decoded at a time. */
  int rowsAtOnce() {
    long rowBytes = 4 * widestRow + (long) CELL_BYTES * layout.fetched().size();
    return (int) Math.max(1, Math.min(8192, audited.stageBytes() / rowBytes));
  }

  long sourceRows() {
    return sourceRows;
  }

  long tableRows() {
    return tableRows;
  }

  private void place(
      SourceBatch batch,
      int[] chosen,
      List<Column> columns,
      BiConsumer<Integer, Object> standIns,
      Placed placed) {
    if (chosen.length == 0) {
      return;
    }
    // Or two blocks would be in memory at once.
    queries.finish();
    List<NativeBlock.Column> encoded = new ArrayList<>();
    columns.forEach(column -> encoded.add(batch.encode(column, chosen, standIns)));
    Column index = Columns.plain("_cdc_writer_row", "UInt32");
    List<List<@Nullable Object>> indexes =
        IntStream.range(0, chosen.length).mapToObj(List::<@Nullable Object>of).toList();
    encoded.addAll(audited.block(List.of(index), indexes).columns());
    NativeBlock block = new NativeBlock(chosen.length, encoded);
    String sql =
        "SELECT %s, %s, %s FROM %s WHERE %s"
            .formatted(index.name(), bucket, hash(columns), Statement.BATCH, range);
    queries.start(
        sql, block, row -> placed.at((int) row.number(0), (int) row.number(1), row.number(2)));
  }
}
