package io.cdcwriter.connect;

import static io.cdcwriter.connect.Source.LARGE;
import static io.cdcwriter.connect.Source.TEXT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.connect.internal.event.FieldType;
import io.cdcwriter.connect.internal.event.Json;
import io.cdcwriter.connect.internal.event.Placeholder;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Events that the captures lack: other modes of Debezium, odd names and bad input. */
@ExtendWith(ClickHouseExtension.class)
class EventsTest {
  private final TestDatabase db;
  private final Pipeline pipeline;
  private final Source source = new Source(TEXT);

  EventsTest(TestDatabase db) {
    this.db = db;
    pipeline = new Pipeline(db);
  }

  private static JsonEvent value(String json) {
    return new JsonEvent(null, Source.json(json), Map.of());
  }

  @Test
  void badEventsAreRefusedWithoutTheirValuesAndTheRestGoesOn() {
    String row = "'s':'secret'";
    String good = source.postgres(10).create(1, row).value();
    Map<JsonEvent, String> refusals =
        Map.ofEntries(
            Map.entry(value("{'s':secret}"), "malformed"),
            Map.entry(value("['secret']"), "not a JSON object"),
            Map.entry(value(good.substring(0, good.length() - 9)), "malformed"),
            Map.entry(value(good + good), "More text"),
            Map.entry(value("{'a':" + "[".repeat(5000)), "past a limit"),
            Map.entry(value("{'op':'c','after':{" + row + "}}"), "schemas.enable"),
            Map.entry(value("{'schema':{'type':'struct'},'payload':{" + row + "}}"), "flattens"),
            Map.entry(source.create(1, row + "," + row), "repeats a name"),
            Map.entry(source.create(1, row + ",'extra':1"), "extra is not in"),
            Map.entry(source.event("x", 1, "null", Source.row(1, row), Map.of()), "op is missing"),
            Map.entry(source.at("'connector':'postgresql','lsn':5").create(1, row), "no position"),
            Map.entry(source.at("'connector':'mysql','file':'b.1'").create(1, row), "no position"),
            Map.entry(source.postgres(1L << 56).create(1, row), "56 bits"),
            Map.entry(
                source.fields("'field':'s','type':'double'").postgres(10).create(1, row),
                "field s is not of the type"));
    pipeline.run(
        debezium -> {
          refusals.forEach(
              (event, reason) ->
                  assertThatThrownBy(() -> debezium.write(event))
                      .isInstanceOf(RefusedEventException.class)
                      .hasMessageContaining(reason)
                      .hasMessageNotContaining("secret")
                      .hasNoCause());
          debezium.write(value("{'schema':null,'payload':null}"));
          debezium.write(source.fields(TEXT).postgres(20).create(2, "'s':'good'"));
        });
    assertThat(db.rows("SELECT id, s FROM t FINAL")).containsExactly("2\tgood");
  }

  @Test
  void keyChangeWithoutHeadersIsRefusedRatherThanFilledWithDefaults() {
    JsonEvent create = source.postgres(10).create(1, "'s':'large'");
    List<JsonEvent> halves =
        source.postgres(20).move(1, 2, "'s':" + LARGE).stream()
            .map(event -> new JsonEvent(event.key(), event.value(), Map.of()))
            .toList();
    assertThatThrownBy(() -> pipeline.run(create, halves.get(0), halves.get(1)))
        .isInstanceOf(RefusedEventException.class)
        .hasMessageContaining("__debezium.oldkey");
    assertThat(db.rows("SELECT id FROM t FINAL")).isEmpty();
  }

  @Test
  void keyChangeIsFollowedInADumpThatQuotesItsHeaders() {
    JsonEvent create = source.postgres(10).create(1, "'s':'large'");
    List<JsonEvent> halves = source.postgres(20).move(1, 2, "'s':" + LARGE);
    JsonEvent moved = halves.get(1);
    String line =
        "{\"key\":%s,\"value\":%s,\"headers\":%s}"
            .formatted(moved.key(), moved.value(), Json.write(Map.copyOf(moved.headers())));

    pipeline.run(create, halves.get(0));
    pipeline.run(JsonEvent.parse(line));

    assertThat(db.rows("SELECT id, s FROM t FINAL")).containsExactly("2\tlarge");
  }

  @Test
  void placeholderIsPlainTextWhereNoValueCanBeLeftOut() {
    pipeline.run(source.postgres(null, 10).read("last", 1, "'s':" + LARGE));
    new Pipeline(db, builder -> builder.unavailableValue("n/a"))
        .run(
            source.postgres(20).create(2, "'s':" + LARGE),
            source.postgres(30).update(2, "'s':'n/a'"));
    assertThat(db.rows("SELECT s FROM t FINAL")).containsOnly(Placeholder.DEFAULT).hasSize(2);
  }

