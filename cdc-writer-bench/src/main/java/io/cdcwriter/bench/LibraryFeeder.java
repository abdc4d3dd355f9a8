package io.cdcwriter.bench;

import io.cdcwriter.CdcListener;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.RowWriter;
import io.cdcwriter.TableWriter;
import io.cdcwriter.bench.Column.Kind;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAccumulator;
import org.jspecify.annotations.Nullable;

/** This library with its default settings. Rows go to the tables in turn. */
final class LibraryFeeder implements Feeder, CdcListener {
  enum Input {
    MAP,
    TYPED
  }

  private interface Producer {
    void write(int row, long version);
  }

  private final CdcWriter cdc;
  private final List<TableWriter> tables;
  private final boolean versioned;
  private final ExecutorService pool;
  private final List<Callable<?>> shares = new ArrayList<>();
  private final LongAccumulator peak = new LongAccumulator(Math::max, 0);

  LibraryFeeder(
      Dataset data, Tables target, Input input, boolean allowDdl, int threads, int passes) {
    cdc = Logins.of(target.db().server()).writer().allowDdl(allowDdl).listener(this).build();
    tables = target.names().stream().map(cdc::table).toList();
    versioned = target.stores();
    pool = Executors.newFixedThreadPool(threads);
    // A table with a version column takes the version beside the row. For others it is a field.
    List<Column> all = data.source().columns();
    List<Column> fields = all.subList(0, all.size() - (target.hasVersionColumn() ? 1 : 0));
    int rows = data.source().rows();
    for (long thread = 0; thread < threads; thread++) {
      Producer producer = input == Input.MAP ? maps(data, fields) : typed(data, fields);
      int start = (int) (rows * thread / threads);
      int end = (int) (rows * (thread + 1) / threads);
      shares.add(
          Executors.callable(
              () -> {
                for (long pass = 0; pass < passes; pass++) {
                  for (int row = start; row < end; row++) {
                    producer.write(row, pass * rows + row + 1);
                  }
                }
              }));
    }
  }

  private Producer maps(Dataset data, List<Column> fields) {
    List<Map<String, @Nullable Object>> rows = data.maps(fields.size());
    return (row, version) ->
        tables
            .get(row % tables.size())
            .write(
                versioned ? Change.upsert(version, rows.get(row)) : Change.upsert(rows.get(row)));
  }

  private Producer typed(Dataset data, List<Column> fields) {
    List<@Nullable Object[]> rows = data.arrays();
    Kind[] kinds = fields.stream().map(Column::kind).toArray(Kind[]::new);
    String[] names = fields.stream().map(Column::name).toArray(String[]::new);
    List<RowWriter> writers = tables.stream().map(table -> table.rowWriter(names)).toList();
    return (row, version) -> {
      RowWriter out = writers.get(row % writers.size());
      @Nullable Object[] values = rows.get(row);
      for (int field = 0; field < kinds.length; field++) {
        set(out, field, kinds[field], values[field]);
      }
      if (versioned) {
        out.upsert(version);
      } else {
        out.upsert();
      }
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
    for (Future<?> share : shares.stream().map(pool::submit).toList()) {
      share.get();
    }
    cdc.flush();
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
