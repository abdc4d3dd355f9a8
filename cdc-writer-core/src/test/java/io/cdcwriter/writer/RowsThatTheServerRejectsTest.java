package io.cdcwriter.writer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.TableWriter;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.Reply;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A row that only the server can tell to be bad is set aside alone, and is in no table. */
@Tag("lts")
class RowsThatTheServerRejectsTest extends WriterTestBase {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          x Int8                             | CollapsingMergeTree(x)    | n AS x                          | 0
          x Int8                             | CollapsingMergeTree(x)    | n AS x                          | 2
          x Int8, s Int8 MATERIALIZED -x     | CollapsingMergeTree(s)    | n AS x                          | 0
          x UInt8                            | ReplacingMergeTree(id, x) | n AS x                          | 2
          x Nested(a UInt8, b UInt8, c Int8) | MergeTree                 | [1] AS `x.a`, range(n) AS `x.b` | 2
          """)
  void whatTheEngineOfATargetChecks(String columns, String engine, String select, int bad) {
    createAppendOnly("n UInt8");
    db.execute(
        "CREATE TABLE o (id UInt64, %s) ENGINE = %s ORDER BY id%s"
            .formatted(columns, engine, WINDOW),
        "CREATE MATERIALIZED VIEW v TO o AS SELECT id, " + select + " FROM t");

    write(
        writerWithSink(),
        upsert(1, "id", 1, "n", 1),
        upsert(2, "id", 2, "n", bad),
        upsert(3, "id", 3, "n", 1));

    assertThat(rows("id, n", "t")).containsExactly("1 1", "3 1");
    assertThat(rows("id", "o")).containsExactly("1", "3");
    assertThat(letterVersions()).containsExactly(2L);
    assertThat(letters.get(0).reason()).contains(db.table("o"));
  }

  @Test
  void whatAnEngineLetsPassIsNotBlamed() {
    createAppendOnly("n Int8, x Nested(a UInt8, b String)");
    db.execute(
        "CREATE TABLE o (id UInt64, n Int8, b Array(String)) ENGINE = VersionedCollapsingMergeTree(n, id) ORDER BY id"
            + WINDOW,
        "CREATE MATERIALIZED VIEW v TO o AS SELECT id, n, x.b AS b FROM t");
    CdcWriter cdc = writerWithSink();

    write(cdc, upsert(1, "id", 1, "n", 5, "x.a", new int[] {1, 2}));

    assertThat(rows("id, n, b", "o")).containsExactly("1 5 ['','']");
    assertThat(letters).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          CAST(x, 'Array(UInt8)')           | [1] | [1]x
          match(materialize('a'), x)        | a   | (
          bitTest(id, toUInt8(x))           | 1   | 99
          fromModifiedJulianDay(toInt32(x)) | 1   | 99999999
          formatQuerySingleLine(x)          | SELECT 1 | SELECT (
          """)
  void aRowThatFailsAloneWhateverTheCode(String expression, String good, String bad) {
    // An older server may let the value pass.
    assumeTrue(
        catchThrowable(
                () ->
                    db.rows(
                        "SELECT %s FROM (SELECT materialize(toUInt64(1)) AS id, materialize('%s') AS x)"
                            .formatted(expression, bad)))
            != null);
    createAppendOnly("x String");
    db.execute(
        "CREATE TABLE o (id UInt64, y String) ENGINE = MergeTree ORDER BY id" + WINDOW,
        "CREATE MATERIALIZED VIEW v TO o AS SELECT id, toString(" + expression + ") AS y FROM t",
        "CREATE TABLE u (id UInt64, x String, y String MATERIALIZED toString(%s)) ENGINE = MergeTree ORDER BY id%s"
            .formatted(expression, WINDOW));
    CdcWriter cdc = writerWithSink();

    for (String name : List.of("t", "u")) {
      TableWriter table = cdc.table(db.table(name));
      for (int id = 1; id <= 5; id++) {
        table.write(upsert(id, "id", id, "x", id % 2 == 0 ? good : bad));
      }
      cdc.flush();
      // Alone in its batch, it has only the stored rows to be compared with.
      table.write(upsert(6, "id", 6, "x", bad));
      cdc.flush();
    }

    for (String table : List.of("t", "o", "u")) {
      assertThat(rows("id", table)).containsExactly("2", "4");
    }
    assertThat(letterVersions()).containsExactly(1L, 3L, 5L, 6L, 1L, 3L, 5L, 6L);
  }

  @Test
  void anErrorThatEveryRowGetsBlamesNone() {
    createAppendOnly("x String");
    db.execute(
        "INSERT INTO t VALUES (1, '')",
        "CREATE MATERIALIZED VIEW v ENGINE = Null AS SELECT match(x, concat('(', x)) AS y FROM t");

    TableStoppedException stop =
        stopOn(writerWithSink(), upsert(2, "id", 2, "x", "a"), upsert(3, "id", 3, "x", "b"));

    assertThat(stop).hasMessageContaining("427");
    assertThat(stop.inDoubt()).isFalse();
    assertThat(rows("id", "t")).containsExactly("1");
    assertThat(letters).isEmpty();
  }

  @Test
  void aDictionaryWhoseSourceIsDownBlamesNoneEvenIfSomeRowsDoNotAskIt() {
    createAppendOnly("x String");
    db.execute(
        "CREATE TABLE names (id UInt64, name String) ENGINE = Memory",
        "CREATE DICTIONARY d (id UInt64, name String) PRIMARY KEY id SOURCE(CLICKHOUSE(DB '%s' TABLE 'names')) LAYOUT(CACHE(SIZE_IN_CELLS 16)) LIFETIME(1000)"
            .formatted(db.name()),
        "CREATE MATERIALIZED VIEW v ENGINE = Null AS SELECT dictGet('%s', 'name', id) AS y FROM t WHERE id > 1"
            .formatted(db.table("d")));
    CdcWriter cdc = writerWithSink();
    cdc.table(t());
    db.execute("ALTER TABLE names RENAME COLUMN name TO gone");

    stopOn(cdc, upsert(1, "id", 1), upsert(2, "id", 2));

    assertThat(rows("id", "t")).isEmpty();
    assertThat(letters).isEmpty();
  }

  @Test
  void anErrorThatDoesNotComeAgainBlamesNone() {
    createAppendOnly("x String");
    db.execute("CREATE MATERIALIZED VIEW v ENGINE = Null AS SELECT x FROM t");
    CdcWriter cdc = writerWithSink();
    write(cdc, upsert(1, "id", 1, "x", "a"));
    proxy.times(
        2,
        purpose("dry-run")
            .and(request -> new String(request.body(), ISO_8859_1).contains("unlucky")),
        Fault.beforeCommit(Reply.error(12345, "Something new")));

    write(cdc, upsert(2, "id", 2, "x", "unlucky"));

    assertThat(rows("id", "t")).containsExactly("1", "2");
    assertThat(letters).isEmpty();
  }
}
