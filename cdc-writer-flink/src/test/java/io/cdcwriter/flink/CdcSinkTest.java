package io.cdcwriter.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.clickhouse.TableProperties;
import io.cdcwriter.clickhouse.WriterProperties;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Runs jobs on a MiniCluster. Their source has four partitions of numbers. */
@ExtendWith(ClickHouseExtension.class)
class CdcSinkTest {
  private static final long PARTITION = 400;
  private static final long ALL = 4 * PARTITION;
  private static final long KEYS = 50;

  /** Two checkpoints have completed by then, since the source sends 100 for each. */
  private static final long FAILS_AT = 250;

  // Flink copies a job's functions, so they reach the test through these.
  private static final Map<Long, Integer> timesSent = new ConcurrentHashMap<>();
  private static volatile TestDatabase db;

  @BeforeEach
  void reset(TestDatabase database) {
    db = database;
    timesSent.clear();
  }

  private static Map<String, String> login() {
    return Map.of(
        "url", db.url(), "credentials.user", db.user(), "credentials.password", db.password());
  }

  private static WriterProperties writer(String... more) {
    Map<String, String> properties = new HashMap<>(login());
    for (int i = 0; i < more.length; i += 2) {
      properties.put(more[i], more[i + 1]);
    }
    return WriterProperties.of(properties);
  }

  private static StreamExecutionEnvironment flink(int parallelism, Map<String, String> settings) {
    Configuration configuration = Configuration.fromMap(settings);
    configuration.setString("rest.bind-address", "127.0.0.1");
    configuration.setString("jobmanager.bind-host", "127.0.0.1");
    StreamExecutionEnvironment flink =
        StreamExecutionEnvironment.createLocalEnvironment(parallelism, configuration);
    flink.enableCheckpointing(100);
    return flink;
  }

  private static StreamExecutionEnvironment flinkWithoutRestarts() {
    return flink(4, Map.of("restart-strategy.type", "none"));
  }

  private static DataStream<Long> numbers(StreamExecutionEnvironment flink) {
    DataGeneratorSource<Long> source =
        new DataGeneratorSource<>(n -> n, ALL, RateLimiterStrategy.perCheckpoint(400), Types.LONG);
    return flink.fromSource(source, WatermarkStrategy.noWatermarks(), "numbers").uid("numbers");
  }

  private static Long failOnce(Long n) {
    if (timesSent.merge(n, 1, Integer::sum) == 1 && n == FAILS_AT) {
      throw new IllegalStateException("The planned failure");
    }
    return n;
  }

  private static void assertRestoredFromACheckpoint() {
    assertThat(timesSent).containsEntry(0L, 1).containsEntry(FAILS_AT, 2);
  }

  /** Fails the job if a checkpoint completes before the last change that it covers is stored. */
  private static final class CheckpointWitness
      implements MapFunction<Long, Long>, CheckpointedFunction, CheckpointListener {
    private static final long serialVersionUID = 1;

    private final HashMap<Long, Long> lastByCheckpoint = new HashMap<>();
    private long last = -1;

    @Override
    public Long map(Long n) {
      last = n;
      return n;
    }

    @Override
    public void initializeState(FunctionInitializationContext context) {}

    @Override
    public void snapshotState(FunctionSnapshotContext context) {
      lastByCheckpoint.put(context.getCheckpointId(), last);
    }

    @Override
    public void notifyCheckpointComplete(long checkpoint) {
      long n = lastByCheckpoint.getOrDefault(checkpoint, -1L);
      if (n >= 0) {
        String stored = db.value("SELECT max(_version) FROM t WHERE id = " + key(n));
        assertThat(Long.parseLong(stored)).isGreaterThan(n);
      }
    }
  }

  /** A key stays within its partition, as it does in Kafka. */
  private static long key(long n) {
    return n / PARTITION * KEYS + n % KEYS;
  }

