package io.cdcwriter.connect;

import static io.cdcwriter.connect.Source.LARGE;
import static io.cdcwriter.connect.Source.TEXT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.TableStoppedException;
import io.cdcwriter.connect.internal.sink.Position;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Tasks that are driven as Connect drives them, in orders that a real cluster rarely shows. */
@ExtendWith(ClickHouseExtension.class)
class SinkTest {
  private static final Map<String, String> PLAIN = Map.of("input.format", "json");

  private TestDatabase db;
  private final Source source = new Source(TEXT);
  private final List<Task> tasks = new ArrayList<>();
  private final Map<Long, String> queue = new ConcurrentSkipListMap<>();
  private final ErrantRecordReporter reporter =
      (record, error) -> {
        queue.put(record.kafkaOffset(), error.getMessage());
        return CompletableFuture.completedFuture(null);
      };

  @BeforeEach
  void useDatabase(TestDatabase db) {
    this.db = db;
  }

  @AfterEach
  void stopTasks() {
    tasks.forEach(task -> task.sink.stop());
  }

  /** A task that owns one partition of the topic {@code t}. */
  private final class Task {
    final SinkTask sink = new ClickHouseSinkTask();
    final List<Long> pauses = new ArrayList<>();
    final TopicPartition partition = new TopicPartition("t", tasks.size());
    long next;

    Task(Map<String, String> extra, ErrantRecordReporter reporter) {
      Map<String, String> settings = new HashMap<>(extra);
      settings.putIfAbsent("clickhouse.url", db.url());
      settings.putIfAbsent("clickhouse.user", db.user());
      settings.putIfAbsent("clickhouse.password", db.password());
      settings.put("clickhouse.database", db.name());
      InvocationHandler context =
          (self, method, args) ->
              switch (method.getName()) {
                case "timeout" -> pauses.add((Long) args[0]);
                case "errantRecordReporter" -> reporter;
                default -> throw new NoSuchMethodError(method.getName());
              };
      Class<?>[] types = {SinkTaskContext.class};
      sink.initialize(
          (SinkTaskContext) Proxy.newProxyInstance(getClass().getClassLoader(), types, context));
      sink.start(settings);
      tasks.add(this);
    }

    SinkRecord record(Object key, Object value) {
      return new SinkRecord("t", partition.partition(), null, key, null, value, next++);
    }

    SinkRecord record(JsonEvent event) {
      SinkRecord record = record(event.key(), event.value());
      event.headers().forEach(record.headers()::addString);
      return record;
    }

    SinkRecord row(String json) {
      return record(null, Source.json(json).getBytes(UTF_8));
    }

    Task put(JsonEvent... events) {
      for (JsonEvent event : events) {
        sink.put(List.of(record(event)));
      }
      return this;
    }

    /** Returns the offset that Connect may commit now, or 0. */
    long commit() {
      OffsetAndMetadata safe =
          sink.preCommit(Map.of(partition, new OffsetAndMetadata(next))).get(partition);
      return safe == null ? 0 : safe.offset();
    }

    void settle() {
      Await.until("the task commits " + next, () -> commit() == next);
    }
  }

  private List<String> rows() {
    return db.rows("SELECT id, s FROM t FINAL ORDER BY id");
  }

  private void createLog() {
    db.execute(
        "CREATE TABLE t (id UInt8, s String) ENGINE = MergeTree ORDER BY id"
            + " SETTINGS non_replicated_deduplication_window = 1000");
  }

  @Test
  void recordsThatComeAgainAfterARebalanceAreStoredOnce() {
    createLog();
    Task first = new Task(PLAIN, null);
    List<SinkRecord> records =
        Stream.generate(() -> first.row("{'id':1,'s':'a'}")).limit(9).toList();
    first.sink.put(records.subList(0, 4));
    first.sink.close(List.of(first.partition));
    first.sink.put(records.subList(3, 6));
    first.settle();

    Task second = new Task(PLAIN, null);
    second.sink.put(records.subList(2, 9));
    second.next = 9;
    second.settle();

    assertThat(db.rows("SELECT id, s, count() FROM t GROUP BY ALL")).containsExactly("1\ta\t9");
  }

  @Test
  void eventsThatTheConnectorSendsAgainAtNewOffsetsCountOnce() {
    db.execute(
        "CREATE TABLE t (id Int64, s String, v UInt128, d UInt8) ENGINE = ReplacingMergeTree(v, d) ORDER BY id",
        "CREATE TABLE history (s String) ENGINE = MergeTree ORDER BY s SETTINGS non_replicated_deduplication_window = 100",
        "CREATE MATERIALIZED VIEW keeping TO history AS SELECT s FROM t");
    JsonEvent a = source.postgres(101).create(1, "'s':'a'");
    JsonEvent b = source.postgres(102).update(1, "'s':'b'");
    JsonEvent c = source.postgres(103).update(1, "'s':'c'");

    new Task(Map.of(), null).put(a, b, a, b, c).settle();

    assertThat(db.rows("SELECT s FROM history ORDER BY s")).containsExactly("a", "b", "c");
  }

