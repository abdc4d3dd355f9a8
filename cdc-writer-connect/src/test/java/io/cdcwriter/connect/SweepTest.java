package io.cdcwriter.connect;

import static io.cdcwriter.connect.Source.TEXT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.connect.internal.event.EventReader;
import io.cdcwriter.connect.internal.mirror.EventStream;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A start-up snapshot sweeps, and a blocking one that resembles it does not. */
@ExtendWith(ClickHouseExtension.class)
class SweepTest {
  private static final String ROW = "'s':''";
  private static final String TABLE_START = "first_in_data_collection";
  private static final String TABLE_END = "last_in_data_collection";

  private final TestDatabase db;
  private final Pipeline pipeline;
  private final Source source = new Source(TEXT);

  SweepTest(TestDatabase db) {
    this.db = db;
    pipeline = new Pipeline(db);
  }

  /** Each table gets the row 9, which no snapshot sends again. */
  @BeforeEach
  void streamFromMysql() {
    source.mysql(1, "a:1", 1, 500, 0);
    pipeline.run(
        source.table("a").create(9, ROW),
        source.table("b").create(9, ROW),
        source.table("c").create(9, ROW));
  }

  private List<String> unswept() {
    return db.rows(
        "SELECT * FROM (SELECT 'a' AS t FROM a FINAL WHERE id = 9"
            + " UNION ALL SELECT 'b' FROM b FINAL WHERE id = 9"
            + " UNION ALL SELECT 'c' FROM c FINAL WHERE id = 9) ORDER BY t");
  }

  private JsonEvent withoutId(String table, String marker, long id) {
    return source.table(table).mysql(0, null, 1, 900, 0).read(marker, id, ROW);
  }

  private JsonEvent withId(String table, String marker, long id) {
    return source.table(table).mysql(1, "a:2", 1, 800, 0).read(marker, id, ROW);
  }

  private JsonEvent schemaEvent(String marker) {
    return source.mysql(0, null, 1, 900, 0).marked(marker).databaseDdl();
  }

  /** Gives each event a writer and a partition of its own, as if Kafka had spread them. */
  private void runAsPartitions(JsonEvent... events) {
    for (JsonEvent event : events) {
      try (CdcWriter cdc = pipeline.connect()) {
        pipeline
            .mirrors(cdc)
            .write(new EventReader().read(event), new EventStream("t-0"), null, null);
      }
    }
  }

  @Test
  void capturedBlockingSnapshotOnSeveralThreadsKeepsEveryRowAcrossRestarts() {
    String name = "mysql-blocking-snapshot";
    List<JsonEvent> events = new Capture(name, "items").events();
    for (int round = 0; round < 2; round++) {
      try (CdcWriter cdc = pipeline.connect()) {
        DebeziumWriter debezium = pipeline.start(cdc);
        for (int line = 0; line < events.size(); line++) {
          boolean nearAMark = line < 12 || (line > 1055 && line < 1076) || line > 1169;
          debezium = nearAMark ? pipeline.start(cdc) : debezium;
          debezium.write(events.get(line));
        }
      }
      for (String table : List.of("items", "bins")) {
        assertThat(new Capture(name, table).differences(db, name + "." + table + ".expected"))
            .isEmpty();
      }
    }
  }

  @Test
  void startupSnapshotOnSeveralThreadsSweepsAcrossRestarts() {
    pipeline.restartAfterEach(
        List.of(
            withId("a", "last", 1),
            withoutId("a", "first", 1),
            withoutId("b", TABLE_START, 1),
            withoutId("c", TABLE_START, 1),
            withoutId("b", TABLE_END, 2),
            withoutId("a", TABLE_END, 2),
            withoutId("c", "last", 2)));
    assertThat(unswept()).isEmpty();
    assertThat(db.rows("SELECT id FROM b FINAL ORDER BY id")).containsExactly("1", "2");
  }

  @Test
  void startupSnapshotSweepsWhicheverTopicLags() {
    JsonEvent first = withoutId("a", "first", 1);
    JsonEvent endOfA = withoutId("a", TABLE_END, 2);
    JsonEvent endOfB = withoutId("b", TABLE_END, 1);
    runAsPartitions(withoutId("c", "last", 1), endOfB);
    assertThat(unswept()).containsExactly("a", "b", "c");
    runAsPartitions(first);
    assertThat(unswept()).containsExactly("a");
    runAsPartitions(endOfA);
    assertThat(unswept()).isEmpty();
  }

  @Test
  void tablesThatAreLeftOutStillMarkTheSnapshotsEnds() {
    new Pipeline(db, builder -> builder.tableNames(t -> t.table().equals("b") ? "b" : null))
        .run(withoutId("a", "first", 1), withoutId("b", TABLE_END, 1), withoutId("c", "last", 1));
    assertThat(unswept()).containsExactly("a", "c");
  }

