package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.cdcwriter.BufferFullException;
import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Stats;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.clickhouse.SkippingClock;
import io.cdcwriter.testkit.ClickHouseServer;
import io.cdcwriter.testkit.KillableServer;
import io.cdcwriter.testkit.TestDatabase;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** However long the server is away, and however many tables wait for it. */
class OutageTest extends WriterTestBase {
  private final SkippingClock clock = new SkippingClock();
  private final KillableServer server = ClickHouseServer.startKillable();

  @Override
  TestDatabase database(TestDatabase shared) {
    return server.createDatabase();
  }

  @Override
  @AfterEach
  void disconnect() {
    super.disconnect();
    server.close();
  }

  private ClickHouseCdc.Builder defaults() {
    return ClickHouseCdc.builder()
        .url(proxy.url())
        .backoff(Duration.ofMillis(5), Duration.ofMillis(100));
  }

  private long retries(CdcWriter cdc) {
    return cdc.stats().tables().get(t()).retries().values().stream().mapToLong(n -> n).sum();
  }

  /** Kills the server after it has stored the next insert, and before the writer hears of that. */
  private void killDuringTheNextInsert() {
    proxy.once(
        purpose("insert"),
        exchange -> {
          exchange.forward(exchange.request());
          server.kill();
        });
  }

  @Test
  void writingGoesOnAfterADayAndMeanwhilePushesBack() {
    createAppendOnly("s String");
    CdcWriter cdc =
        closeAfterTest(
            clock.build(defaults().memoryBudget(1 << 20).maxBlock(Duration.ofMillis(300))));
    TableWriter table = cdc.table(t());
    killDuringTheNextInsert();
    AtomicInteger accepted = new AtomicInteger();
    BufferFullException full =
        catchThrowableOfType(
            BufferFullException.class,
            () -> {
              for (int id = 1; ; accepted.set(id++)) {
                table.write(upsert(id, "id", id, "s", "x".repeat(1000)));
              }
            });
    assertThat(full.isRetriable()).isTrue();
    await("a retry", () -> retries(cdc) > 0);

    clock.skip(Duration.ofDays(1));
    long before = retries(cdc);
    await("more retries", () -> retries(cdc) > before + 2);
    assertThatThrownBy(() -> cdc.flush(Duration.ofMillis(50)))
        .isInstanceOfSatisfying(CdcException.class, e -> assertThat(e.isRetriable()).isTrue());
    assertThat(cdc.stats().tables().get(t()).state()).isEqualTo(Stats.State.STALLED);
    assertThat(cdc.stats().bufferedBytes()).isLessThan(2 << 20);

    server.start();
    cdc.flush();
    assertThat(rows("id", "t"))
        .isEqualTo(IntStream.rangeClosed(1, accepted.get()).mapToObj(String::valueOf).toList());
  }

  @Test
  void aTableThatRetryForHasStoppedIsResumed() {
    createAppendOnly("s String");
    CdcWriter cdc =
        closeAfterTest(clock.build(defaults().batchRows(1).retryFor(Duration.ofMinutes(5))));
    killDuringTheNextInsert();
    cdc.table(t()).write(upsert(1, "id", 1));
    cdc.table(t()).write(upsert(2, "id", 2));
    await("a retry", () -> retries(cdc) > 0);

    clock.skip(Duration.ofMinutes(6));
    assertThat(stopOn(cdc).inDoubt()).isTrue();
    server.start();
    cdc.resume();
    write(cdc, upsert(3, "id", 3));

    assertThat(rows("id", "t")).containsExactly("1", "2", "3");
  }

  @Test
  void aThousandBusyTablesShareAFewThreads() {
    int tables = 1000;
    for (int i = 0; i < tables; i++) {
      db.execute(
          "CREATE TABLE t"
              + i
              + " (id UInt64, v UInt64) ENGINE = ReplacingMergeTree(v) ORDER BY id");
    }
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    int before = threads.getThreadCount();
    threads.resetPeakThreadCount();
    CdcWriter cdc =
        open(
            ClickHouseCdc.builder()
                .url(db.url())
                .backoff(Duration.ofMillis(200), Duration.ofSeconds(1)));
    IntConsumer writeAll =
        id ->
            IntStream.range(0, tables)
                .forEach(i -> cdc.table(db.table("t" + i)).write(upsert(id, "id", id)));

    writeAll.accept(1);
    cdc.flush();
    server.kill();
    writeAll.accept(2);
    await(
        "every table to retry",
        () -> cdc.stats().tables().values().stream().noneMatch(table -> table.retries().isEmpty()));
    server.start();
    cdc.flush();

    assertThat(threads.getPeakThreadCount() - before).isLessThanOrEqualTo(64);
    assertThat(select("SELECT id, uniqExact(_table) FROM merge('^t') GROUP BY id ORDER BY id"))
        .containsExactly("1 1000", "2 1000");
  }
}
