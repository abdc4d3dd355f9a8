package io.cdcwriter.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.TableEditor;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.EventReader;
import io.cdcwriter.connect.internal.event.Schemaless;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.TestDatabase;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Events without schemas. */
@ExtendWith(ClickHouseExtension.class)
class SchemalessTest {
  private static final String ENGINE =
      ", v UInt128, d UInt8) ENGINE = ReplacingMergeTree(v, d) ORDER BY id";

  private static JsonEvent create(long id, String values) {
    String value =
        "{'op':'c','ts_ms':1,'after':%s,'source':{'connector':'postgresql','table':'t','sequence':'[\\'1\\',\\'2\\']'}}"
            .formatted(Source.row(id, values));
    return new JsonEvent(Source.json(Source.row(id, "")), Source.json(value), Map.of());
  }

  @Test
  void captureNeedsItsMirrorAndEachColumn(TestDatabase db) {
    Capture capture = new Capture("pg-schemaless", "flags");
    new Pipeline(db)
        .run(
            debezium -> {
              JsonEvent first = capture.events().get(0);
              assertThatThrownBy(() -> debezium.write(first))
                  .hasMessageContainingAll("schemas.enable=true", "create it yourself");
              assertThat(db.rows("SHOW TABLES LIKE 'flags'")).isEmpty();
              db.execute("CREATE TABLE flags (id Int32, name String" + ENGINE);
              assertThatThrownBy(() -> debezium.write(first))
                  .hasMessageContaining("no column for enabled, hits");
              db.execute(
                  "ALTER TABLE flags ADD COLUMN enabled Nullable(Bool), ADD COLUMN hits Nullable(Int64)");
              capture.events().forEach(debezium::write);
            });
    assertThat(capture.differences(db)).isEmpty();
  }

  @Test
  void onlyTheFirstEventReadsTheState(TestDatabase db) {
    db.execute("CREATE TABLE t (id Int64" + ENGINE);
    Pipeline pipeline = new Pipeline(db);
    try (FaultProxy proxy = FaultProxy.to(db.url());
        CdcWriter cdc = pipeline.writer().url(proxy.url()).build()) {
      DebeziumWriter debezium = pipeline.start(cdc);
      debezium.write(create(0, ""));
      assertThat(proxy.requests()).isNotEmpty();
      proxy.forgetRequests();
      LongStream.range(1, 50).forEach(id -> debezium.write(create(id, "")));
      // A batch may be sent meanwhile.
      assertThat(proxy.requests().size()).isLessThan(25);
    }
    assertThat(db.value("SELECT sum(id) FROM t FINAL")).isEqualTo("1225");
  }

  @Test
  void valuesWithOneMeaningAreStored(TestDatabase db) {
    db.execute(
        "CREATE TABLE t (id Int64, day Date32, at DateTime64(6, 'UTC'), n Decimal(9, 2),"
            + " m Decimal(9, 2), f Float64, s LowCardinality(String), days Array(Nullable(Date))"
            + ENGINE);
    new Pipeline(db)
        .run(
            create(
                1,
                "'day':-1,'at':'2025-01-01T12:00:00.5+02:00','n':{'scale':2,'value':'MDk='},"
                    + "'m':'7.5','f':'Infinity','S':'open','days':[1,null]"));
    assertThat(db.value("SELECT * EXCEPT (id, v, d) FROM t"))
        .isEqualTo(
            "1969-12-31\t2025-01-01 10:00:00.500000\t123.45\t7.5\tinf\topen\t['1970-01-02',NULL]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "Nullable(DateTime64(3, 'UTC')) | 1735725600123 | false | milliseconds",
        "DateTime | '1735725600' | false | ISO 8601",
        "Time64(6) | 1500 | false | milliseconds",
        "String | 20073 | false | a date",
        "Decimal(9, 2) | '1234' | false | base64",
        "Variant(Array(Nullable(Int64))) | [null,'AQ=='] | false | base64",
        "String | 'B8Y=' | false | base64",
        "String | 'AQID' | true | base64",
        "String | {'x':1} | false | not known"
      })
  void ambiguousValueIsRefusedWithItsColumn(String type, String value, boolean ours, String why) {
    Event event = new EventReader().read(create(1, "'c':" + value));
    List<SourceSchema.Field> columns =
        List.of(new SourceSchema.Field("id", "Int64"), new SourceSchema.Field("c", type));
    assertThatThrownBy(
            () ->
                new Schemaless(new TableEditor.Description(columns, ours, true, false)).type(event))
        .isInstanceOf(RefusedEventException.class)
        .hasMessageContainingAll("column c of type " + type, why, "schemas.enable=true")
        .hasMessageNotContaining(value.replace("'", ""));
  }

  @ParameterizedTest
  @ValueSource(strings = {"%s", "{'payload':%s}", "{'schema':null,'payload':%s}"})
  void wrappersAndOtherMessagesAreRecognised(String wrapper) {
    EventReader reader = new EventReader();
    String row = Source.json(wrapper).formatted(create(1, "").value());
    assertThat(reader.read(new JsonEvent(null, row, Map.of())).declared()).isFalse();
    for (String other :
        List.of(
            "{'ts_ms':1}",
            "{'status':'END','id':'7','event_count':1,'data_collections':[]}",
            "{'op':'m','source':{},'message':{}}",
            "{'ddl':'CREATE TABLE t','source':{'connector':'oracle'}}")) {
      String value = Source.json(wrapper.formatted(other));
      assertThat(reader.read(new JsonEvent(null, value, Map.of()))).isNull();
    }
  }
}
