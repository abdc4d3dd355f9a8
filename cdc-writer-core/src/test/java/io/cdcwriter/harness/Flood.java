package io.cdcwriter.harness;

import io.cdcwriter.BufferFullException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;

/** A program that opens tables and, once signalled, writes rows as fast as it may. */
final class Flood {
  /** The text of each row, in SQL. Lengths vary, as the cost of a row is not only its bytes. */
  static final String TEXT = "repeat(toString(id), id % 7 * 20)";

  private static final int PRODUCERS = 4;

  private final List<TableWriter> tables = new ArrayList<>();
  private final AtomicLong nextId = new AtomicLong();
  private final AtomicLong refusals = new AtomicLong();
  private final AtomicLong endId = new AtomicLong(Long.MAX_VALUE);
  private final long rowsOnceFull;

  private Flood(long rowsOnceFull) {
    this.rowsOnceFull = rowsOnceFull;
  }

  /** Takes the URL, the database, the number of tables, and how many rows follow a full buffer. */
  public static void main(String[] args) throws Exception {
    CountDownLatch signalled = new CountDownLatch(1);
    ChildJvm.onSignal(signalled::countDown);
    Flood flood = new Flood(Long.parseLong(args[3]));
    ExecutorService producers = Executors.newFixedThreadPool(PRODUCERS);
    try (CdcWriter cdc =
        ClickHouseCdc.builder()
            .url(args[0])
            .memoryBudget(64 << 20)
            .maxBlock(Duration.ofMillis(500))
            .backoff(Duration.ofMillis(100), Duration.ofSeconds(1))
            .build()) {
      for (int i = 0; i < Integer.parseInt(args[2]); i++) {
        flood.tables.add(cdc.table(args[1] + ".t" + i));
      }
      ChildJvm.report("open", flood.tables.size());
      signalled.await();
      Callable<Object> producer = Executors.callable(flood::produce);
      for (Future<Object> done : producers.invokeAll(Collections.nCopies(PRODUCERS, producer))) {
        done.get();
      }
      cdc.flush();
      ChildJvm.report("rows", flood.endId.get());
    } finally {
      producers.shutdownNow();
    }
  }

  private void produce() {
    for (long id = nextId.getAndIncrement(); id < endId.get(); id = nextId.getAndIncrement()) {
      String text = Long.toString(id).repeat((int) (id % 7 * 20));
      write(tables.get((int) (id % tables.size())), Change.upsert(Map.of("id", id, "text", text)));
    }
  }

  private void write(TableWriter table, Change change) {
    while (true) {
      try {
        table.write(change);
        return;
      } catch (BufferFullException full) {
        endId.compareAndSet(Long.MAX_VALUE, nextId.get() + rowsOnceFull);
        ChildJvm.report("full", refusals.incrementAndGet());
      }
    }
  }
}
