package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Request;
import io.cdcwriter.testkit.TestDatabase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;

/** A database, a proxy in front of it, and writers that send only when they are flushed. */
@ExtendWith(ClickHouseExtension.class)
abstract class WriterTestBase extends TableTestBase {
  static final String WINDOW = " SETTINGS non_replicated_deduplication_window = 100";

  FaultProxy proxy;
  final List<DeadLetter> letters = new CopyOnWriteArrayList<>();
  private final List<CdcWriter> writers = new ArrayList<>();

  @BeforeEach
  void connect(TestDatabase shared) {
    db = database(shared);
    proxy = proxy();
  }

  FaultProxy proxy() {
    return FaultProxy.to(db.url());
  }

  /** Lets a test use another server than the shared one. */
  TestDatabase database(TestDatabase shared) {
    return shared;
  }

  @AfterEach
  void disconnect() {
    for (CdcWriter writer : writers) {
      try {
        writer.close();
      } catch (CdcException expected) {
        // Many tests leave a table stopped.
      }
    }
    proxy.close();
  }

  ClickHouseCdc.Builder builder() {
    return ClickHouseCdc.builder()
        .url(proxy.url())
        .credentials(db.user(), db.password())
        .linger(Duration.ofHours(1))
        .backoff(Duration.ofMillis(1), Duration.ofMillis(20))
        .retryFor(Duration.ofSeconds(30))
        .closeTimeout(Duration.ofSeconds(30));
  }

  CdcWriter open(ClickHouseCdc.Builder builder) {
    return closeAfterTest(builder.build());
  }

  CdcWriter closeAfterTest(CdcWriter writer) {
    writers.add(writer);
    return writer;
  }

  CdcWriter writer() {
    return open(builder());
  }

  CdcWriter writerWithSink() {
    return open(builder().deadLetters(letters::addAll));
  }

  /** Returns the name of the table {@code t}. */
  String t() {
    return db.table("t");
  }

  void createAppendOnly(String columns) {
    db.execute(
        "CREATE TABLE t (id UInt64, " + columns + ") ENGINE = MergeTree ORDER BY id" + WINDOW);
  }

  static Change upsert(long version, Object... namesAndValues) {
    return Change.upsert(version, row(namesAndValues));
  }

  /** Writes the changes to {@code t}, and flushes. */
  void write(CdcWriter cdc, Change... changes) {
    TableWriter table = cdc.table(t());
    List.of(changes).forEach(table::write);
    cdc.flush();
  }

  TableStoppedException stopOn(CdcWriter cdc, Change... changes) {
    TableStoppedException stop =
        catchThrowableOfType(TableStoppedException.class, () -> write(cdc, changes));
    assertThat(stop).as("the table's stop").isNotNull();
    return stop;
  }

  List<Long> letterVersions() {
    return letters.stream().map(letter -> letter.change().version().low()).toList();
  }

  static Predicate<Request> purpose(String purpose) {
    return FaultProxy.parameterIs("log_comment", "cdc-writer " + purpose);
  }

  static void await(String what, BooleanSupplier condition) {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(60);
    while (!condition.getAsBoolean()) {
      assertThat(System.nanoTime() - deadline).as("time left to wait for " + what).isNegative();
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
    }
  }
}
