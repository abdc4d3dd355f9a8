package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Declared types hold the same values on every server, whichever types that server has. */
@Tag("lts")
class ServerVersionsTest extends WriterTestBase {
  private static final Field TIME = new Field("t", "Nullable(Time64(6))");
  private static final Field TAGS = new Field("tags", "Variant(Array(Nullable(String)))");
  private static final Field TIMES = new Field("times", "Variant(Array(Nullable(Time64(6))))");
  private static final Duration LOWEST = Duration.parse("-PT838H59M58.999999S");

  private static SourceSchema schema(Field... fields) {
    return new SourceSchema(
        Stream.concat(Stream.of(new Field("id", "Int64")), Stream.of(fields)).toList(),
        List.of("id"));
  }

  private CdcWriter mirror(SourceSchema schema) {
    CdcWriter cdc = writerWithSink();
    cdc.table(t(), t -> t.createIfMissing(schema));
    return cdc;
  }

  private List<String> byId(String columns) {
    return select("SELECT " + columns + " FROM t FINAL ORDER BY id");
  }

  /** Gives one spelling to Time64 and its text, and reads an array with its flag. */
  private List<String> values(String columns) {
    return byId(columns.replaceAll("tags|times", "if($0_is_not_null, toString($0), NULL)")).stream()
        .map(row -> row.replaceAll("(:\\d\\d)(?:\\.0+\\b|(\\.\\d*?[1-9])0*\\b)", "$1$2"))
        .map(row -> row.replace("\\'", "'"))
        .toList();
  }

  private CdcWriter filledMirror() {
    CdcWriter cdc = mirror(schema(TIME, TAGS, TIMES));
    write(
        cdc,
        upsert(1, "id", 1, "t", LOWEST, "tags", null, "times", List.of()),
        upsert(1, "id", 2, "t", null, "tags", List.of(), "times", null),
        upsert(
            1,
            "id",
            3,
            "t",
            LocalTime.NOON,
            "tags",
            Arrays.asList("a", null),
            "times",
            Arrays.asList("PT30H0.5S", null)));
    return cdc;
  }

  @Test
  void timesAndNullableArraysAreCreatedAndPatched() {
    CdcWriter cdc = filledMirror();
    write(
        cdc,
        Change.patch(2, row("id", 1)),
        Change.patch(2, row("id", 2)),
        Change.patch(2, row("id", 3)));
    write(cdc, upsert(3, "id", 4, "t", "noon"));
    db.execute("OPTIMIZE TABLE t FINAL");

    assertThat(values("id, t, tags, times, _version"))
        .containsExactly(
            "1 -838:59:58.999999 \\N [] 2",
            "2 \\N [] \\N 2",
            "3 12:00:00 ['a',NULL] ['30:00:00.5',NULL] 2");
    assertThat(letters).singleElement().matches(letter -> letter.reason().contains("not a time"));
  }

  @Test
  void verifyTakesAnySpellingOfATimeAndRepairTellsNullFromEmpty() {
    CdcWriter cdc = filledMirror();
    SourceRows source =
        SourceRows.of(
            List.of(
                row("id", 1, "t", "-838:59:58.999999", "tags", List.of(), "times", List.of()),
                row("id", 2, "t", "24:00:00.000000", "tags", null, "times", null),
                row(
                    "id",
                    3,
                    "t",
                    "12:00:00.000000",
                    "tags",
                    new String[] {"a", null},
                    "times",
                    Arrays.asList("30:00:00.500", null))));

    assertThat(cdc.audit(t()).verify(source).differences())
        .map(difference -> difference.toString().replace("_is_not_null", ""))
        .containsExactly("DIFFERING {id=1} in tags", "DIFFERING {id=2} in t, tags");
    cdc.audit(t()).repair(source, Repair.preview().apply());

    assertThat(cdc.audit(t()).verify(source).differences()).isEmpty();
    assertThat(values("id, t, tags")).startsWith("1 -838:59:58.999999 []", "2 24:00:00 \\N");
  }