  @Test
  void blockingSnapshotWhoseFirstThreadLacksTheServerIdSweepsNothing() {
    pipeline.restartAfterEach(
        List.of(
            withoutId("a", "first", 1),
            withoutId("a", TABLE_END, 2),
            withId("b", TABLE_END, 1),
            withoutId("c", "last", 1)));
    assertThat(unswept()).containsExactly("a", "b", "c");
  }

  @Test
  void serverIdThatComesTooLateIsReported() {
    JsonEvent first = withoutId("a", "first", 1);
    JsonEvent lagging = withId("b", TABLE_END, 1);
    runAsPartitions(first, withoutId("c", "last", 1));
    assertThatThrownBy(() -> runAsPartitions(lagging)).hasMessageContaining("[c]");
    runAsPartitions(lagging);
  }

  /** An empty first table leaves no mark of a beginning, and no row with the server's id. */
  @Test
  void withoutAFirstRowOnlySchemaEventsProveAStartup() {
    pipeline.restartAfterEach(List.of(withoutId("b", TABLE_END, 1), withoutId("c", "last", 1)));
    assertThat(unswept()).containsExactly("a", "b", "c");
    pipeline.restartAfterEach(List.of(schemaEvent("true"), withoutId("b", TABLE_END, 1)));
    assertThat(unswept()).containsExactly("a", "c");
  }

  @Test
  void proofEndsWithItsSnapshot() {
    pipeline.restartAfterEach(
        List.of(schemaEvent("true"), schemaEvent("last"), withoutId("c", "last", 1)));
    assertThat(unswept()).containsExactly("a", "b", "c");
  }

  @Test
  void blockingSnapshotBelowTheLastChangeIsNoRestoredServer() {
    pipeline.restartAfterEach(
        List.of(
            source.table("a").mysql(1, "a:2", 2, 950, 0).create(1, ROW),
            source.read("first", 1, ROW),
            source.table("b").mysql(0, null, 2, 900, 0).read("last", 1, ROW)));
    assertThat(unswept()).containsExactly("a", "b", "c");
    JsonEvent restored = source.mysql(0, null, 1, 100, 0).read("true", 1, ROW);
    assertThatThrownBy(() -> pipeline.run(restored)).hasMessageContaining("new version epoch");
  }

  @Test
  void postgresSignalInTheStreamsFirstTransactionSweepsNothing() {
    source.server("pg");
    new Pipeline(db, builder -> builder.tableNames(t -> t.table().equals("t") ? "t" : null))
        .restartAfterEach(
            List.of(
                source.table("t").postgres(null, 100).read("last", 9, ROW),
                source.table("signals").postgres(null, 200).create(1, ROW),
                source.table("t").read("last", 1, ROW)));
    assertThat(db.rows("SELECT id FROM t FINAL ORDER BY id")).containsExactly("1", "9");
  }

  @Test
  void postgresSnapshotRightAfterTheStartupSnapshotSweepsNothing() {
    pipeline.restartAfterEach(
        List.of(
            source.server("pg").table("t").postgres(10).create(9, ROW),
            source.table("u").postgres(null, 100).read("last", 1, ROW),
            source.table("t").read("last", 1, ROW)));
    assertThat(db.rows("SELECT id FROM t FINAL ORDER BY id")).containsExactly("1", "9");
  }

  @Test
  void embeddedEngineNamesABlockingSnapshot() {
    pipeline.run(source.server("pg").table("t").postgres(10).create(9, ROW));
    String event = source.postgres(null, 100).read("last", 1, ROW).value();
    String fields =
        "'fields':[{'field':'op','type':'string'},{'field':'source','type':'struct','fields':["
            + "name db table snapshot connector sequence"
                .replaceAll("\\w+", "{'field':'$0','type':'string'}")
                .replace(' ', ',')
            + "]},{'field':'ts_ms','type':'int64'},";
    try (JsonConverter converter = new JsonConverter()) {
      converter.configure(Map.of(), false);
      SchemaAndValue value =
          converter.toConnectData(
              "t", event.replaceFirst("\"fields\":\\[", Source.json(fields)).getBytes(UTF_8));
      Map<String, String> offset = Map.of("snapshot", "BLOCKING");
      SourceRecord record =
          new SourceRecord(null, offset, "t", null, "{\"id\":1}", value.schema(), value.value());
      pipeline.run(debezium -> debezium.write(record));
    }
    assertThat(db.rows("SELECT id FROM t FINAL ORDER BY id")).containsExactly("1", "9");
  }
}
