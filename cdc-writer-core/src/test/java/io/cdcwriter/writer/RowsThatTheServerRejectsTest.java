package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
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
}