  /** Each key is written, deleted, written and patched. The last change of some is a delete. */
  private static Change change(long n) {
    long round = n % PARTITION / KEYS;
    if (round % 4 == 1 || (round == 7 && n % 5 == 0)) {
      return Change.delete(n + 1, Map.of("id", key(n)));
    }
    return round % 4 == 3
        ? Change.patch(n + 1, Map.of("id", key(n), "b", n))
        : Change.upsert(n + 1, Map.of("id", key(n), "a", n, "b", 0));
  }

  @Test
  void aVersionedTableEndsExactAfterAFailedTask() throws Exception {
    String table = db.table("t");
    StreamExecutionEnvironment flink =
        flink(
            4,
            Map.of(
                "restart-strategy.type",
                "fixed-delay",
                "restart-strategy.fixed-delay.delay",
                "0s"));
    CdcSink<Long> sink =
        CdcSink.of(writer("linger", "1h"), (n, out) -> out.accept(table, change(n)));
    numbers(flink)
        .map(CdcSinkTest::failOnce)
        .map(new CheckpointWitness())
        .keyBy(CdcSinkTest::key)
        .sinkTo(sink.withTableOptions((name, options) -> options.createIfMissing(schema())));

    flink.execute();

    assertRestoredFromACheckpoint();
    Map<Long, String> expected = new TreeMap<>();
    LongStream.range(0, ALL)
        .filter(n -> n % PARTITION >= PARTITION - KEYS && n % 5 != 0)
        .forEach(n -> expected.put(key(n), key(n) + "\t" + (n - KEYS) + "\t" + n));
    assertThat(db.rows("SELECT id, a, b FROM t FINAL ORDER BY id"))
        .containsExactlyElementsOf(expected.values());
  }

  private static SourceSchema schema() {
    return new SourceSchema(
        List.of(new Field("id", "Int64"), new Field("a", "Int64"), new Field("b", "Int64")),
        List.of("id"));
  }

  @Test
  void anAppendOnlyTableGetsEachRowOnceThroughAFailureAndARescale(@TempDir Path checkpoints)
      throws Exception {
    db.execute(
        "CREATE TABLE t (n Int64) ENGINE = MergeTree ORDER BY n SETTINGS non_replicated_deduplication_window = 1000");
    Map<String, String> retained =
        Map.of(
            "restart-strategy.type", "none",
            "execution.checkpointing.dir", checkpoints.toUri().toString(),
            "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");

    assertThatThrownBy(() -> appendNumbers(flink(4, retained)))
        .hasRootCauseMessage("The planned failure");
    appendNumbers(
        flink(
            3,
            Map.of(
                "restart-strategy.type",
                "none",
                "execution.state-recovery.path",
                latest(checkpoints))));

    assertRestoredFromACheckpoint();
    assertThat(db.rows("SELECT n FROM t ORDER BY n"))
        .containsExactlyElementsOf(LongStream.range(0, ALL).mapToObj(Long::toString).toList());
  }

  private static void appendNumbers(StreamExecutionEnvironment flink) throws Exception {
    String table = db.table("t");
    CdcSink<Long> sink =
        CdcSink.of(
            writer("batchRows", "30", "linger", "20ms"),
            (n, out) ->
                out.accept(
                    table,
                    Change.upsert(Map.of("n", n)).withPosition("numbers-" + n / PARTITION, n)));
    numbers(flink).map(CdcSinkTest::awaitEarlierRows).map(CdcSinkTest::failOnce).sinkTo(sink);
    flink.execute();
  }

  /** So the restore sends rows again that are stored already. */
  private static Long awaitEarlierRows(Long n) throws InterruptedException {
    while (n == FAILS_AT && db.rows("SELECT n FROM t WHERE n = " + (n - 1)).isEmpty()) {
      Thread.sleep(20);
    }
    return n;
  }

  private static String latest(Path checkpoints) throws IOException {
    try (Stream<Path> files = Files.walk(checkpoints)) {
      return files
          .filter(file -> file.endsWith("_metadata"))
          .findAny()
          .orElseThrow()
          .toUri()
          .toString();
    }
  }

