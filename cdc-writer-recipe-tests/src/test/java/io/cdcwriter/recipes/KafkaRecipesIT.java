package io.cdcwriter.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.Request;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The two recipes that read a topic. Topic and group have the name of the test's database. */
@ExtendWith(ClickHouseExtension.class)
class KafkaRecipesIT {
  /** A double cannot hold it. */
  private static final String TOTAL = "12345678901234567.89";

  /** The last is a delete. They are all sent without a key. */
  private static final List<String> UNREADABLE =
      Arrays.asList(
          "{\"id\":50,\"status\":",
          "null",
          "",
          "[]",
          "{\"id\":50}{\"id\":51}",
          "{\"id\":50} garbage",
          "{\"id\":50,\"id\":51}",
          "{\"id\":50,\"status\":\"café\"}",
          "{\"id\":50,\"total\":1e99999999999}",
          null);

  private static Broker broker;

  private TestDatabase db;
  private String name;
  private String table;

  @BeforeAll
  static void startBroker(@TempDir Path directory) throws Exception {
    broker = new Broker(directory);
  }

  @AfterAll
  static void stopBroker() {
    broker.close();
  }

  @BeforeEach
  void createTopicAndTable(TestDatabase db) throws Exception {
    this.db = db;
    name = db.name();
    table = Orders.create(db);
    broker.createTopic(name);
  }

  @Test
  void theConsumerCommitsOnlyWhatIsStoredThroughRebalances(@TempDir Path directory)
      throws Exception {
    db.execute(
        "CREATE TABLE history (id UInt64, status String) ENGINE = MergeTree ORDER BY (id, status)"
            + " SETTINGS non_replicated_deduplication_window = 1000",
        "CREATE MATERIALIZED VIEW to_history TO history AS SELECT id, status FROM orders WHERE NOT _deleted");
    Path settings = directory.resolve("consumer.properties");
    Files.write(
        settings,
        List.of(
            "bootstrap.servers=" + broker.address(),
            "group.id=" + name,
            "heartbeat.interval.ms=200"));

    try (FaultProxy proxy = FaultProxy.to(db.url());
        Program first = consumer(settings, proxy.url())) {
      send("new", 0, 1);
      awaitCommitted(first, 1, 1);

      // The partitions are revoked while their changes cannot be stored.
      sendDuringOutage(first, proxy, "paid");
      try (Program second = consumer(settings, db.url())) {
        second.await(() -> assertThat(broker.state(name)).isEqualTo("PreparingRebalance 2"));
        assertThat(broker.committed(name)).isEqualTo(Map.of(0, 1L, 1, 1L));
        proxy.heal();
        second.await(() -> assertThat(broker.state(name)).isEqualTo("Stable 2"));
        awaitCommitted(second, 2, 2);

        // The first loses its partition, and still holds a change that the second then stores.
        sendDuringOutage(first, proxy, "sent");
        first.signal("STOP");
        broker.expel(name);
        send("done", 0, 1);
        awaitCommitted(second, 4, 4);
        proxy.heal();
        first.signal("CONT");
        first.await(() -> assertThat(broker.state(name)).isEqualTo("Stable 2"));

        send("new", 2, 3);
        broker.send(name, 1, null);
        awaitCommitted(first, 5, 6);
        assertThat(first.output()).contains("Lost previously assigned partitions");
        assertThat(second.output())
            .as("the log, with the relocated libraries at TRACE")
            .doesNotContain("Authorization", "Basic ", "paid", "done");

        sendUnreadable(first, 5, 6);

        // The partition's owner stops, and then the other, which takes it over.
        broker.send(name, 1, "{\"id\": 1, \"giftWrap\": true}");
        for (Program consumer : List.of(first, second)) {
          assertThat(consumer.awaitFailure())
              .startsWith(table + " has stopped")
              .contains("`giftWrap`");
          assertThat(consumer.output()).doesNotContain("TableStoppedException", "garbage");
        }
        assertThat(broker.committed(name)).containsEntry(1, 6L);
      }
    }
    assertThat(Orders.rows(db))
        .containsExactly("0 done " + TOTAL, "2 new " + TOTAL, "3 new " + TOTAL);
    assertThat(
            db.rows(
                "SELECT id, arraySort(groupArray(status)) FROM history GROUP BY id ORDER BY id"))
        .containsExactly(
            "0\t['done','new','paid','sent']",
            "1\t['done','new','paid','sent']",
            "2\t['new']",
            "3\t['new']");
  }

