package io.cdcwriter.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A mirror's view counts each event once, and so does a mirror that has no key. */
@ExtendWith(ClickHouseExtension.class)
class ReplaysTest {
  private static final String WINDOW = " SETTINGS non_replicated_deduplication_window = 100";

  private final Source source = new Source("'field':'n','type':'int64'");

  private static void createCountedMirror(TestDatabase db) {
    db.execute(
        "CREATE TABLE t (id Int64, n Int64, v UInt128, d UInt8) ENGINE = ReplacingMergeTree(v, d) ORDER BY id",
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
