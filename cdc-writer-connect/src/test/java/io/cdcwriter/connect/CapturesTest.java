package io.cdcwriter.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcListener;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Finding;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each capture ends as the source's rows, but for the exceptions that are listed here. */
@ExtendWith(ClickHouseExtension.class)
class CapturesTest {
  private static final String POSTGRES_SPELLS_OTHERWISE =
      // Shifted to UTC; a month is 30.4375 days; a bit string is a number; composites are omitted.
      "1.c_timetz 2.c_timetz 3.c_timetz 1.c_interval 2.c_interval 3.c_interval"
          + " 1.c_varbit 2.c_varbit 3.c_varbit"
          + " 1.c_composite 2.c_composite 3.c_composite 6.c_composite"
          + " 4.c_interval 4.c_composite 5.c_composite"
          // Debezium sends NULL for a numeric NaN and for an inner array.
          + " 4.c_dec 4.c_num 5.c_num 4.c_dec_arr 4.c_int_arr";

  private static final Case PG_TYPES =
      // Row 7 holds BC dates, which ClickHouse cannot.
      new Case("pg-types", "samples", bothCopies(POSTGRES_SPELLS_OTHERWISE + " 7"));

  private static final Case MYSQL_TYPES =
      new Case(
          "mysql-types",
          "samples",
          // A snapshot keeps six digits of a FLOAT.
          "3.c_float 4.c_float "
              + bothCopies(
                  // BIGINT UNSIGNED wraps; year 1 becomes 2001; NULL became the default.
                  "3.c_ubig 4.c_ubig 2.c_date 2.c_dt6 2.c_default 4.c_default"
                      // Zero dates and years.
                      + " 3.c_date_nn 4.c_date 4.c_date_nn 4.c_dt 4.c_dt6 4.c_dt_nn 4.c_ts"
                      + " 4.c_year"));

  private record Case(Capture capture, Set<String> exceptions) {
    Case(String name, String table, String exceptions) {
      this(new Capture(name, table), split(exceptions));
    }

    /** Rows 2 and 3 of the types hold years like 1 and 9999, which older servers cannot. */
    Set<String> expected(TestDatabase db) {
      Set<String> expected = new TreeSet<>(exceptions);
      if (refusesYears(db)) {
        expected.removeIf(cell -> cell.matches("(10)?[23]\\..*"));
        expected.addAll(split(bothCopies("2 3")));
      }
      return expected;
    }

    boolean refusesYears(TestDatabase db) {
      return capture.name().endsWith("-types") && !db.server().isAtLeast("26.9");
    }

    @Override
    public String toString() {
      return capture.name();
    }
  }

  static Stream<Case> captures() {
    return Stream.of(
        new Case("pg-orders", "orders", ""),
        new Case("pg-toast", "docs", ""),
        new Case("pg-ddl-keepnull", "items", ""),
        // The source's converter put the default in place of NULL.
        new Case("pg-ddl", "items", "10.colour"),
        PG_TYPES,
        new Case("pg-always", "t", ""),
        new Case("pg-resnapshot", "t", ""),
        new Case("pg-restart", "t", ""),
        new Case("pg-restart-clean", "t", ""),
        new Case("pg-signals", "t", ""),
        new Case("pg-straddle", "t", ""),
        // A deferrable key: each row is deleted after its successor has taken its place.
        new Case("pg-deferrable", "t", "2 3"),
        // The connector died of a NaN.
        new Case("pg-notnull", "t", "2 3"),
        // Unchanged large values of these types arrive as plain NULL.
        new Case("pg-toast-odd", "t", "1.nums 1.floats 1.shorts 1.bools 1.stamps 1.huge"),
        new Case("mysql-orders", "orders", ""),
        new Case("mysql-replay", "t", ""),
        new Case("mysql-compressed", "t", ""),
        new Case("mysql-resnapshot", "t", ""),
        // The connector died of a minimal row image.
        new Case("mysql-minimal", "t", "1.b"),
        MYSQL_TYPES);
  }

