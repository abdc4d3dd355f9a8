package io.cdcwriter.connect;

import static io.cdcwriter.connect.Source.keyedBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a mirror makes of events whose fields, types or key have changed. */
@ExtendWith(ClickHouseExtension.class)
class ShapeChangesTest {
  private static final String DECIMAL =
      "'type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'connect.decimal.precision':'%s','scale':'%s'}";
  private static final String V_TEXT = "'field':'v','type':'string'";
  private static final String V_NUMBER = "'field':'v','type':'int32'";

  private final TestDatabase db;
  private final Pipeline pipeline;
  private final Source source = new Source();

  ShapeChangesTest(TestDatabase db) {
    this.db = db;
    pipeline = new Pipeline(db);
  }

  private Source at(long lsn, String... fields) {
    return source.fields(fields).postgres(lsn).also("'schema':'public'");
  }

  private static String field(String type) {
    String[] parts = type.split(" ", -1);
    return "'field':'v',"
        + switch (parts[0]) {
          case "decimal" -> DECIMAL.formatted(parts[1], parts[2]);
          case "array" -> "'type':'array','items':{'type':'" + parts[1] + "'}";
          case "time" -> "'type':'" + parts[1] + "','name':'io.debezium.time." + parts[2] + "'";
          default -> "'type':'" + type + "'";
        };
  }

  private List<String> rows(String columns) {
    return db.rows("SELECT " + columns + " FROM t FINAL ORDER BY id");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          int32        | 7                | string       | '007'  | 7                | 007
          decimal 10 2 | 19.90            | string       | '1e2'  | 19.90            | 1e2
          boolean      | true             | string       | 'yes'  | true             | yes
          int64        | 9007199254740993 | double       | 0.5    | 9007199254740992 | 0.5
          int64        | 7                | int16        | 8      | 7                | 8
          int32        | 7                | decimal 12 2 | 0.25   | 7                | 0.25
          decimal 10 2 | 12345678.25      | decimal 9 4  | 0.0625 | 12345678.25      | 0.0625
          array int32  | [7]              | array double | [0.5]  | [7]              | [0.5]
          """)
  void aChangeOfTypeWithACertainResultIsFollowed(
      String from, String old, String to, String sent, String oldStored, String stored) {
    List<JsonEvent> events =
        List.of(
            at(10, field(from)).create(1, "'v':" + old),
            at(20, field(to)).create(2, "'v':" + sent));
    for (int i = 0; i < 2; i++) {
      pipeline.run(events);
      assertThat(rows("v")).containsExactly(oldStored, stored);
      assertThat(pipeline.reasons()).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          float                     | 1.5   | decimal 20 10              | 1.2345678912
          decimal 10 4              | 0.125 | decimal 10 2               | 0.25
          time int64 MicroTimestamp | 1     | time int64 Timestamp       | 1
          time int64 MicroTimestamp | 1     | time string ZonedTimestamp | '2025-01-01T00:00:00Z'
          string                    | 'a'   | bytes                      | 'YQ=='
          int32                     | 1     | array int32                | [1]
          """)
  void anyOtherStopsTheTable(String from, String old, String to, String sent) {
    pipeline.run(at(10, field(from)).create(1, "'v':" + old));
    List<String> before = rows("*");
    assertThatThrownBy(() -> pipeline.run(at(20, field(to)).create(2, "'v':" + sent)))
        .isInstanceOf(TableStoppedException.class)
        .hasMessageContainingAll("the column v has changed", "rebuild", "snapshot");
    // Not even when the type has gone back, as the old rows have not.
    assertThatThrownBy(() -> pipeline.run(at(30, field(from)).create(3, "'v':" + old)))
        .hasMessageContaining("the column v has changed");
    assertThat(rows("*")).isEqualTo(before);
  }