  @Test
  void anOutageAtATablesFirstRecordIsWaitedOut() {
    createLog();
    try (FaultProxy proxy = FaultProxy.to(db.url())) {
      Task task = new Task(Map.of("input.format", "json", "clickhouse.url", proxy.url()), null);
      List<SinkRecord> batch = List.of(task.row("{'id':1,'s':'a'}"));
      proxy.always(FaultProxy.any(), Fault.reset());
      assertThatThrownBy(() -> task.sink.put(batch)).isInstanceOf(RetriableException.class);
      assertThat(task.pauses).containsExactly(100L);

      proxy.heal();
      task.sink.put(batch);
      task.settle();
    }
    assertThat(db.rows("SELECT id, s FROM t")).containsExactly("1\ta");
  }

  @Test
  void outageHoldsOffsetsAndRedeliveryAddsNoDuplicate() {
    createLog();
    try (FaultProxy proxy = FaultProxy.to(db.url())) {
      Task task =
          new Task(
              Map.of(
                  "input.format", "json",
                  "clickhouse.url", proxy.url(),
                  "clickhouse.memory.bytes", "4194304"),
              null);
      proxy.always(FaultProxy.inserts(), Fault.reset());
      List<SinkRecord> batch = new ArrayList<>();
      List<String> expected = new ArrayList<>();
      for (int id = 0; id < 100; id++) {
        batch.add(task.row("{'id':" + id + ",'s':'" + "x".repeat(100_000) + "'}"));
        expected.add(id + "\t100000");
      }
      assertThatThrownBy(() -> task.sink.put(batch)).isInstanceOf(RetriableException.class);
      task.next = 1;
      assertThat(task.commit()).isZero();

      proxy.heal();
      Await.until("the batch is taken", () -> accepts(task, batch));
      task.next = batch.size();
      task.settle();
      assertThat(db.rows("SELECT id, length(s) FROM t ORDER BY id")).isEqualTo(expected);
    }
  }

  private static boolean accepts(Task task, List<SinkRecord> batch) {
    try {
      task.sink.put(batch);
      return true;
    } catch (RetriableException e) {
      return false;
    }
  }

  @Test
  void badRecordsGoToTheQueueAndOffsetsPassThem() {
    createLog();
    Task task = new Task(PLAIN, reporter);
    task.sink.put(
        List.of(
            task.row("{'id':1,'s':'a'}"),
            task.row("{'id':300,'s':'b'}"),
            task.row("{'id':"),
            task.record(null, new byte[] {'{', (byte) 0xFF, '}'}),
            task.record(null, null),
            task.row("{'id':2,'s':'c'}")));
    task.settle();
    assertThat(db.rows("SELECT * FROM t ORDER BY id")).containsExactly("1\ta", "2\tc");
    assertThat(queue.keySet()).containsExactly(1L, 2L, 3L, 4L);
    assertThat(queue.get(1L)).contains("id", "UInt8").doesNotContain("300");
  }

  @Test
  void badRowWithoutAWorkingQueueFailsTheTaskAndHoldsItsOffset() {
    createLog();
    ErrantRecordReporter broken =
        (record, error) -> CompletableFuture.failedFuture(new IOException());
    for (Task task : List.of(new Task(PLAIN, null), new Task(PLAIN, broken))) {
      task.sink.put(List.of(task.row("{'id':300}")));
      Await.until("the task fails", () -> task.commit() == 0 && failure(task) != null);
      assertThat(task.commit()).isZero();
    }
    assertThat(failure(tasks.get(0))).hasMessageContainingAll("t-0 at offset 0", "UInt8");
  }

  private static ConnectException failure(Task task) {
    try {
      task.sink.put(List.of());
      return null;
    } catch (RetriableException e) {
      return null;
    } catch (ConnectException e) {
      return e;
    }
  }

