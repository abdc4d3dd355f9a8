package io.cdcwriter.bench;

import static java.util.Objects.requireNonNull;

import io.cdcwriter.CdcListener;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.RowWriter;
import io.cdcwriter.TableWriter;
import io.cdcwriter.bench.Column.Kind;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** This library with its default settings. Rows go to the tables in turn. */
final class LibraryFeeder implements Feeder, CdcListener {
  enum Input {
    MAP,
    OLD_IMAGE,
    /** Maps with positions in four streams, as a Kafka consumer polls them. */
    POSITIONS,
    /** Maps that hold their versions, and so serve for one pass only. */
    VERSION_FIELD,
    RECORD,
    TYPED
  }

  /**
   * How the library is used.
   *
   * @param flushes whether it flushes wherever a peer ends an insert
   * @param allowDdl without which a writer has no table for receipts
   */
  record Use(Input input, int threads, int passes, boolean flushes, boolean allowDdl) {}

  /** The fields of a source of 10 columns. */
  record Order(
      long pk,
      int account,
      String status,
      String name,
      @Nullable String note,
      BigDecimal price,
      double score,
      Instant placed,
      int deleted) {}

  private interface Producer {
    void write(int row, long version);
  }

  private final Source source;
  private final Tables target;
  private final Use use;
  private final ExecutorService pool;
  private final LongAccumulator peak = new LongAccumulator(Math::max, 0);

  /** Gives each thread its own producer. */
  private final Supplier<Producer> producers;

  private CdcWriter cdc;
  private List<TableWriter> tables;
  private List<Producer> ready = List.of();

  LibraryFeeder(Dataset data, Tables target, Use use) {
    this.source = data.source();
    this.target = target;
    this.use = use;
    pool = Executors.newFixedThreadPool(use.threads());
    // A table with a version column takes the version beside the row. For others it is a field.
    List<Column> all = source.columns();
    List<Column> fields = all.subList(0, all.size() - (target.hasVersionColumn() ? 1 : 0));
    producers =
        switch (use.input()) {
          case MAP -> shared(maps(data.maps(fields.size())));
          case POSITIONS -> shared(positioned(data.maps(fields.size())));
          case VERSION_FIELD -> shared(withVersionField(data.maps(all.size())));
          case OLD_IMAGE ->
              shared(updates(data.oldImages(fields.size()), data.maps(fields.size())));
          case RECORD -> shared(records(data.arrays().stream().map(LibraryFeeder::order).toList()));
          case TYPED -> () -> typed(data.arrays(), fields);
        };
    open();
  }

  private void open() {
    cdc = target.login().writer().allowDdl(use.allowDdl()).listener(this).build();
    tables = target.names().stream().map(this::table).toList();
    ready = Stream.generate(producers).limit(use.threads()).toList();
  }

  private TableWriter table(String name) {
    return target.layout().sortsByMore() ? cdc.table(name, t -> t.key("pk")) : cdc.table(name);
  }

  /** A writer that reads back must not know the keys and versions from the last sample. */
  @Override
  public void prepare() {
    if (source.changes().preloaded && use.input() != Input.OLD_IMAGE) {
      cdc.close();
      open();
    }
  }

  private static Supplier<Producer> shared(Producer producer) {
    return () -> producer;
  }

  private void send(int row, Change change) {
    tables.get(row % tables.size()).write(change);
  }

  private Producer maps(List<Map<String, @Nullable Object>> rows) {
    Changes changes = source.changes();
    return (row, version) ->
        send(
            row,
            changes.isPatch(row)
                ? Change.patch(version, rows.get(row))
                : Change.upsert(version, rows.get(row)));
  }

  private Producer positioned(List<Map<String, @Nullable Object>> rows) {
    List<String> streams = List.of("orders-0", "orders-1", "orders-2", "orders-3");
    return (row, version) ->
        send(row, Change.upsert(rows.get(row)).withPosition(streams.get(row / 500 % 4), version));
  }

  private Producer withVersionField(List<Map<String, @Nullable Object>> rows) {
    return (row, version) -> send(row, Change.upsert(rows.get(row)));
  }

  private Producer updates(
      List<Map<String, @Nullable Object>> before, List<Map<String, @Nullable Object>> after) {
    return (row, version) -> send(row, Change.update(version, before.get(row), after.get(row)));
  }

  private Producer records(List<Order> rows) {
    return (row, version) -> send(row, Change.upsert(version, rows.get(row)));
  }

  private static Order order(@Nullable Object[] row) {
    return new Order(
        (Long) requireNonNull(row[0]),
        (Integer) requireNonNull(row[1]),
        (String) requireNonNull(row[2]),
        (String) requireNonNull(row[3]),
        (String) row[4],
        (BigDecimal) requireNonNull(row[5]),
        (Double) requireNonNull(row[6]),
        (Instant) requireNonNull(row[7]),
        (Integer) requireNonNull(row[8]));
  }

  private Producer typed(List<@Nullable Object[]> rows, List<Column> fields) {
    Kind[] kinds = fields.stream().map(Column::kind).toArray(Kind[]::new);
    RowWriter out =
        tables.get(0).rowWriter(fields.stream().map(Column::name).toArray(String[]::new));
    return (row, version) -> {
      @Nullable Object[] values = rows.get(row);
      for (int field = 0; field < kinds.length; field++) {
        set(out, field, kinds[field], values[field]);
      }
      out.upsert(version);
    };
  }

  private static void set(RowWriter out, int field, Kind kind, @Nullable Object value) {
    if (value == null) {
      out.set(field, null);
      return;
    }
    switch (kind) {
      case LONG -> out.setLong(field, (Long) value);
      case INT -> out.setLong(field, (Integer) value);
      case DOUBLE -> out.setDouble(field, (Double) value);
      case INSTANT -> out.setEpochMicros(field, ((Instant) value).toEpochMilli() * 1000);
      case DECIMAL, TEXT -> out.set(field, value);
    }
  }

  @Override
  public void write() throws InterruptedException, ExecutionException {
    for (Future<?> share :
        IntStream.range(0, use.threads())
            .mapToObj(i -> pool.submit(() -> writeShare(i)))
            .toList()) {
      share.get();
    }
    cdc.flush();
  }

  private void writeShare(int thread) {
    Producer producer = ready.get(thread);
    long rows = source.rows();
    int start = (int) (rows * thread / use.threads());
    int end = (int) (rows * (thread + 1) / use.threads());
    for (long pass = 0; pass < use.passes(); pass++) {
      long firstVersion = source.first() + pass * rows + 1;
      for (int row = start; row < end; row++) {
        producer.write(row, firstVersion + row);
        if (use.flushes() && (row + 1) % source.batch() == 0) {
          cdc.flush();
        }
      }
    }
  }

  @Override
  public void onBatch(String table, int rows, long bytes, Duration took) {
    // Stats cover every table, so reading them after each table's batch would be a load itself.
    if (table.endsWith("_0")) {
      peak.accumulate(cdc.stats().bufferedBytes());
    }
  }

  @Override
  public long peakBufferedBytes() {
    return peak.get();
  }

  @Override
  public void close() {
    pool.shutdownNow();
    cdc.close();
  }
}