  @Test
  void otherTablesFlowPastAStopAndARebuildEndsIt() {
    JsonEvent first = at(10, V_TEXT, Source.TEXT).create(1, "'v':'007','s':'kept'");
    JsonEvent changed = at(20, V_NUMBER + ",'default':5", Source.TEXT).create(2, "'v':3,'s':'new'");
    try (CdcWriter cdc = pipeline.connect()) {
      DebeziumWriter debezium = pipeline.start(cdc);
      debezium.write(first);
      assertThatThrownBy(() -> debezium.rebuild("t"))
          .hasMessageContaining("no mirror named t waits");
      assertThatThrownBy(() -> debezium.write(changed)).isInstanceOf(TableStoppedException.class);
      debezium.write(at(30, V_TEXT).table("other").create(1, "'v':'flows'"));
      cdc.flush();
      assertThat(db.rows("SELECT v FROM other")).containsExactly("flows");

      debezium.rebuild("t");
      debezium.resume();
      debezium.write(changed);
      cdc.flush();
      assertThat(rows("id, v, s")).containsExactly("1\t\\N\tkept", "2\t3\tnew");
    }
    JsonEvent snapshot =
        at(40, V_NUMBER, Source.TEXT).table("t").read("incremental", 1, "'v':7,'s':'kept'");
    pipeline.run(first, changed, snapshot);
    assertThat(rows("id, v, s")).containsExactly("1\t7\tkept", "2\t3\tnew");
  }

  @Test
  void aStartUpSnapshotEndsAStopByItself() {
    pipeline.run(at(10, V_TEXT).create(1, "'v':'007'"), at(11, V_TEXT).create(5, "'v':'gone'"));
    assertThatThrownBy(() -> pipeline.run(at(20, V_NUMBER).create(2, "'v':3")))
        .isInstanceOf(TableStoppedException.class);
    source.postgres(null, 30).also("'schema':'public'");
    pipeline.run(source.read("first", 1, "'v':7"), source.read("last", 2, "'v':3"));
    assertThat(rows("id, v")).containsExactly("1\t7", "2\t3");
  }

  @Test
  void aRebuildUnderANewKeyNeedsNoSnapshot() {
    List<JsonEvent> events = new Capture("pg-key-changed", "stock").events();
    assertThatThrownBy(() -> pipeline.run(events))
        .hasMessageContaining("rebuild")
        .hasMessageNotContaining("snapshot");
    pipeline.run(debezium -> debezium.rebuild("stock"));
    for (String between : List.of("SELECT 1", "DROP TABLE stock", "SELECT 1")) {
      pipeline.run(events);
      Dump.of("pg-key-changed").assertStored(db, "stock");
      db.execute(between);
    }
  }

  @Test
  void postgresShowsRenamedAndReAddedColumnsByTheirOrder() {
    String a = "'field':'a','type':'string','optional':true";
    String b = "'field':'b','type':'string','optional':true";
    String c = "'field':'c','type':'string','optional':true";
    List<JsonEvent> events =
        List.of(
            at(10, a, b, Source.TEXT).create(1, "'a':'a1','b':'b1','s':'s1'"),
            at(20, c, b, Source.TEXT).create(2, "'c':'c2','b':'b2','s':'s2'"),
            at(30, c, Source.TEXT, b).create(3, "'c':'c3','s':'s3','b':'b3'"));
    for (int i = 0; i < 2; i++) {
      pipeline.run(events);
      assertThat(rows("c, s, b")).containsExactly("a1\ts1\t\\N", "c2\ts2\t\\N", "c3\ts3\tb3");
    }
  }

  @Test
  void aGeneratedColumnIsNullAfterAPatchAndFilledByEachSnapshot() {
    pipeline.run(
        at(10, Source.TEXT, V_NUMBER).read("incremental", 1, "'s':'large','v':1"),
        source.read("incremental", 2, "'s':'large','v':2"),
        at(20, Source.TEXT).update(1, "'s':" + Source.LARGE),
        at(30, Source.TEXT, V_NUMBER).read("incremental", 3, "'s':'small','v':3"),
        at(40, Source.TEXT).create(4, "'s':'small'"));
    assertThat(rows("s, v")).containsExactly("large\t\\N", "large\t2", "small\t3", "small\t\\N");
  }

  @Test
  void aNewSnapshotOfATableWithoutAKeyReplacesItsRows() {
    source.keyless().fields(V_NUMBER);
    List<JsonEvent> events =
        List.of(
            source.postgres(null, 10).read("first", 1, "'v':1"),
            source.read("last", 2, "'v':2"),
            source.postgres(null, 30).read("first", 1, "'v':1"),
            source.read("last", 3, "'v':3"));
    for (int i = 0; i < 2; i++) {
      new Pipeline(db, builder -> builder.appendKeyless(true)).run(events);
      assertThat(db.rows("SELECT v FROM t ORDER BY v")).containsExactly("1", "3");
    }
  }