  @Tag("lts")
  @ParameterizedTest
  @MethodSource("captures")
  void endsAsTheSourceAlsoAfterMergesAndReplays(Case test, TestDatabase db) {
    List<JsonEvent> events = test.capture.events();
    Pipeline pipeline = new Pipeline(db);
    pipeline.run(events);
    assertThat(test.capture.differences(db)).isEqualTo(test.expected(db));
    List<String> versions = versions(db, test);
    Set<String> reasons = Set.copyOf(pipeline.reasons());
    assertThat(reasons.isEmpty()).isEqualTo(!test.equals(PG_TYPES) && !test.refusesYears(db));

    db.execute("OPTIMIZE TABLE " + test.capture.table() + " FINAL");
    try (CdcWriter cdc = pipeline.connect()) {
      for (int line : Cuts.of(test.toString(), events.size(), 2)) {
        events.subList(line, events.size()).forEach(pipeline.start(cdc)::write);
        cdc.flush();
        assertThat(versions(db, test)).isEqualTo(versions);
      }
    }
    assertThat(test.capture.differences(db)).isEqualTo(test.expected(db));
    assertThat(Set.copyOf(pipeline.reasons())).isEqualTo(reasons);
  }

  @ParameterizedTest
  @MethodSource("uncompressedCaptures")
  void endsAsTheSourceAcrossRestarts(Case test, TestDatabase db) {
    List<JsonEvent> events = test.capture.events();
    List<Integer> cuts = Cuts.of(test.toString(), events.size(), 3);
    for (int i = 1; i < cuts.size(); i++) {
      new Pipeline(db).run(events.subList(cuts.get(i - 1), cuts.get(i)));
    }
    assertThat(test.capture.differences(db)).isEqualTo(test.expected(db));
  }

  static Stream<Case> uncompressedCaptures() {
    return captures().filter(test -> !test.toString().equals("mysql-compressed"));
  }

  /**
   * Compression shows only to a run that sees two of a transaction's events, so it gets one cut.
   */
  @ParameterizedTest
  @ValueSource(ints = {4, 5, 6, 7, 8, 9, 10, 11})
  void compressedBinlogEndsAsTheSourceWhenCutAtAnyLine(int line, TestDatabase db) {
    Capture capture = new Capture("mysql-compressed", "t");
    List<JsonEvent> events = capture.events();
    new Pipeline(db).run(events.subList(0, line));
    new Pipeline(db).run(events.subList(line, events.size()));
    assertThat(capture.differences(db)).isEmpty();
  }

  @Test
  void largeValuesSurviveAMergeBetweenAnyTwoEvents(TestDatabase db) {
    Capture toast = new Capture("pg-toast", "docs");
    Pipeline pipeline = new Pipeline(db);
    for (JsonEvent event : toast.events()) {
      pipeline.run(event);
      db.execute("OPTIMIZE TABLE docs FINAL");
    }
    assertThat(toast.differences(db)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"pg-orders", "mysql-orders"})
  void wholeRowsConvergeInAnyOrder(String name, TestDatabase db) {
    Capture capture = new Capture(name, "orders");
    List<JsonEvent> events = new ArrayList<>(capture.events());
    events.addAll(events.subList(10, 30));
    Collections.shuffle(events, new Random(7));
    new Pipeline(db).run(events);
    assertThat(capture.differences(db)).isEmpty();
  }

  @Test
  void connectRecordsGiveTheSameRowsAsJson(TestDatabase db) {
    try (JsonConverter converter = new JsonConverter()) {
      converter.configure(Map.of("replace.null.with.default", "false"), false);
      for (Case test :
          captures().filter(c -> c.toString().matches(".*types|.*keepnull|pg-toast")).toList()) {
        Capture capture = new Capture(test.capture.name(), test.toString().replace('-', '_'));
        new Pipeline(db, builder -> builder.tableNames(table -> capture.table()))
            .run(
                debezium ->
                    test.capture.events().forEach(e -> debezium.write(record(converter, e))));
        Set<String> expected = test.expected(db);
        if (test.equals(PG_TYPES)) {
          // The converter reads NaN and the infinities as zero.
          expected.addAll(split(bothCopies("4.c_f4 4.c_f8 5.c_f4 5.c_f8")));
        }
        assertThat(capture.differences(db)).as(capture.name()).isEqualTo(expected);
      }
    }
  }

  private static SourceRecord record(JsonConverter converter, JsonEvent event) {
    SchemaAndValue key = read(converter, event.key());
    SchemaAndValue value = read(converter, event.value());
    SourceRecord record =
        new SourceRecord(null, null, "t", key.schema(), key.value(), value.schema(), value.value());
    event.headers().forEach(record.headers()::addString);
    return record;
  }

  private static SchemaAndValue read(JsonConverter converter, String json) {
    return converter.toConnectData("t", json == null ? null : json.getBytes(UTF_8));
  }

