package io.cdcwriter.connect;

import static io.cdcwriter.connect.Source.LARGE;
import static io.cdcwriter.connect.Source.TEXT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;
import static org.apache.kafka.common.resource.ResourceType.GROUP;
import static org.apache.kafka.common.resource.ResourceType.TOPIC;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.TestDatabase;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/**
 * The plugin archive in a real Connect cluster, one of whose workers dies in mid-stream. One table
 * is stopped all the while.
 */
@ExtendWith(ClickHouseExtension.class)
class KafkaConnectIT {
  private static final String BYTES = "org.apache.kafka.connect.converters.ByteArrayConverter";

  private static final String WINDOW = " SETTINGS non_replicated_deduplication_window = 1000";
  private static final int KILLS = Integer.getInteger("harness.kills", 0);

  private record Row(long n, String s) {}

  private final Source source = new Source("'field':'n','type':'int64'", TEXT);
  private final Map<Integer, Row> model = new TreeMap<>();
  private final Random random = new Random(1);
  private KafkaProducer<String, String> producer;
  private long lsn = 100;
  private long sent;
  private int readings;

  @Test
  @Timeout(value = 2, unit = TimeUnit.HOURS) // Room for a long run. Each wait has its own limit.
  void killedWorkerLosesNothing(TestDatabase db, @TempDir Path directory) throws Exception {
    db.execute(
        "CREATE TABLE readings (id UInt32, value Decimal(38, 20), v UInt64, d UInt8)"
            + " ENGINE = ReplacingMergeTree(v, d) ORDER BY id",
        "CREATE TABLE clicks (n UInt8) ENGINE = MergeTree ORDER BY n" + WINDOW,
        "CREATE TABLE notes (id UInt32) ENGINE = MergeTree ORDER BY id" + WINDOW,
        "CREATE TABLE totals (source String, copies UInt64, total UInt64) ENGINE = SummingMergeTree ORDER BY source"
            + WINDOW,
        "CREATE MATERIALIZED VIEW of_readings TO totals AS SELECT 'readings' AS source, count() AS copies, sum(id) AS total FROM readings",
        "CREATE MATERIALIZED VIEW of_clicks TO totals AS SELECT 'clicks' AS source, count() AS copies, sum(n) AS total FROM clicks");
    try (FaultProxy proxy = FaultProxy.to(db.url());
        KafkaCluster cluster = new KafkaCluster(directory)) {
      cluster.start();
      Map<String, Object> client = Map.of("bootstrap.servers", cluster.bootstrap());
      try (Admin admin = Admin.create(client);
          KafkaProducer<String, String> opened =
              new KafkaProducer<>(client, new StringSerializer(), new StringSerializer())) {
        producer = opened;
        admin
            .createTopics(
                List.of(
                    topic("shop.t", 4),
                    topic("readings", 2),
                    topic("clicks", 3),
                    topic("notes", 2),
                    topic("docs", 1)))
            .all()
            .get();
        admin.createAcls(documentedAcls()).all().get();
        startConnectors(cluster, proxy, db);
        Capture toast = new Capture("pg-toast", "docs");
        toast.events().forEach(event -> send("docs", event));

        produce(3000);
        Await.until("offsets are committed", () -> committed(admin, "mirror") > 0);
        send("shop.t", source.postgres(++lsn).truncate());
        model.clear();
        send(new ProducerRecord<>("shop.t", "not an event"));
        send(new ProducerRecord<>("readings", "{\"id\":-1}"));
        sent++;
        String victim = cluster.runningTasks("mirror").get(0);
        stallInserts(proxy);
        cluster.killWorker(victim);
        proxy.heal();
        produce(3000);
        for (int i = 0; i < KILLS; i++) {
          killAWorkerInMidStream(cluster, admin);
        }
        awaitCommitted(cluster, admin, "mirror", sent);
        awaitCommitted(cluster, admin, "plain", 2L * readings + 1);
        assertThat(db.rows("SELECT id FROM notes")).isEmpty();
        db.execute("ALTER TABLE notes ADD COLUMN n UInt8");
        awaitCommitted(cluster, admin, "plain", 3L * readings + 1);
        assertThat(db.rows("SELECT id, n FROM notes ORDER BY id"))
            .isEqualTo(IntStream.range(0, readings).mapToObj(id -> id + "\t1").toList());
        assertThat(db.rows("SELECT id, n, s FROM t FINAL ORDER BY id"))
            .isEqualTo(
                model.entrySet().stream()
                    .map(row -> row.getKey() + "\t" + row.getValue().n + "\t" + row.getValue().s)
                    .toList());
        assertThat(toast.differences(db)).isEmpty();
        assertThat(db.rows("SELECT value FROM readings FINAL ORDER BY id"))
            .isEqualTo(IntStream.range(0, readings).mapToObj(KafkaConnectIT::reading).toList());
        assertThat(db.rows("SELECT count() FROM clicks GROUP BY n"))
            .containsExactly("" + readings / 2, "" + readings / 2);
        assertThat(
                db.rows(
                    "SELECT sum(copies), sum(total) FROM totals GROUP BY source ORDER BY source"))
            .containsExactly(
                readings + "\t" + readings / 2,
                readings + "\t" + (long) readings * (readings - 1) / 2);
        assertThat(deadLetters(client)).containsExactly("not an event", "{\"id\":-1}");
      }
    }
  }