  @Test
  void aReplayAcrossAChangeDoublesNoRowOfATableWithoutAKey() {
    source.keyless();
    List<JsonEvent> events =
        List.of(at(10, V_NUMBER).create(1, "'v':7"), at(20, V_TEXT).create(2, "'v':'007'"));
    Pipeline appending = new Pipeline(db, builder -> builder.appendKeyless(true));
    for (String between : List.of("SELECT 1", "TRUNCATE TABLE t", "SELECT 1", "SELECT 1")) {
      appending.run(events);
      assertThat(db.rows("SELECT v FROM t ORDER BY id")).containsExactly("7", "007");
      db.execute(between);
    }
  }

  @Test
  void anOpenWriterReloadsATableWithoutAKeyAcrossAChange() {
    source.keyless();
    List<JsonEvent> events =
        List.of(at(10, V_NUMBER).create(1, "'v':7"), at(20, V_TEXT).create(2, "'v':'007'"));
    Pipeline appending = new Pipeline(db, builder -> builder.appendKeyless(true));
    try (CdcWriter cdc = appending.connect()) {
      DebeziumWriter debezium = appending.start(cdc);
      for (String between : List.of("SELECT 1", "TRUNCATE TABLE t", "SELECT 1", "SELECT 1")) {
        events.forEach(debezium::write);
        cdc.flush();
        assertThat(db.rows("SELECT v FROM t ORDER BY id")).containsExactly("7", "007");
        db.execute(between);
      }
    }
  }

  @Test
  void aMirrorThatStoppedBeforeAChangeOfTypeIsResumed() {
    pipeline.run(at(10, V_NUMBER).create(1, "'v':1"));
    JsonEvent queued = at(20, V_NUMBER).create(2, "'v':2");
    JsonEvent changed = at(30, V_TEXT).create(3, "'v':'007'");
    pipeline.run(
        debezium -> {
          db.execute("ALTER TABLE t DROP COLUMN v, ADD COLUMN v AggregateFunction(sum, Int32)");
          debezium.write(queued);
          assertThatThrownBy(() -> debezium.write(changed))
              .isInstanceOf(TableStoppedException.class);
          db.execute("ALTER TABLE t DROP COLUMN v, ADD COLUMN v Int32 DEFAULT 1");
          debezium.resume();
          debezium.write(changed);
        });
    assertThat(rows("v")).containsExactly("1", "2", "007");
  }

  @Test
  void anEmptyMirrorFollowsAnyChange() {
    pipeline.run(
        at(10, V_TEXT).create(1, "'v':'007'"),
        at(15).truncate(),
        at(20, V_NUMBER).create(2, "'v':3"));
    assertThat(rows("id, v + 1")).containsExactly("2\t4");
  }

  @Test
  void aGeneratedColumnThatALaterSnapshotShowsFirstLeavesTheOthersAlone() {
    List<JsonEvent> events =
        List.of(
            at(10, Source.TEXT).create(1, "'s':'one'"),
            at(20, V_NUMBER, Source.TEXT).read("incremental", 2, "'v':2,'s':'two'"),
            at(30, Source.TEXT).create(3, "'s':'three'"));
    for (int i = 0; i < 2; i++) {
      pipeline.run(events);
      assertThat(rows("v, s")).containsExactly("\\N\tone", "2\ttwo", "\\N\tthree");
      db.execute("DROP TABLE t");
    }
  }

  @Test
  void aColumnThatMayHaveTakenTheNameOfADroppedOneStopsTheTable() {
    String next = "'field':'v_new','type':'string'";
    pipeline.run(at(10, V_TEXT, Source.TEXT, next).create(1, "'v':'old','s':'s','v_new':'new'"));
    assertThatThrownBy(() -> pipeline.run(at(20, Source.TEXT, V_TEXT).create(2, "'s':'s','v':'v'")))
        .hasMessageContainingAll("the renamed column v_new", "snapshot");
  }