  @Test
  void aBadRowFailsTheJobUnlessThereIsADeadLetterTable() throws Exception {
    db.execute("CREATE TABLE t (id UInt8, v UInt64) ENGINE = ReplacingMergeTree(v) ORDER BY id");

    assertThatThrownBy(() -> writeIds(writer())).hasStackTraceContaining("TableStoppedException");
    writeIds(writer("deadLetterTable", db.table("letters")));

    assertThat(db.rows("SELECT id FROM t FINAL ORDER BY id"))
        .containsExactly("252", "253", "254", "255");
    assertThat(db.rows("SELECT version FROM letters ORDER BY version"))
        .containsExactly("256", "257", "258", "259");
  }

  private static void writeIds(WriterProperties writer) throws Exception {
    String table = db.table("t");
    StreamExecutionEnvironment flink = flinkWithoutRestarts();
    CdcSink<Long> sink =
        CdcSink.of(
            writer, (n, out) -> out.accept(table, Change.upsert(n, Map.of("id", n, "extra", 1))));
    flink
        .fromSequence(252, 259)
        .rebalance()
        .sinkTo(sink.withTableOptions(TableProperties.of(Map.of("exclude", "extra"))));
    flink.execute();
  }

  @Test
  void aJobIsCancelledWhileTheServerDoesNotAnswer() throws Exception {
    db.execute("CREATE TABLE t (id UInt64, v UInt64) ENGINE = ReplacingMergeTree(v) ORDER BY id");
    String table = db.table("t");
    CountDownLatch inserting = new CountDownLatch(1);
    try (FaultProxy proxy = FaultProxy.to(db.url())) {
      proxy.always(
          FaultProxy.inserts()
              .and(
                  request -> {
                    inserting.countDown();
                    return true;
                  }),
          Fault.silenceAfterCommit());
      StreamExecutionEnvironment flink = flinkWithoutRestarts();
      numbers(flink)
          .sinkTo(
              CdcSink.of(
                  writer("url", proxy.url()),
                  (n, out) -> out.accept(table, Change.upsert(n, Map.of("id", n)))));
      JobClient job = flink.executeAsync();
      inserting.await();

      Future<?> end = job.getJobExecutionResult();
      job.cancel().join();

      // A plain writer would wait a minute to close.
      assertThatThrownBy(() -> end.get(45, TimeUnit.SECONDS))
          .hasStackTraceContaining("Job was cancelled");
    }
  }

  @Test
  void aRefusedLoginFailsTheJobWithoutShowingThePassword() {
    String table = db.table("t");
    StreamExecutionEnvironment flink = flinkWithoutRestarts();
    CdcSink<Long> sink =
        CdcSink.of(
            writer("credentials.password", "hunter2"), (n, out) -> out.accept(table, change(n)));
    numbers(flink).sinkTo(sink);
    String plan = flink.getExecutionPlan();

    assertThatThrownBy(flink::execute)
        .hasStackTraceContaining("Cannot open")
        .satisfies(
            failure ->
                assertThat(ExceptionUtils.stringifyException(failure) + plan)
                    .doesNotContain("hunter2"));
  }

  public record Order(long id, String status, long lsn) {}

  /** The manual shows this body. */
  private static void writeOrders(
      DataStream<Order> orders, Map<String, String> settings, String table) {
    CdcSink<Order> sink =
        CdcSink.of(
            WriterProperties.of(settings), // url, credentials.user, credentials.password
            (order, out) -> out.accept(table, Change.upsert(order.lsn(), order)));
    orders.keyBy(Order::id).sinkTo(sink.withTableOptions(TableProperties.of(Map.of("key", "id"))));
  }

  @Test
  void theManualsJobStoresItsRecords() throws Exception {
    db.execute(
        "CREATE TABLE t (id Int64, status String, lsn Int64, v UInt64) ENGINE = ReplacingMergeTree(v) ORDER BY id");
    StreamExecutionEnvironment flink = flinkWithoutRestarts();
    writeOrders(
        flink.fromData(new Order(1, "paid", 8), new Order(1, "new", 7)), login(), db.table("t"));

    flink.execute();

    assertThat(db.rows("SELECT id, status FROM t FINAL")).containsExactly("1\tpaid");
  }
}