  private static void awaitCommitted(
      KafkaCluster cluster, Admin admin, String connector, long records) {
    Await.until(
        connector + " has committed " + records,
        () -> !cluster.runningTasks(connector).isEmpty() && committed(admin, connector) == records);
  }

  /** The new worker takes tasks over, so each round has two rebalances. */
  private void killAWorkerInMidStream(KafkaCluster cluster, Admin admin) throws Exception {
    cluster.addWorker();
    long before = committed(admin, "plain");
    Await.until(
        "both workers have tasks that commit",
        () -> {
          produce(20);
          return Stream.concat(
                          cluster.runningTasks("mirror").stream(),
                          cluster.runningTasks("plain").stream())
                      .distinct()
                      .count()
                  == 2
              && committed(admin, "plain") > before;
        });
    for (int i = random.nextInt(60); i >= 0; i--) {
      produce(20);
      Thread.sleep(50);
    }
    cluster.killWorker(cluster.workers().get(random.nextInt(2)));
  }

  /** Leaves every task with records that it has taken but not stored, across a commit or two. */
  private void stallInserts(FaultProxy proxy) throws InterruptedException {
    // The clicks are stored, and their tasks never hear of it.
    proxy.always(FaultProxy.inserts().and(FaultProxy.sqlContains("clicks")), Fault.lostReply());
    FaultProxy.Rule outage =
        proxy.always(
            FaultProxy.inserts().and(FaultProxy.sqlContains("clicks").negate()), Fault.reset());
    produce(3000);
    Await.until("the tasks try to store", () -> outage.hits() > 0);
    Thread.sleep(8000);
  }

  private static List<AclBinding> documentedAcls() {
    return List.of(
        allow(TOPIC, "shop.t", READ),
        allow(TOPIC, "docs", READ),
        allow(TOPIC, "readings", READ),
        allow(TOPIC, "clicks", READ),
        allow(TOPIC, "notes", READ),
        allow(GROUP, "connect-mirror", READ),
        allow(GROUP, "connect-plain", READ),
        allow(TOPIC, "dead", WRITE),
        allow(TOPIC, "dead", CREATE));
  }

  private static AclBinding allow(ResourceType type, String name, AclOperation operation) {
    return new AclBinding(
        new ResourcePattern(type, name, PatternType.LITERAL),
        new AccessControlEntry(KafkaCluster.SINK, "*", operation, AclPermissionType.ALLOW));
  }

