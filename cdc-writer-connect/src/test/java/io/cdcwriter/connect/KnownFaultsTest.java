package io.cdcwriter.connect;

import static io.cdcwriter.connect.Source.LARGE;
import static io.cdcwriter.connect.Source.TEXT;
import static io.cdcwriter.connect.Source.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcException;
import io.cdcwriter.UnsafeTableException;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What other ClickHouse writers have got wrong, as Debezium events into existing tables. */
@ExtendWith(ClickHouseExtension.class)
class KnownFaultsTest {
  private static final String DECIMAL =
      "'type':'bytes','name':'org.apache.kafka.connect.data.Decimal'";

  private final TestDatabase db;
  private final Pipeline pipeline;

  KnownFaultsTest(TestDatabase db) {
    this.db = db;
    pipeline = new Pipeline(db);
  }

  private void versioned(String columns) {
    db.execute(
        "CREATE TABLE t ("
            + columns
            + ", _v UInt128, _del UInt8)"
            + " ENGINE = ReplacingMergeTree(_v, _del) ORDER BY id");
  }

  private void appendOnly(String columns) {
    db.execute(
        "CREATE TABLE t ("
            + columns
            + ") ENGINE = MergeTree ORDER BY id"
            + " SETTINGS non_replicated_deduplication_window = 1000");
  }

  private List<String> rows() {
    return db.rows("SELECT * EXCEPT (_v, _del) FROM t FINAL ORDER BY ALL");
  }

  @Test
  void logPositionDecidesAndNotTime() {
    versioned("id UInt64, s String");
    Source mysql = new Source(TEXT);
    pipeline.run(
        mysql.mysql(1, "a:1", 1, 100, 0).also("'ts_ms':5000").update(1, "'s':'open'"),
        mysql.mysql(1, "a:2", 1, 900, 0).also("'ts_ms':4000").update(1, "'s':'closed'"));
    assertThat(rows()).containsExactly("1\tclosed");
  }

  @Test
  void truncateSparesTheRowsAfterIt() {
    versioned("id UInt64, s String");
    Source pg = new Source(TEXT);
    List<JsonEvent> batch =
        List.of(
            pg.postgres(10).create(1, "'s':'old'"),
            pg.postgres(20).truncate(),
            pg.postgres(30).create(2, "'s':'new'"));
    for (int run = 0; run < 2; run++) {
      pipeline.run(batch);
      assertThat(rows()).containsExactly("2\tnew");
    }
  }

  @Test
  void updateOfTheKeyRemovesTheOldRow() {
    versioned("id UInt64, s String");
    Source pg = new Source(TEXT);
    pipeline.run(
        pg.postgres(10).create(1, "'s':'a'"),
        pg.postgres(20).event("u", 2, row(1, "'s':'a'"), row(2, "'s':'a'"), Map.of()));
    assertThat(rows()).containsExactly("2\ta");
  }

