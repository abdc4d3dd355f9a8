package io.cdcwriter.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A mirror's view counts each event once, and so does a mirror that has no key. */
@ExtendWith(ClickHouseExtension.class)
class ReplaysTest {
  private static final String WINDOW = " SETTINGS non_replicated_deduplication_window = 100";

  private final Source source = new Source("'field':'n','type':'int64'");

  private static void createCountedMirror(TestDatabase db) {
    db.execute(
        "CREATE TABLE t (id Int64, n Int64, v UInt128, d UInt8) ENGINE = ReplacingMergeTree(v, d) ORDER BY id");
    createTotals(db);
  }

  private static void createTotals(TestDatabase db) {
    db.execute(
        "CREATE TABLE totals (total Int64) ENGINE = SummingMergeTree ORDER BY tuple()" + WINDOW,
        "CREATE MATERIALIZED VIEW summing TO totals AS SELECT sum(n) AS total FROM t");
  }

  private List<JsonEvent> updates(int count) {
    return IntStream.rangeClosed(1, count)
        .mapToObj(n -> source.postgres(100 + n).update(n % 3, "'n':" + n))
        .toList();
  }

  @Test
  void afterARestart(TestDatabase db) {
    createCountedMirror(db);
    List<JsonEvent> log = updates(10);
    Pipeline pipeline = new Pipeline(db);
    pipeline.run(log.subList(0, 7));
    pipeline.run(log.subList(3, 10));

    assertThat(db.value("SELECT sum(total) FROM totals")).isEqualTo("55");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 3, 6})
  void whenTheConnectorGoesBackUnderOneWriter(int from, TestDatabase db) {
    createCountedMirror(db);
    List<JsonEvent> log = updates(10);
    new Pipeline(db).run(Stream.concat(log.stream().limit(7), log.stream().skip(from)).toList());

    assertThat(db.value("SELECT sum(total) FROM totals")).isEqualTo("55");
  }

  /** Ten rows, with a change of the column x after the fifth. */
  private List<JsonEvent> across(String ddl, String field, String value) {
    String n = "'field':'n','type':'int64'";
    source.fields(n, "'field':'x','type':'int32'");
    List<JsonEvent> log = new ArrayList<>();
    for (int i = 1; i <= 10; i++) {
      if (i == 6) {
        log.add(source.mysql(1, null, 1, 155, 0).ddl("ALTER TABLE t " + ddl));
        source.fields(n, field);
      }
      String values = "'n':" + i + "," + (i < 6 ? "'x':1" : value);
      log.add(source.mysql(1, null, 1, 100 + 10 * i, 0).create(i, values));
    }
    return log;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          false | MODIFY x text        | 'field':'x','type':'string' | 'x':'a'
          true  | MODIFY x text        | 'field':'x','type':'string' | 'x':'a'
          false | RENAME COLUMN x TO y | 'field':'y','type':'int32'  | 'y':2
          true  | RENAME COLUMN x TO y | 'field':'y','type':'int32'  | 'y':2
          """)
  void acrossAChangeOfAColumn(
      boolean sink, String ddl, String field, String value, TestDatabase db) {
    List<JsonEvent> log = across(ddl, field, value);
    List<SinkRecord> records =
        IntStream.range(0, log.size()).mapToObj(i -> Sinks.record(0, i, log.get(i))).toList();
    BiConsumer<Integer, Integer> run =
        sink
            ? (from, to) -> Sinks.run(db, records.subList(from, to))
            : (from, to) -> new Pipeline(db).run(log.subList(from, to));
    run.accept(0, 1);
    createTotals(db);
    run.accept(1, 8);
    run.accept(2, 11);

    assertThat(db.value("SELECT sum(total) FROM totals")).isEqualTo("54");
  }

  @Test
  void deletedRowsWithoutAKeyAreLoadedAgainAcrossAChangeOfType(TestDatabase db) {
    source.keyless();
    List<JsonEvent> log = across("MODIFY x text", "'field':'x','type':'string'", "'x':'a'");
    Pipeline pipeline = new Pipeline(db, builder -> builder.appendKeyless(true));
    pipeline.run(log);
    db.execute("DELETE FROM t WHERE n = 2");
    pipeline.run(log);

    assertThat(db.value("SELECT arraySort(groupArray(n)) FROM t"))
        .isEqualTo("[1,2,3,4,5,6,7,8,9,10]");
  }

  @Test
  void deadLettersOfAMirrorWithoutAKeyCountOnce(TestDatabase db) {
    db.execute(
        "CREATE TABLE t (id Int64, n Int64, CONSTRAINT small CHECK n < 9) ENGINE = MergeTree ORDER BY id"
            + WINDOW);
    source.keyless();
    List<JsonEvent> log =
        List.of(
            source.postgres(null, 100).read("first", 1, "'n':9"),
            source.read("last", 1, "'n':9"),
            source.postgres(101).create(1, "'n':9"));
    Pipeline pipeline = new Pipeline(db, builder -> builder.appendKeyless(true));
    pipeline.run(log);
    pipeline.run(log);
    db.execute("ALTER TABLE t DROP CONSTRAINT small");
    try (CdcWriter cdc = pipeline.connect()) {
      pipeline.letters.forEach(letter -> cdc.table(letter.table()).write(letter.change()));
    }
    assertThat(db.rows("SELECT id, n, count() FROM t GROUP BY ALL")).containsExactly("1\t9\t3");

    pipeline.run(log);
    assertThat(db.rows("SELECT id, n, count() FROM t GROUP BY ALL")).containsExactly("1\t9\t3");
  }

  @Test
  void equalRowsWithoutAKeyAreKeptAsOftenAsTheSourceHasThem(TestDatabase db) {
    source.keyless();
    List<JsonEvent> log =
        List.of(
            source.postgres(null, 100).read("first", 1, "'n':1"),
            source.read("true", 1, "'n':1"),
            source.read("last", 1, "'n':1"),
            source.postgres(101).create(1, "'n':1"),
            source.postgres(102).create(1, "'n':1"));
    Pipeline pipeline = new Pipeline(db, builder -> builder.appendKeyless(true));
    pipeline.run(log.subList(0, 2));
    pipeline.run(log.subList(0, 4));
    pipeline.run(log.subList(3, 5));

    assertThat(db.rows("SELECT id, n, count() FROM t GROUP BY ALL")).containsExactly("1\t1\t5");
  }
}
