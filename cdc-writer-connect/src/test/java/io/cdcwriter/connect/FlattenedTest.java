package io.cdcwriter.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.EventReader;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import io.debezium.transforms.ExtractNewRecordState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.HeaderConverter;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Captures that Debezium's own ExtractNewRecordState has flattened. */
@ExtendWith(ClickHouseExtension.class)
class FlattenedTest {
  private static final JsonConverter JSON = new JsonConverter();

  static {
    JSON.configure(Map.of("replace.null.with.default", "false"), false);
  }

  @Test
  void captureEndsInTheSourcesRowsAndColumns(TestDatabase db) {
    Capture capture = new Capture("pg-flattened", "carts");
    new Pipeline(db).run(capture.events());
    assertThat(capture.differences(db)).isEmpty();
    assertThat(db.rows("DESCRIBE carts")).noneMatch(column -> column.startsWith("__"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "pg-orders | rewrite | add.fields | op,db,table,lsn,sequence | json",
        "pg-orders | tombstone | add.headers | op,source.db,source.sequence | simple",
        "mariadb-orders | rewrite-with-tombstone | add.headers | op,table,file,pos,row,gtid | json",
        "mysql-replay | rewrite | add.fields | op,source.file,source.pos,source.row,ts_ms | json"
      })
  void rowsAndVersionsAreThoseOfTheEnvelopes(
      String name, String deletes, String setting, String added, String headers, TestDatabase db) {
    List<JsonEvent> events = new Capture(name, "").events();
    EventReader reader = new EventReader();
    // The transformation drops truncates, so both streams begin after the last.
    int start = 0;
    for (int i = 0; i < events.size(); i++) {
      Event event = reader.read(events.get(i));
      start = event != null && event.op() == Event.Op.TRUNCATE ? i + 1 : start;
    }
    events = events.subList(start, events.size());
    new Pipeline(db, builder -> builder.tableNames(table -> "whole_" + table.table())).run(events);

    Sinks.run(
        db,
        flatten(
            events,
            Map.of("delete.tombstone.handling.mode", deletes, setting, added),
            headers.equals("json") ? JSON : new SimpleHeaderConverter()));

    String table = name.endsWith("orders") ? "orders" : "t";
    assertThat(db.rows("SELECT * FROM " + table + " FINAL ORDER BY id"))
        .isNotEmpty()
        .isEqualTo(db.rows("SELECT * FROM whole_" + table + " FINAL ORDER BY id"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "pg-orders | tombstone | op,table,sequence | no field __deleted",
        "pg-orders | drop | op,table,sequence | no field __deleted",
        "pg-orders | rewrite | op,table,lsn | add sequence to add.fields",
        "pg-orders | rewrite | table,sequence | no field or header __op",
        "pg-orders | rewrite | op,table | position or connector",
        "mysql-replay | rewrite | op,file,pos | add row to add.fields"
      })
  void streamThatWouldLoseChangesIsRefusedAtItsFirstRow(
      String name, String deletes, String added, String cause, TestDatabase db) {
    List<SinkRecord> records =
        flatten(
            new Capture(name, "").events(),
            Map.of("delete.tombstone.handling.mode", deletes, "add.fields", added),
            JSON);
    assertThatThrownBy(() -> Sinks.run(db, records))
        .hasMessageContainingAll(cause, "delete.tombstone.handling.mode=rewrite");
    assertThat(db.rows("SHOW TABLES NOT LIKE '\\\\_cdc%'")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "id __version __deleted __op __note, id __version __note",
    "id __note __table __op __deleted, id __note"
  })
  void columnsThatBeginWithTwoUnderscoresAreKept(String fields, String columns) {
    List<String> schemas = new ArrayList<>();
    List<String> values = new ArrayList<>();
    for (String field : (fields + " __connector").split(" ", -1)) {
      schemas.add("{'type':'string','field':'%s'}".formatted(field));
      values.add(0, "'%s':'c'".formatted(field));
    }
    String value =
        "{'schema':{'type':'struct','name':'a.b.t.Value','fields':%s},'payload':{%s}}"
            .formatted(schemas, String.join(",", values));
    Event event = new EventReader().read(new JsonEvent(null, Source.json(value), Map.of()));
    assertThat(event.after().keySet()).containsOnly(columns.split(" ", -1));
    assertThat(event.type().fields().keySet()).containsExactly(columns.split(" ", -1));
  }

  @Test
  void tombstoneBeforeTheFirstRowDoesNotShapeTheMirror(TestDatabase db) {
    List<SinkRecord> records =
        flatten(
            new Capture("mariadb-orders", "").events(),
            Map.of("add.headers", "op,file,pos,row"),
            JSON);
    Sinks.run(db, records.subList(records.size() - 2, records.size()));
    assertThat(db.value("SELECT id, toTypeName(status) FROM orders FINAL")).isEqualTo("30\tString");
  }

  @Test
  void firstTransactionOutranksItsSnapshotThoughItCommittedBeforeThatReadItsClock(TestDatabase db) {
    String event =
        "{'key':{'id':1},'value':{'id':1,'n':%s,'__deleted':'false','__op':'%s','__table':'t',"
            + "'__sequence':'[null,\\'%s\\']','__source_ts_ms':%s}}";
    db.execute(
        "CREATE TABLE t (id Int8, n Int8, v UInt128, d UInt8)"
            + " ENGINE = ReplacingMergeTree(v, d) ORDER BY id");
    new Pipeline(db)
        .run(
            JsonEvent.parse(Source.json(event.formatted(1, "r", 100, 2000))),
            JsonEvent.parse(Source.json(event.formatted(2, "u", 90, 1999))));
    assertThat(db.value("SELECT n FROM t FINAL")).isEqualTo("2");
  }

  /** Returns the records as a sink gets them, with keys and values as bytes. */
  private static List<SinkRecord> flatten(
      List<JsonEvent> events, Map<String, String> settings, HeaderConverter headers) {
    List<SinkRecord> records = new ArrayList<>();
    try (ExtractNewRecordState<SourceRecord> transform = new ExtractNewRecordState<>()) {
      Map<String, String> all = new HashMap<>(settings);
      all.put("replace.null.with.default", "false");
      transform.configure(all);
      for (JsonEvent event : events) {
        SchemaAndValue key = parse(event.key());
        SchemaAndValue value = parse(event.value());
        SourceRecord whole =
            new SourceRecord(
                null, null, "t", key.schema(), key.value(), value.schema(), value.value());
        event.headers().forEach(whole.headers()::addString);
        SourceRecord flat = transform.apply(whole);
        if (flat != null) {
          records.add(send(flat, headers, records.size()));
        }
      }
    }
    return records;
  }

  private static SinkRecord send(SourceRecord sent, HeaderConverter converter, long offset) {
    byte[] key = JSON.fromConnectData("t", sent.keySchema(), sent.key());
    byte[] value = JSON.fromConnectData("t", sent.valueSchema(), sent.value());
    SinkRecord record = new SinkRecord("t", 0, null, key, null, value, offset);
    sent.headers()
        .forEach(
            header -> {
              String name = header.key();
              byte[] bytes =
                  converter.fromConnectHeader("t", name, header.schema(), header.value());
              if (converter == JSON) {
                record.headers().addBytes(name, bytes);
              } else {
                record.headers().add(name, converter.toConnectHeader("t", name, bytes));
              }
            });
    return record;
  }

  private static SchemaAndValue parse(String json) {
    return JSON.toConnectData("t", json == null ? null : json.getBytes(UTF_8));
  }
}