  @Test
  void keylessTableIsRefusedOrKeepsEveryRow() {
    Source pg = new Source(TEXT).keyless();
    List<JsonEvent> events =
        List.of(
            pg.postgres(10).create(1, "'s':'a'"),
            pg.postgres(20).create(1, "'s':'b'"),
            pg.postgres(30).create(1, "'s':'c'"));
    assertThatThrownBy(() -> pipeline.run(events))
        .isInstanceOf(CdcException.class)
        .hasMessageContainingAll(
            "tableOptions", "appendKeyless", "columns.key", "debezium.append.keyless");
    new Pipeline(
            db,
            builder -> builder.tableNames(table -> "keyed").tableOptions((name, t) -> t.key("id")))
        .run(events);
    assertThat(db.rows("SELECT id, s FROM keyed FINAL")).containsExactly("1\tc");

    db.execute(
        "CREATE TABLE t (id Int64, s String, _v UInt128, _del UInt8)"
            + " ENGINE = ReplacingMergeTree(_v, _del) ORDER BY tuple()");
    assertThatThrownBy(() -> pipeline.run(events)).isInstanceOf(UnsafeTableException.class);

    db.execute("DROP TABLE t");
    Pipeline appending = new Pipeline(db, builder -> builder.appendKeyless(true));
    appending.run(events);
    assertThat(db.rows("SELECT s FROM t ORDER BY s")).containsExactly("a", "b", "c");

    JsonEvent update =
        pg.postgres(40).event("u", 1, row(1, "'s':'a'"), row(1, "'s':'d'"), Map.of());
    assertThatThrownBy(() -> appending.run(update)).isInstanceOf(CdcException.class);
    assertThat(db.rows("SELECT s FROM t ORDER BY s")).containsExactly("a", "b", "c");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void untouchedLargeColumnIsKept(boolean oneBatch) {
    versioned("id UInt64, n Int32, s String");
    Source pg = new Source("'field':'n','type':'int32'", TEXT);
    List<JsonEvent> events =
        List.of(
            pg.postgres(10).create(1, "'n':0,'s':'BIG'"),
            pg.postgres(20).update(1, "'n':1,'s':" + LARGE));
    if (oneBatch) {
      pipeline.run(events);
    } else {
      pipeline.restartAfterEach(events);
    }
    assertThat(rows()).containsExactly("1\t1\tBIG");
  }

  @Test
  void addedColumnGivesOldRowsItsDefault() {
    versioned("id UInt64");
    Source pg = new Source();
    pipeline.run(
        pg.postgres(10).create(1, ""),
        pg.fields("'field':'tier','type':'string','default':'basic'")
            .postgres(30)
            .create(2, "'tier':'gold'"));
    assertThat(rows()).containsExactly("1\tbasic", "2\tgold");
  }

  @Test
  void nullIsKeptApartFromZero() {
    versioned("id UInt64, score Int32");
    Source pg = new Source("'field':'score','type':'int32','optional':true");
    pipeline.run(pg.postgres(10).create(1, "'score':null"), pg.postgres(20).create(2, "'score':0"));
    assertThat(rows()).containsExactly("1\t\\N", "2\t0");
  }

  @ParameterizedTest
  @CsvSource({
    "Timestamp, 1700000000123, 123000000",
    "MicroTimestamp, 1700000000123412, 123412000",
    "NanoTimestamp, 1700000000123412341, 123412341"
  })
  void timestampsKeepTheirUnitAtEveryScale(String type, long count, String fraction) {
    List<String> columns = new ArrayList<>();
    List<String> fields = new ArrayList<>();
    List<String> values = new ArrayList<>();
    List<String> expected = new ArrayList<>();
    int declared = fraction.replace("0", "").length();
    // A coarser column is widened, though not to nanoseconds, which have fewer years.
    for (int scale = declared == 9 ? 9 : 0; scale <= 9; scale++) {
      columns.add("at" + scale + " DateTime64(" + scale + ", 'UTC')");
      fields.add("'field':'at" + scale + "','type':'int64','name':'io.debezium.time." + type + "'");
      values.add("'at" + scale + "':" + count);
      expected.add("2023-11-14 22:13:20." + fraction.substring(0, Math.max(scale, declared)));
    }
    appendOnly("id UInt64, " + String.join(", ", columns));
    pipeline.run(
        new Source(fields.toArray(String[]::new)).postgres(10).create(1, String.join(",", values)));
    assertThat(db.value("SELECT * EXCEPT id FROM t")).isEqualTo(String.join("\t", expected));
  }

  @Test
  void decimalsAreDecodedAndTheirScaleIsNeverGuessed() {
    appendOnly("id UInt64, price Decimal(9, 2)");
    Source pg = new Source("'field':'price','parameters':{'scale':'2'}," + DECIMAL);
    pipeline.run(
        pg.postgres(10).create(1, "'price':'MDk='"), pg.postgres(20).create(2, "'price':'/w=='"));
    JsonEvent noScale = pg.fields("'field':'price'," + DECIMAL).create(3, "'price':'MDk='");
    assertThatThrownBy(() -> pipeline.run(noScale))
        .isInstanceOf(RefusedEventException.class)
        .hasMessageContainingAll("price", "no scale");
    assertThat(db.rows("SELECT * FROM t ORDER BY id")).containsExactly("1\t123.45", "2\t-0.01");
  }

  @Test
  void durationKeepsItsSignAndDays() {
    versioned("id UInt64, span String");
    Source mysql = new Source("'field':'span','type':'int64','name':'io.debezium.time.MicroTime'");
    pipeline.run(
        mysql.mysql(1, null, 1, 100, 0).create(1, "'span':-5400000000"),
        mysql.mysql(1, null, 1, 100, 1).create(2, "'span':108000000000"));
    assertThat(rows()).containsExactly("1\t-01:30:00", "2\t30:00:00");
  }

  /** NaN reaches us where decimal.handling.mode is string or double. */
  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '"',
      value = {"string, '4.50', '6.25'", "double, 4.5, 6.25"})
  void nanIsSetAsideUnlessTheColumnIsAFloat(String type, String first, String last) {
    appendOnly("id UInt64, amount Decimal(10, 2), ratio Float64");
    Source pg =
        new Source("'field':'amount','type':'" + type + "'", "'field':'ratio','type':'double'");
    pipeline.run(
        pg.postgres(10).create(1, "'ratio':'NaN','amount':" + first),
        pg.postgres(20).create(2, "'ratio':1,'amount':'NaN'"),
        pg.postgres(30).create(3, "'ratio':'-Infinity','amount':" + last));
    assertThat(db.rows("SELECT * FROM t ORDER BY id"))
        .containsExactly("1\t4.5\tnan", "3\t6.25\t-inf");
    assertThat(pipeline.reasons()).singleElement().asString().contains("amount");
  }

  @Test
  void zeroDateIsSetAsideAndNeverInvented() {
    appendOnly("id UInt64, day Nullable(Date32)");
    Source mysql = new Source("'field':'day','type':'string','optional':true");
    pipeline.run(
        mysql.mysql(1, null, 1, 100, 0).create(1, "'day':'0000-00-00'"),
        mysql.mysql(1, null, 1, 100, 1).create(2, "'day':'2024-05-06'"));
    assertThat(db.rows("SELECT * FROM t")).containsExactly("2\t2024-05-06");
    assertThat(pipeline.reasons()).singleElement().asString().contains("day");
  }
}