  @Test
  void suchColumnsAreAddedWithTheirDefaultsAndWidened() {
    CdcWriter cdc = mirror(schema());
    write(cdc, upsert(1, "id", 1));
    Field tags = new Field("tags", TAGS.type(), List.of("x"));
    Field plain = new Field("plain", "Time64(3)");
    SourceSchema grown = schema(new Field("t", "Time64(3)", Duration.ofMillis(-1500)), tags, plain);
    write(cdc, upsert(2, "id", 2, "t", "PT1H", "tags", null, "plain", "1:02").withSchema(grown));
    write(cdc, Change.patch(3, row("id", 1)));
    SourceSchema wider = schema(TIME, tags, plain);
    write(
        cdc,
        upsert(4, "id", 3, "t", null, "tags", List.of()).withSchema(wider),
        upsert(5, "id", 4, "t", "0:00:00.000001", "tags", null).withSchema(wider));

    assertThat(letters).isEmpty();
    assertThat(values("id, t, tags"))
        .containsExactly(
            "1 -00:00:01.5 ['x']", "2 01:00:00 \\N", "3 \\N []", "4 00:00:00.000001 \\N");
    assertThat(values("id, plain")).contains("2 01:02:00");
  }

  @Test
  void aDefaultBefore1970KeepsItsFraction() {
    CdcWriter cdc = mirror(schema());
    write(cdc, upsert(1, "id", 1));
    Field at = new Field("at", "Nullable(DateTime64(3, 'UTC'))", Instant.ofEpochMilli(-1250));
    write(cdc, upsert(2, "id", 2, "at", null).withSchema(schema(at)));

    assertThat(byId("at")).containsExactly("1969-12-31 23:59:58.750", "\\N");
  }

  /** With a Variant, or on 24.8 with vertical merges, this ends in a crash of the server. */
  @Test
  void aColumnCanBeAddedBesideANullableArrayInLargeParts() {
    CdcWriter cdc = mirror(schema(TAGS));
    db.execute(
        "ALTER TABLE t MODIFY SETTING min_bytes_for_wide_part = 0,"
            + " vertical_merge_algorithm_min_rows_to_activate = 1,"
            + " vertical_merge_algorithm_min_columns_to_activate = 1");
    write(
        cdc,
        IntStream.range(0, 20_000)
            .mapToObj(id -> upsert(1, "id", id, "tags", id % 2 == 0 ? null : List.of("a")))
            .toArray(Change[]::new));
    SourceSchema grown = schema(TAGS, new Field("k", "Int32", 7), new Field("n", "Nullable(Int8)"));
    write(cdc, upsert(2, "id", 0, "tags", List.of(), "k", 1, "n", 1).withSchema(grown));

    assertThat(db.value("SELECT sum(n) FROM t")).isEqualTo("1");
    db.execute("OPTIMIZE TABLE t FINAL");
    assertThat(values("id, tags, k")).hasSize(20_000).startsWith("0 [] 1", "1 ['a'] 7", "2 \\N 7");
  }

  /** Users' tables hold these forms, so they must be understood after any upgrade. */
  @Test
  void aMirrorFromAnOlderServerKeepsItsColumns() {
    db.execute(
        "CREATE TABLE t (id Int64, t Nullable(String) COMMENT 'Time as [-]hh:mm:ss[.fraction]',"
            + " tags Tuple(is_not_null Bool, value Array(Nullable(String))),"
            + " _version UInt128, _deleted UInt8) ENGINE = ReplacingMergeTree(_version, _deleted)"
            + " ORDER BY id COMMENT 'Created by cdc-writer'");
    String before = db.value("SHOW CREATE TABLE t");

    SourceSchema schema = schema(TIME, TAGS);

    write(
        mirror(schema),
        upsert(1, "id", 1, "t", "PT-90M", "tags", List.of("a")).withSchema(schema),
        upsert(1, "id", 2, "t", null, "tags", null).withSchema(schema));

    assertThat(byId("t, tags")).containsExactly("-01:30:00 (true,['a'])", "\\N (false,[])");
    assertThat(db.value("SHOW CREATE TABLE t")).isEqualTo(before);
  }

  @Test
  void aMirrorWithAVariantKeepsIt() {
    createVersioned(
        "tags " + TAGS.type(),
        "ORDER BY id COMMENT 'Created by cdc-writer' SETTINGS allow_experimental_variant_type = 1");
    CdcWriter cdc = mirror(schema(TAGS));

    write(cdc, upsert(1, "id", 1, "tags", List.of()).withSchema(schema(TAGS)), upsert(1, "id", 2));
    write(cdc, Change.patch(2, row("id", 1)), Change.patch(2, row("id", 2)));

    assertThat(byId("id, tags, _v")).containsExactly("1 [] 2", "2 \\N 2");
  }

