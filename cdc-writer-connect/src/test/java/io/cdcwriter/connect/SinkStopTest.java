package io.cdcwriter.connect;

import static io.cdcwriter.connect.Source.LARGE;
import static io.cdcwriter.connect.Source.TEXT;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.TestDatabase;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One table's stop leaves the task's other partitions flowing. */
@ExtendWith(ClickHouseExtension.class)
class SinkStopTest {
  private static final Map<String, String> PLAIN = Map.of("input.format", "json");

  private final Source source = new Source(TEXT);
  private TestDatabase db;
  private FaultProxy proxy;
  private SinkWorker worker;

  @BeforeEach
  void useDatabase(TestDatabase db) {
    this.db = db;
    proxy = FaultProxy.to(db.url());
  }

  @AfterEach
  void stop() {
    worker.close();
    proxy.close();
  }

  private void start(Map<String, String> extra, ErrantRecordReporter reporter) {
    worker = newWorker(extra, reporter);
  }

  private SinkWorker newWorker(Map<String, String> extra, ErrantRecordReporter reporter) {
    Map<String, String> settings = new HashMap<>(extra);
    settings.put("clickhouse.url", proxy.url());
    settings.put("clickhouse.user", db.user());
    settings.put("clickhouse.password", db.password());
    settings.put("clickhouse.database", db.name());
    return new SinkWorker(settings, reporter);
  }

  private void createLogs(String... tables) {
    for (String table : tables) {
      db.execute(
          "CREATE TABLE %s (id UInt8, s String) ENGINE = MergeTree ORDER BY id".formatted(table)
              + " SETTINGS non_replicated_deduplication_window = 1000");
    }
  }

  private void send(String topic, int from, int to, String fields) {
    IntStream.range(from, to).forEach(id -> worker.send(topic, "{'id':" + id + fields + "}"));
  }

  private void assertIds(String table, int count) {
    assertThat(db.rows("SELECT id FROM " + table + " ORDER BY id"))
        .isEqualTo(IntStream.range(0, count).mapToObj(String::valueOf).toList());
  }