  @Tag("lts")
  @Test
  void valuesThatClickHouseCannotHoldAreRefusedByName(TestDatabase db) {
    Pipeline strict = new Pipeline(db);
    strict.run(PG_TYPES.capture.events());
    boolean fewYears = PG_TYPES.refusesYears(db);
    assertThat(strict.reasons())
        .hasSize(fewYears ? 6 : 2)
        .allMatch(reason -> reason.contains("c_date"));

    String[] dates = {"c_date", "c_ts", "c_ts3", "c_tstz"};
    new Pipeline(db, b -> b.tableOptions((table, options) -> options.nullWhenBad(dates)))
        .run(PG_TYPES.capture.events());
    assertThat(PG_TYPES.capture.differences(db))
        .isEqualTo(
            split(
                bothCopies(
                    POSTGRES_SPELLS_OTHERWISE
                        + (fewYears
                            ? " 2.c_date 2.c_ts 2.c_ts3 2.c_tstz 3.c_date 3.c_ts 3.c_ts3 3.c_tstz 7.c_ts"
                            : "")
                        + " 7.c_composite 7.c_date 7.c_tstz")));
    assertThat(db.value("SELECT c_timetz, c_interval, c_varbit FROM samples FINAL WHERE id = 1"))
        .isEqualTo("07:04:56.5Z\t37091106789000\t5");
    assertThat(db.value("SELECT c_f8 FROM samples FINAL WHERE id = 2")).isEqualTo("-0");
  }

  @Tag("lts")
  @Test
  void textColumnsHoldTheYearsThatAnOlderServerCannot(TestDatabase db) {
    db.execute(
        "CREATE TABLE samples (id Int32, c_date Nullable(String), c_dt Nullable(String),"
            + " c_dt6 Nullable(String), c_date_nn String, c_dt_nn String, v UInt128, d UInt8)"
            + " ENGINE = ReplacingMergeTree(v, d) ORDER BY id");
    new Pipeline(db).run(MYSQL_TYPES.capture.events());
    assertThat(MYSQL_TYPES.capture.differences(db)).isEqualTo(MYSQL_TYPES.exceptions);
  }

  @Tag("lts")
  @Test
  void schemaChangesAreAppliedOrReported(TestDatabase db) {
    Capture ddl = new Capture("pg-ddl-keepnull", "items");
    Pipeline pipeline = new Pipeline(db);
    List<Finding> findings = new CopyOnWriteArrayList<>();
    CdcListener listener =
        new CdcListener() {
          @Override
          public void onFinding(Finding finding) {
            findings.add(finding);
          }
        };
    try (CdcWriter cdc = pipeline.writer().listener(listener).build()) {
      ddl.events().subList(0, 13).forEach(pipeline.start(cdc)::write);
    }
    // Rows that were not sent again lack the column whose default is now().
    assertThat(ddl.differences(db, ddl.name() + ".before-truncate.expected"))
        .containsExactly("2.seen_at", "3.seen_at");
    assertThat(db.value("SELECT label, legacy, seen_at FROM items FINAL WHERE id = 2"))
        .isEqualTo("nut\ty\t\\N");
    assertThat(findings)
        .anyMatch(
            f -> f.code() == Finding.Code.BACKFILL_NEEDED && f.evidence().contains("seen_at"));
  }

  @Test
  void fullReplicaIdentityKeepsEveryLargeValue(TestDatabase db) {
    new Pipeline(db).run(new Capture("pg-toast-odd", "t").events().subList(0, 6));
    String values = "SELECT * EXCEPT (id, v, _version, _deleted) FROM %s FINAL";
    assertThat(db.value("SELECT id, v FROM t_full FINAL")).isEqualTo("2\tb");
    assertThat(db.value(values.formatted("t_full"))).isEqualTo(db.value(values.formatted("t")));
  }

  private static List<String> versions(TestDatabase db, Case test) {
    // The changes of a compressed transaction rise to one version once it is known for what it is.
    String column =
        test.toString().equals("mysql-compressed") ? "intDiv(_version, 4294967296)" : "_version";
    return db.rows("SELECT id, " + column + " FROM " + test.capture.table() + " FINAL ORDER BY id");
  }

  /** The rows above 100 are streamed copies of the snapshot's rows. */
  private static String bothCopies(String cells) {
    return cells + " " + cells.replaceAll("(^| )(\\d)", "$110$2");
  }

  private static Set<String> split(String cells) {
    return new TreeSet<>(cells.isEmpty() ? List.of() : List.of(cells.split(" ")));
  }
}