  @Test
  void typesOfOtherModesAreRead() {
    String connect = "'name':'org.apache.kafka.connect.data.";
    source.fields(
        "'field':'day','type':'int32'," + connect + "Date'",
        "'field':'time','type':'int32'," + connect + "Time'",
        "'field':'at','type':'int64'," + connect + "Timestamp'",
        "'field':'nanos','type':'int64','name':'io.debezium.time.NanoTime'",
        "'field':'n','type':'bytes','parameters':{'scale':'2'}," + connect + "Decimal'",
        "'field':'round','type':'bytes','parameters':{'scale':'-2','connect.decimal.precision':'3'},"
            + connect
            + "Decimal'",
        "'field':'kv','type':'map','optional':true,'keys':{'type':'string'},"
            + "'values':{'type':'string','optional':true}",
        "'field':'bits','type':'bytes','name':'io.debezium.data.Bits','parameters':{'length':'99'}");
    String values =
        "'day':-1,'time':1500,'at':-1,'nanos':1,'n':12345678901234567890.12,'round':'Bw==',"
            + "'bits':'BQE=','kv':";
    pipeline.restartAfterEach(
        List.of(
            source.postgres(10).create(1, values + "{'a':null,'b':'c'}"),
            source.postgres(20).update(1, values + "{" + LARGE + ":" + LARGE + "}")));
    assertThat(
            db.value(
                "SELECT * EXCEPT (id, _version, _deleted, time, kv, kv_is_not_null) FROM t FINAL"))
        .isEqualTo(
            "1969-12-31\t1969-12-31 23:59:59.999\t00:00:00.000000001"
                + "\t12345678901234567890.12\t700\t100000101");
    assertThat(db.value("SELECT time FROM t FINAL")).matches("00:00:01\\.5(00)?");
    assertThat(db.value("SELECT kv FROM t FINAL")).contains("{'a':NULL,'b':'c'}");
  }

  @Test
  void unsignedBigintIsRecoveredWhereTheSourceNamesItsType() {
    source.fields(
        "'field':'n','type':'int64',"
            + "'parameters':{'__debezium.source.column.type':'BIGINT UNSIGNED'}");
    pipeline.run(source.mysql(1, null, 1, 100, 0).create(1, "'n':-1"));
    assertThat(db.value("SELECT n FROM t")).isEqualTo("18446744073709551615");
  }

  @Test
  void converterThatReplacesNullsIsPointedOutOnce() {
    source.fields("'field':'s','type':'string','optional':true,'default':'x'");
    String log =
        pipeline.logOf(
            List.of(
                source.postgres(null, 10).read("last", 1, "'s':'x'"),
                source.postgres(20).marked("false").create(2, "'s':'x'"),
                source.postgres(30).marked("false").create(3, "'s':'x'")));
    assertThat(log).containsOnlyOnce("NULL in [s] may arrive as");
  }

  @Test
  void arrayThatMayHaveBeenLeftOutIsPointedOutUnlessImagesAreFull() {
    assertThat(pipeline.logOf(new Capture("pg-toast-odd", "t").events()))
        .containsOnlyOnce("public.t: an update has NULL in the array nums")
        .doesNotContain("t_full: an update");
  }

  @Test
  void declaredStringDoesNotReplaceAUsersDecimal() {
    db.execute(
        "CREATE TABLE t (id Int64, n Decimal(9, 2), v UInt128, d UInt8)"
            + " ENGINE = ReplacingMergeTree(v, d) ORDER BY id");
    source.fields("'field':'n','type':'struct','name':'" + FieldType.VARIABLE_DECIMAL + "'");
    pipeline.run(
        source.postgres(10).create(1, "'n':{'scale':2,'value':'MDk='}"),
        source.postgres(20).create(2, "'n':{'scale':3,'value':'MDk='}"));
    assertThat(db.value("SELECT n, toTypeName(n) FROM t")).isEqualTo("123.45\tDecimal(9, 2)");
    assertThat(pipeline.letters).hasSize(1);
  }

  @Test
  void deleteTrustsOnlyTheKeyWhereTheTableSortsByMore() {
    db.execute(
        "CREATE TABLE t (id Int64, s String, v UInt128, d UInt8)"
            + " ENGINE = ReplacingMergeTree(v, d) ORDER BY (s, id)");
    pipeline.restartAfterEach(
        List.of(
            source.postgres(10).create(1, "'s':'a'"),
            source.postgres(20).create(2, "'s':'a'"),
            source.postgres(30).update(1, "'s':'b'"),
            source.postgres(40).event("d", 2, Source.row(2, "'s':''"), "null", Map.of())));
    assertThat(db.rows("SELECT id, s FROM t FINAL")).containsExactly("1\tb");
  }

  @Test
  void namesStayTextAndTablesCanBeLeftOut() {
    source.fields("'field':'a`b c','type':'struct','fields':[{'field':'x`) y','type':'int32'}]");
    new Pipeline(db, b -> b.tableNames(t -> t.table().equals("signals") ? null : t.table()))
        .run(
            source.table("o`d.d\\\\; --").postgres(10).create(1, "'a`b c':{'x`) y':5}"),
            source.table("signals").postgres(20).create(1, "'a`b c':{'x`) y':6}"));
    assertThat(db.value("SELECT `a\\`b c` FROM `o\\`d.d\\\\; --`")).isEqualTo("(5)");
    assertThat(db.rows("SHOW TABLES LIKE 'signals'")).isEmpty();
  }
}