  private static void assertWaits(Task task, List<SinkRecord> batch, String reason) {
    assertThatThrownBy(() -> task.sink.put(batch))
        .isInstanceOf(RetriableException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void aLimitEndsTheWaitForAStoppedTableAndForTheServer() {
    createLog();
    try (FaultProxy proxy = FaultProxy.to(db.url())) {
      Map<String, String> limited =
          Map.of(
              "input.format",
              "json",
              "clickhouse.url",
              proxy.url(),
              "clickhouse.retry.for.ms",
              "300");
      proxy.always(FaultProxy.inserts(), Fault.beforeCommit(Reply.error(202, "Too many queries")));
      Map.of("{'id':1,'n':7}", "ADD COLUMN", "{'id':1}", "Too many queries")
          .forEach(
              (row, reason) -> {
                Task task = new Task(limited, null);
                task.sink.put(List.of(task.row(row)));
                Await.until("the task fails", () -> task.commit() == 0 && failure(task) != null);
                assertThat(failure(task)).hasMessageContaining(reason);
              });
    }
    assertThat(db.rows("SELECT id FROM t")).isEmpty();
  }

  @Test
  void rowsInDoubtFailTheTask() {
    db.execute("CREATE TABLE t (id UInt8) ENGINE = MergeTree ORDER BY id");
    try (FaultProxy proxy = FaultProxy.to(db.url())) {
      proxy.once(FaultProxy.inserts(), Fault.afterCommit(Reply.error(99_999, "Never heard of")));
      Task task =
          new Task(
              Map.of(
                  "input.format",
                  "json",
                  "clickhouse.url",
                  proxy.url(),
                  "table.accept.findings",
                  "NO_DEDUPLICATION"),
              null);
      task.sink.put(List.of(task.row("{'id':1}")));
      Await.until("the task fails", () -> task.commit() == 0 && failure(task) != null);
      assertThat(failure(task).getCause())
          .matches(stop -> ((TableStoppedException) stop).inDoubt());
    }
    assertThat(db.rows("SELECT id FROM t")).containsExactly("1");
  }

  @Test
  void anOutageInTheMiddleOfABatchKeepsTheTaskPollingAndAKeyChangeWhole() {
    try (FaultProxy proxy = FaultProxy.to(db.url())) {
      Task task = new Task(Map.of("clickhouse.url", proxy.url()), null);
      task.put(source.postgres(10).create(1, "'s':'large'"));
      List<JsonEvent> halves = source.postgres(20).move(1, 2, "'s':" + LARGE);
      task.put(halves.get(0));
      List<SinkRecord> batch =
          List.of(
              task.record(halves.get(1)),
              task.record(source.table("u").postgres(30).create(5, "'s':'u'")));
      proxy.always(FaultProxy.sqlContains("debezium.table.u"), Fault.reset());
      assertWaits(task, batch, "_cdc_writer_state");
      task.next = 2;
      Await.until("the task commits", () -> task.commit() > 0);
      assertThat(task.commit()).isEqualTo(1);

      proxy.heal();
      task.sink.put(batch);
      task.next = 4;
      task.settle();
    }
    assertThat(rows()).containsExactly("2\tlarge");
    assertThat(db.rows("SELECT id, s FROM u")).containsExactly("5\tu");
  }

  @Test
  void aTopicThatTurnsUnreadableFailsTheTask() {
    createLog();
    Task task =
        new Task(Map.of("input.format", "json", "clickhouse.bad.rows.tolerated", "3"), reporter);
    for (int id = 0; id < 5; id++) {
      task.sink.put(List.of(task.row("{"), task.row("{'id':" + id + "}")));
    }
    task.settle();
    List<SinkRecord> batch = Stream.generate(() -> task.row("{")).limit(10).toList();

    assertThatThrownBy(() -> task.sink.put(batch))
        .isExactlyInstanceOf(ConnectException.class)
        .hasMessageContainingAll("t-0 at offset 13", "clickhouse.bad.rows.share");
    assertThat(queue.keySet()).containsExactly(0L, 2L, 4L, 6L, 8L, 10L, 11L, 12L);
    assertThat(db.rows("SELECT id FROM t ORDER BY id")).containsExactly("0", "1", "2", "3", "4");
  }

  @Test
  void aWorkerWhoseRecordsLackTheirOriginalTopicIsRefused() {
    assertThatThrownBy(() -> Position.requireKnown(ConnectRecord.class))
        .hasMessageContaining("3.6");
  }

  @Test
  void offsetsCanBeVersionsAndStructsKeepTheirNulls() {
    db.execute(
        "CREATE TABLE t (id Int32, s Nullable(String), v UInt64, d UInt8)"
            + " ENGINE = ReplacingMergeTree(v, d) ORDER BY id");
    Schema schema =
        SchemaBuilder.struct()
            .field("id", Schema.INT32_SCHEMA)
            .field("s", SchemaBuilder.string().optional().defaultValue("default").build())
            .build();
    Task task =
        new Task(
            Map.of("input.format", "json", "json.version", "offset", "columns.exclude", "t.note"),
            null);
    task.sink.put(
        List.of(
            task.row("{'id':1,'s':'a','note':1}"),
            task.row("{'id':2,'s':'b'}"),
            task.record("{\"id\":1}", null),
            task.record(null, new Struct(schema).put("id", 2))));
    task.settle();
    assertThat(rows()).containsExactly("2\t\\N");
  }

  @Test
  void truncateReachesRowsThatALaggingTaskWritesLater() {
    Task ahead = new Task(Map.of(), null);
    Task behind = new Task(Map.of(), null);
    behind.put(source.postgres(10).create(1, "'s':'old'")).settle();
    JsonEvent late = source.postgres(20).create(2, "'s':'old'");
    ahead.put(source.postgres(30).truncate()).settle();
    behind.put(late, source.postgres(40).create(3, "'s':'new'")).settle();
    assertThat(rows()).containsExactly("3\tnew");
  }

  @Test
  void truncateThatOvertakesTheFirstRowIsNotLost() {
    JsonEvent late = source.postgres(20).create(1, "'s':'old'");
    new Task(Map.of(), null).put(source.postgres(30).truncate()).settle();
    new Task(Map.of(), null).put(source.postgres(40).create(2, "'s':'new'")).settle();
    new Task(Map.of(), null).put(late).settle();
    assertThat(rows()).containsExactly("2\tnew");
  }

  @Test
  void sweepSparesLaggingRowsAndATransactionThatStraddlesTheSnapshot() {
    Task one = new Task(Map.of(), null);
    Task two = new Task(Map.of(), null);
    Task three = new Task(Map.of(), null);
    two.put(source.postgres(10).create(2, "'s':'old'")).settle();
    JsonEvent vanished = source.postgres(20).create(4, "'s':'vanished'");
    JsonEvent first = source.postgres(null, 100).read("first", 2, "'s':'again'");
    JsonEvent last = source.read("last", 1, "'s':'again'");
    three.put(source.postgres(null, 90).create(3, "'s':'straddles'")).settle();
    one.put(last).settle();
    two.put(vanished, first).settle();
    assertThat(rows()).containsExactly("1\tagain", "2\tagain", "3\tstraddles");
  }

  @Test
  void noOffsetFallsBetweenTheHalvesOfAKeyChange() {
    Task task = new Task(Map.of(), null).put(source.postgres(10).create(1, "'s':'large'"));
    List<JsonEvent> halves = source.postgres(20).move(1, 2, "'s':" + LARGE);
    task.put(halves.get(0), new JsonEvent(halves.get(0).key(), null, Map.of()));
    Await.until("the task commits", () -> task.commit() > 0);
    assertThat(task.commit()).isEqualTo(1);

    task.sink.close(List.of(task.partition));
    task.next = 1;
    task.put(halves.get(0), halves.get(1)).settle();
    assertThat(rows()).containsExactly("2\tlarge");
  }

  @Test
  void largeValuesAreNotTakenFromAPartitionThatMayLag() {
    new Task(Map.of(), null).put(source.postgres(10).create(1, "'s':'stale'")).settle();
    new Task(Map.of(), reporter)
        .put(source.postgres(30).move(1, 2, "'s':" + LARGE).get(1))
        .settle();
    assertThat(rows()).containsExactly("1\tstale");
    assertThat(queue.get(0L)).contains("another Kafka partition", "REPLICA IDENTITY FULL");
  }

  @Test
  void theSchemaChangeTopicPassesWhateverTheTablesAreNamed() {
    Task task =
        new Task(Map.of("table.name", "m_{table}", "clickhouse.bad.rows.tolerated", "0"), reporter);
    task.put(source.mysql(1, null, 1, 100, 0).databaseDdl());
    task.put(source.mysql(1, null, 1, 200, 0).create(1, "'s':'a'")).settle();
    assertThat(queue).isEmpty();
    assertThat(db.rows("SHOW TABLES NOT LIKE '\\_%'")).containsExactly("m_t");
  }

  @Test
  void aWrongLoginFailsTheTask() {
    Task task = new Task(Map.of("input.format", "json", "clickhouse.user", "nobody"), null);
    assertThatThrownBy(() -> task.sink.put(List.of(task.row("{'id':1}"))))
        .isExactlyInstanceOf(ConnectException.class);
  }

  @Test
  void tablesAreNamedByThePattern() {
    new Task(Map.of("table.name", "{server}_{database}_{table}"), null)
        .put(source.table("a$1").postgres(10).create(1, "'s':'x'"))
        .settle();
    assertThat(db.value("SELECT s FROM `shop_db_a$1`")).isEqualTo("x");
  }
}