  @Test
  void theServiceCommitsNothingPastABadRowAndGoesOnAfterARestart() throws Exception {
    try (Program service = service()) {
      send("new", 0, 1);
      broker.send(name, 0, null);
      sendUnreadable(service, 2, 1);

      broker.send(name, 1, "{\"id\": 1, \"status\": \"paid\", \"total\": 0.125}");
      assertThat(service.awaitFailure()).contains(table + " has stopped");
      assertThat(service.output()).doesNotContain("garbage");
    }
    assertThat(broker.committed(name)).isEqualTo(Map.of(0, 2L + UNREADABLE.size(), 1, 1L));
    assertThat(Orders.rows(db)).containsExactly("1 new " + TOTAL);

    db.execute("ALTER TABLE orders MODIFY COLUMN total Decimal(21, 3)");
    try (Program service = service()) {
      awaitCommitted(service, 2 + UNREADABLE.size(), 2);
    }
    assertThat(Orders.rows(db)).containsExactly("1 paid 0.125");
  }

  private Program consumer(Path settings, String url) throws IOException {
    return Program.recipe(
        "kafka-consumer",
        db,
        "-Dorg.slf4j.simpleLogger.log.io.cdcwriter=trace",
        "-Dorg.slf4j.simpleLogger.log.cdcwriter=trace",
        "io.cdcwriter.recipes.OrderConsumer",
        settings.toString(),
        name,
        url,
        table);
  }

  private Program service() throws IOException {
    return Program.recipe(
        "spring-boot",
        db,
        "io.cdcwriter.recipes.OrderService",
        "--clickhouse.url=" + db.url(),
        "--orders.topic=" + name,
        "--orders.table=" + table,
        "--spring.kafka.bootstrap-servers=" + broker.address(),
        "--spring.kafka.consumer.group-id=" + name);
  }

  private void send(String status, int... ids) throws Exception {
    for (int id : ids) {
      String row = "{\"id\": %s, \"status\": \"%s\", \"total\": %s}";
      broker.send(name, id, row.formatted(id, status, TOTAL));
    }
  }

  /** Takes the end offsets of the two partitions, and sends to the first. */
  private void sendUnreadable(Program program, long first, long second) throws Exception {
    for (String value : UNREADABLE) {
      broker.send(name, 0, null, value);
    }
    awaitCommitted(program, first + UNREADABLE.size(), second);
    List<ConsumerRecord<byte[], byte[]>> saved = broker.read(name + "-dlt");
    assertThat(saved).hasSameSizeAs(UNREADABLE);
    for (int i = 0; i < saved.size(); i++) {
      ConsumerRecord<byte[], byte[]> record = saved.get(i);
      assertThat(record.value()).isEqualTo(Broker.bytes(UNREADABLE.get(i)));
      assertThat(Stream.of("topic", "partition", "offset").map(key -> header(record, key)))
          .containsExactly(name, "0", String.valueOf(first + i));
    }
    assertThat(header(saved.get(0), "reason")).contains("end-of-input");
  }

  private static String header(ConsumerRecord<?, ?> record, String key) {
    return new String(record.headers().lastHeader(key).value(), UTF_8);
  }

  private void sendDuringOutage(Program consumer, FaultProxy proxy, String status)
      throws Exception {
    FaultProxy.Rule outage = proxy.always(Request::isInsert, Fault.beforeCommit(Reply.page(503)));
    send(status, 0, 1);
    consumer.await(() -> assertThat(outage.hits()).isPositive());
  }

  private void awaitCommitted(Program program, long first, long second) throws Exception {
    program.await(() -> assertThat(broker.committed(name)).isEqualTo(Map.of(0, first, 1, second)));
  }
}