  private void denyInserts(String table) {
    proxy.always(
        FaultProxy.inserts().and(FaultProxy.sqlContains("`" + table + "`")),
        Fault.beforeCommit(Reply.error(497, "Not enough privileges")));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTableThatLacksAColumnWaitsAloneAndGoesOnOnceItIsAdded(boolean rebalance) {
    createLogs("t", "u");
    start(PLAIN, null);
    send("t", 0, 2, "");
    worker.drain("t");
    send("t", 2, 40, ",'n':7");
    send("u", 0, 30, "");
    worker.runUntil("t is paused", () -> worker.isPaused("t"));
    if (rebalance) {
      worker.rebalance();
    }
    worker.drain("u");
    assertIds("u", 30);
    assertThat(worker.committed("t")).isEqualTo(2);
    assertThat(worker.metric("stopped-tables")).isEqualTo(1);
    assertThat(worker.metric("stop-reasons")).asString().contains("ADD COLUMN");

    db.execute("ALTER TABLE t ADD COLUMN n UInt8");
    worker.drain("t");
    assertIds("t", 40);
    assertThat(db.value("SELECT sum(n) FROM t")).isEqualTo("" + 38 * 7);
    assertThat(worker.metric("stopped-tables")).isEqualTo(0);
  }

  @Test
  void aStoppedTableIsTriedAgainThoughNoRecordComes() {
    createLogs("t");
    start(PLAIN, null);
    send("t", 0, 1, ",'n':7");
    worker.runUntil("t stops", () -> worker.metric("stopped-tables").equals(1));

    db.execute("ALTER TABLE t ADD COLUMN n UInt8");
    Await.until("t goes on", () -> worker.poll() && worker.metric("stopped-tables").equals(0));
    assertIds("t", 1);
  }

  @Test
  void aMissingTableIsWaitedFor() {
    createLogs("u");
    start(PLAIN, null);
    send("t", 0, 3, "");
    send("u", 0, 30, "");
    worker.drain("u");
    assertThat(worker.committed("t")).isZero();
    assertThat(worker.metric("stop-reasons")).asString().contains("does not exist");

    createLogs("t");
    worker.drain("t");
    assertIds("t", 3);
  }

  @Test
  void aMirrorWaitsWithItsChangeOfKeyWhole() {
    start(Map.of(), null);
    worker.send("t", source.postgres(10).create(1, "'s':'large'"));
    worker.drain("t");
    denyInserts("t");
    List<JsonEvent> halves = source.postgres(20).move(1, 2, "'s':" + LARGE);
    worker.send("t", source.postgres(15).create(3, "'s':'held'"));
    worker.send("t", halves.get(0));
    worker.runUntil("t stops", () -> worker.metric("stopped-tables").equals(1));
    worker.send("t", halves.get(1));
    worker.send("u", source.table("u").postgres(30).create(5, "'s':'u'"));
    worker.drain("u");
    assertThat(db.rows("SELECT id, s FROM u")).containsExactly("5\tu");
    assertThat(worker.committed("t")).isEqualTo(1);

    proxy.heal();
    worker.drain("t");
    assertThat(db.rows("SELECT id, s FROM t FINAL ORDER BY id"))
        .containsExactly("2\tlarge", "3\theld");
  }

  @Test
  void aMirrorThatCannotBeOpenedWaitsAlone() {
    db.execute("CREATE TABLE t (id Int64, s String) ENGINE = ReplacingMergeTree ORDER BY id");
    start(Map.of(), null);
    worker.send("t", source.postgres(10).create(1, "'s':'t'"));
    worker.send("u", source.table("u").postgres(20).create(2, "'s':'u'"));
    worker.drain("u");
    assertThat(worker.committed("t")).isZero();

    db.execute("DROP TABLE t");
    worker.drain("t");
    assertThat(db.rows("SELECT id, s FROM t")).containsExactly("1\tt");
  }

  @Test
  void aMirrorThatCannotBeCreatedWaitsAlone() {
    start(Map.of(), null);
    worker.send("t", new Source(TEXT).keyless().postgres(10).create(1, "'s':'t'"));
    worker.send("u", source.table("u").postgres(20).create(2, "'s':'u'"));
    worker.drain("u");
    assertThat(worker.committed("t")).isZero();
    assertThat(worker.metric("stop-reasons")).asString().contains("no key");
  }

  private JsonEvent statement(long position, String sql) {
    JsonEvent event = source.mysql(1, null, 1, position, 0).also("'db':'db'").databaseDdl();
    return new JsonEvent(null, event.value().replace("USE db", sql), Map.of());
  }

  @Test
  void aRowWaitsForItsStatementInTheSchemaChangeTopic() {
    start(Map.of(), null);
    worker.send("shop", statement(50, "CREATE DATABASE other"));
    worker.send("t", source.mysql(1, null, 1, 100, 0).create(1, "'s':'a'"));
    worker.drain("shop", "t");
    JsonEvent rename = statement(200, "ALTER TABLE t RENAME COLUMN s TO name");
    source.fields("'field':'name','type':'string'");
    worker.send("t", source.mysql(1, null, 1, 300, 0).create(2, "'name':'b'"));
    worker.runUntil("t waits", () -> worker.metric("stopped-tables").equals(1));

    worker.send("shop", rename);
    worker.drain("shop", "t");
    assertThat(db.rows("SELECT id, name FROM t FINAL ORDER BY id")).containsExactly("1\ta", "2\tb");
  }

  @Test
  void whatATaskWroteUnderAnOldNameIsWrittenAgain() {
    start(Map.of(), null);
    worker.send("t", source.mysql(1, null, 1, 100, 0).create(1, "'s':'a'"));
    worker.drain("t");
    worker.send("t", source.mysql(1, null, 1, 200, 0).create(2, "'s':'b'"));
    try (SinkWorker other = newWorker(Map.of(), null)) {
      other.send("shop", statement(300, "ALTER TABLE t RENAME COLUMN s TO name"));
      other.drain("shop");
    }
    worker.poll();
    worker.commit();
    assertThat(worker.committed("t")).isEqualTo(1);

    worker.drain("t");
    assertThat(db.rows("SELECT id, name FROM t FINAL ORDER BY id")).containsExactly("1\ta", "2\tb");
  }

  /** The stopped table's changes fill the writer's budget, or the room for original records. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aStoppedTableLeavesMemoryToTheOthers(boolean queue) {
    createLogs("t", "u");
    start(
        Map.of("input.format", "json", "clickhouse.memory.bytes", "4194304"),
        queue ? (record, error) -> CompletableFuture.completedFuture(null) : null);
    String large = ",'s':'" + "x".repeat(100_000) + "'";
    denyInserts("t");
    send("t", 0, 60, large);
    worker.poll(35);
    send("u", 0, 60, large);
    worker.drain("u");
    assertIds("u", 60);
    assertThat(worker.committed("t")).isZero();

    proxy.heal();
    worker.drain("t");
    assertIds("t", 60);
    assertIds("u", 60);
  }

  @Test
  void anOutageAndARebalanceDuringAStopLoseNothing() {
    createLogs("t", "u", "v");
    start(PLAIN, null);
    denyInserts("t");
    send("t", 0, 1, "");
    worker.runUntil("t stops", () -> worker.metric("stopped-tables").equals(1));
    send("t", 1, 5, "");
    send("u", 0, 5, "");
    for (int id = 0; id < 15; id++) {
      worker.send("routed", "v", new JsonEvent(null, "{\"id\":" + id + "}", Map.of()));
    }
    proxy.always(FaultProxy.sqlContains("'v'"), Fault.reset());
    assertThat(worker.poll()).isFalse();
    worker.rebalance();

    proxy.heal();
    assertThat(worker.poll()).isTrue();
    worker.commit();
    assertThat(List.of(worker.committed("t"), worker.committed("routed"))).containsOnly(0L);
    worker.drain("t", "u", "routed");
    assertIds("t", 5);
    assertIds("u", 5);
    assertIds("v", 15);
  }
}