  private static void startConnectors(KafkaCluster cluster, FaultProxy proxy, TestDatabase db)
      throws Exception {
    Map<String, String> settings = new HashMap<>();
    settings.put("connector.class", ClickHouseSinkConnector.class.getName());
    settings.put("tasks.max", "2");
    settings.put("topics", "shop.t,docs");
    settings.put("clickhouse.url", proxy.url());
    settings.put("clickhouse.user", db.user());
    settings.put("clickhouse.password", db.password());
    settings.put("clickhouse.database", db.name());
    settings.put("errors.tolerance", "all");
    settings.put("errors.deadletterqueue.topic.name", "dead");
    settings.put("errors.deadletterqueue.topic.replication.factor", "1");
    HttpResponse<String> refusal = cluster.putConnector("mirror", settings);
    assertThat(refusal.statusCode()).isEqualTo(400);
    assertThat(refusal.body()).contains("Set value.converter");

    settings.put("key.converter", BYTES);
    settings.put("value.converter", BYTES);
    Await.until("mirror exists", () -> cluster.putConnector("mirror", settings).statusCode() < 300);
    Await.until(
        "both workers run it", () -> Set.copyOf(cluster.runningTasks("mirror")).size() == 2);
    settings.putAll(
        Map.of(
            "topics", "readings,clicks,notes", "input.format", "json", "json.version", "offset"));
    Await.until("plain exists", () -> cluster.putConnector("plain", settings).statusCode() < 300);
  }

  private static NewTopic topic(String name, int partitions) {
    return new NewTopic(name, partitions, (short) 1);
  }

  private void produce(int changes) {
    for (int i = 0; i < changes; i++) {
      int id = random.nextInt(2000);
      Row old = model.get(id);
      source.postgres(++lsn);
      if (old == null) {
        model.put(id, new Row(lsn, "large " + lsn));
        send("shop.t", source.create(id, "'n':" + lsn + ",'s':'large " + lsn + "'"));
      } else if (random.nextInt(4) > 0) {
        model.put(id, new Row(lsn, old.s));
        send("shop.t", source.update(id, "'n':" + lsn + ",'s':" + LARGE));
      } else {
        model.remove(id);
        JsonEvent delete = source.delete(id);
        send("shop.t", delete);
        send("shop.t", new JsonEvent(delete.key(), null, Map.of()));
      }
      String row = "{\"id\":" + readings + ",\"value\":" + reading(readings) + "}";
      send(
          new ProducerRecord<>("clicks", String.valueOf(readings), "{\"n\":" + readings % 2 + "}"));
      send(new ProducerRecord<>("notes", "" + readings, "{\"id\":" + readings + ",\"n\":1}"));
      send(new ProducerRecord<>("readings", String.valueOf(readings++), row));
    }
    producer.flush();
  }

  /** More digits than a double holds. */
  private static String reading(int id) {
    return id + ".12345678901234567891";
  }

  private void send(String topic, JsonEvent event) {
    ProducerRecord<String, String> record = new ProducerRecord<>(topic, event.key(), event.value());
    event.headers().forEach((name, value) -> record.headers().add(name, value.getBytes(UTF_8)));
    send(record);
    sent++;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The committed offsets must reach the count sent.
  private void send(ProducerRecord<String, String> record) {
    producer.send(record);
  }

  private static long committed(Admin admin, String connector) throws Exception {
    return admin
        .listConsumerGroupOffsets("connect-" + connector)
        .partitionsToOffsetAndMetadata()
        .get()
        .values()
        .stream()
        .mapToLong(offset -> offset.offset())
        .sum();
  }

  private static Set<String> deadLetters(Map<String, Object> client) {
    Set<String> values = new TreeSet<>();
    TopicPartition dead = new TopicPartition("dead", 0);
    try (KafkaConsumer<String, String> consumer =
        new KafkaConsumer<>(client, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(dead));
      consumer.seekToBeginning(List.of(dead));
      long end = consumer.endOffsets(List.of(dead)).get(dead);
      while (consumer.position(dead) < end) {
        consumer.poll(Duration.ofSeconds(1)).forEach(record -> values.add(record.value()));
      }
    }
    return values;
  }
}