  @Test
  void aDroppedColumnThatAViewReadsBreaksNoRow() {
    pipeline.run(at(10, V_NUMBER, Source.TEXT).create(1, "'v':1,'s':'a'"));
    db.execute(
        "CREATE MATERIALIZED VIEW seen ENGINE = MergeTree ORDER BY id"
            + " SETTINGS non_replicated_deduplication_window = 1000 AS SELECT id, v FROM t");
    pipeline.run(at(20, Source.TEXT).create(2, "'s':'b'"));
    assertThat(rows("id, s")).containsExactly("1\ta", "2\tb");
  }

  @Test
  void aNumericWithoutAScaleStartsToTakeNull() {
    String numeric =
        "'field':'v','type':'struct','name':'io.debezium.data.VariableScaleDecimal','optional':";
    pipeline.run(
        at(10, numeric + false).create(1, "'v':{'scale':1,'value':'Dw=='}"),
        at(20, numeric + true).create(2, "'v':null"));
    assertThat(rows("v")).containsExactly("1.5", "\\N");
  }

  @Test
  void aReplayIsKeyedAsItsTableWasThen() {
    JsonEvent insert = at(10, V_NUMBER).create(1, "'v':1");
    JsonEvent update = at(11, V_NUMBER).update(1, "'v':2");
    JsonEvent later = keyedBy("'id':2,'v':3", at(20, V_NUMBER).create(2, "'v':3"));
    assertThat(pipeline.runPastStops(List.of(insert, update, later))).hasSize(1);
    pipeline.run(debezium -> debezium.rebuild("t"));
    // The connector takes the key from today's catalogue, and sends none if that has a new column.
    pipeline.run(
        keyedBy("'id':1,'v':1", insert), new JsonEvent(null, update.value(), Map.of()), later);
    assertThat(rows("id, v")).containsExactly("1\t2", "2\t3");
  }

  @Test
  void aMirrorThatIsOlderThanItsShapesIsJudgedByItsColumns() {
    pipeline.run(at(10, V_NUMBER).create(1, "'v':7"));
    db.execute(
        "ALTER TABLE _cdc_writer_state DELETE WHERE key LIKE 'debezium.shapes%' SETTINGS mutations_sync = 2");
    pipeline.run(at(20, V_TEXT).create(2, "'v':'007'"));
    assertThat(rows("v")).containsExactly("7", "007");
  }

  @ParameterizedTest
  @CsvSource({"foo_bar, fooBar", "fooBar, fooBar", "fooBar, foo_bar", "foo_bar, FOO_BAR"})
  void aNewFieldDoesNotInheritADroppedOnesValuesUnderAnotherSpelling(String old, String added) {
    db.execute(
        "CREATE TABLE t (id Int64, foo_bar Nullable(String), v UInt128, d UInt8)"
            + " ENGINE = ReplacingMergeTree(v, d) ORDER BY id");
    String field = "'field':'%s','type':'string','optional':true";
    List<JsonEvent> events =
        List.of(
            at(10, field.formatted(old)).create(1, "'" + old + "':'old'"),
            at(20, Source.TEXT).create(2, "'s':''"),
            at(30, Source.TEXT, field.formatted(added)).create(3, "'s':'','" + added + "':'new'"));
    for (int i = 0; i < 2; i++) {
      pipeline.run(events);
      assertThat(rows("COLUMNS('(?i)^foo_?bar$')")).containsExactly("\\N", "\\N", "new");
      assertThat(rows("COLUMNS('_old_')")).containsExactly("old", "\\N", "\\N");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aColumnInCamelCaseBesideOneInSnakeCaseGetsItsOwn(boolean usersTable) {
    if (usersTable) {
      db.execute(
          "CREATE TABLE t (id Int64, foo_bar String, v UInt128, d UInt8)"
              + " ENGINE = ReplacingMergeTree(v, d) ORDER BY id");
    }
    String snake = "'field':'foo_bar','type':'string'";
    String camel = "'field':'fooBar','type':'string'";
    pipeline.run(
        List.of(
            at(10, snake).create(1, "'foo_bar':'a'"),
            at(20, snake, camel).create(2, "'foo_bar':'b','fooBar':'c'")));

    assertThat(rows("foo_bar, fooBar")).containsExactly("a\t\\N", "b\tc");
  }
}