  @Test
  void otherDeclaredTypesThatAServerMayLackKeepTheirValues() {
    write(
        mirror(
            schema(
                new Field("j", "JSON"),
                new Field("f", "Array(BFloat16)"),
                new Field("m", "Map(String, Time)"))),
        upsert(
            1,
            "id",
            1,
            "j",
            Map.of("a", "b"),
            "f",
            List.of(0.5),
            "m",
            Map.of("k", LocalTime.NOON)));

    assertThat(byId("j, f, m")).containsExactly("{\"a\":\"b\"} [0.5] {'k':'12:00:00'}");
  }

  @Test
  void aMirrorKeepsANegativeZeroAmongZeros() {
    Change[] rows =
        IntStream.range(0, 100)
            .mapToObj(id -> upsert(1, "id", id, "f", id == 0 ? -0.0 : 0.0))
            .toArray(Change[]::new);

    write(mirror(schema(new Field("f", "Float64"))), rows);

    assertThat(byId("id, f")).startsWith("0 -0", "1 0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Dynamic|25.6",
        "Map(String, Array(Dynamic))|25.6",
        "JSON|24.10",
        "Tuple(a JSON)|24.10",
        "Variant(Int8, DateTime('Asia/Tokyo'))|25.11"
      })
  void aTypeThatTheServerCannotTakeStopsTheTableAndBlamesNoRow(String type, String since) {
    assumeFalse(db.server().isAtLeast(since));
    createVersioned(
        "s String, v " + type,
        "ORDER BY id SETTINGS index_granularity = 8192"
            + " SETTINGS allow_experimental_dynamic_type = 1, allow_experimental_json_type = 1,"
            + " allow_experimental_variant_type = 1");
    String reason = "needs ClickHouse " + since + ", and this is " + db.server().version();
    CdcWriter cdc = writerWithSink();
    write(cdc, upsert(1, "id", 1, "s", "a"), upsert(1, "id", 2), Change.delete(2, row("id", 2)));

    assertThat(stopOn(cdc, upsert(2, "id", 1, "v", Map.of()))).hasMessageContaining(reason);
    assertThat(stopOn(writerWithSink(), Change.patch(2, row("id", 1))))
        .hasMessageContaining(reason);
    SourceRows whole = SourceRows.of(List.of(row("id", 1, "v", Map.of())));
    assertThatThrownBy(() -> cdc.audit(t()).verify(whole)).hasMessageContaining(reason);
    SourceRows part = SourceRows.of(List.of(row("id", 1, "s", "b")));
    assertThat(cdc.audit(t()).verify(part).differences()).hasSize(1);
    assertThatThrownBy(() -> cdc.audit(t()).repair(part, Repair.preview().apply()))
        .hasMessageContaining(reason);
    assertThat(letters).isEmpty();
    assertThat(byId("id, s")).containsExactly("1 a");
  }

  @Test
  void anExperimentalTimeIsWrittenButNotWidened() {
    assumeTrue(db.server().isAtLeast("25.6") && !db.server().isAtLeast("25.12"));
    createVersioned(
        "t Time",
        "ORDER BY id COMMENT 'Created by cdc-writer' SETTINGS enable_time_time64_type = 1");
    CdcWriter cdc = writerWithSink();
    write(cdc, upsert(1, "id", 1, "t", "-30:00:00"));

    assertThat(stopOn(cdc, upsert(2, "id", 2, "t", "0:00:00.5").withSchema(schema(TIME))))
        .hasMessageContaining("may convert it wrongly");
    assertThat(byId("t")).containsExactly("-30:00:00");
  }

  @Test
  void suchATypeIsNotAdded() {
    assumeFalse(db.server().isAtLeast("25.6"));
    Change change = upsert(1, "id", 1, "v", 1).withSchema(schema(new Field("v", "Dynamic")));

    assertThat(stopOn(mirror(schema()), change)).hasMessageContaining("needs ClickHouse 25.6");
    assertThat(db.value("SHOW CREATE TABLE t")).doesNotContain("Dynamic");
    assertThat(letters).isEmpty();
  }
}
