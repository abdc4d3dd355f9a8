package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The search for rows that a view rejects costs a few queries for each of them. */
class BadRowsCostTest extends WriterTestBase {
  /** What a batch costs however many of its rows are bad. */
  private static final int OVERHEAD = 10;

  private void createView(String select) {
    createAppendOnly("n String");
    db.execute("CREATE TABLE u ENGINE = Memory AS SELECT number AS k FROM numbers(5)");
    db.execute("CREATE TABLE o (id UInt64, x Float64) ENGINE = MergeTree ORDER BY id" + WINDOW);
    db.execute("CREATE MATERIALIZED VIEW v TO o AS " + select);
  }

  /** Returns how many dry runs it took. */
  private long writeAndCompare(CdcWriter cdc, int rows, int badRows) {
    Set<Long> bad =
        new Random(1).longs(0, rows).distinct().limit(badRows).boxed().collect(Collectors.toSet());
    write(
        cdc,
        LongStream.range(0, rows)
            .mapToObj(id -> upsert(id + 1, "id", id, "n", (bad.contains(id) ? "x" : "") + id))
            .toArray(Change[]::new));

    List<String> good =
        LongStream.range(0, rows)
            .filter(id -> !bad.contains(id))
            .mapToObj(id -> id + " " + id)
            .toList();
    assertThat(rows("id, n", "t")).isEqualTo(good);
    assertThat(rows("id, x", "o")).isEqualTo(good);
    assertThat(letterVersions()).isEqualTo(bad.stream().sorted().map(id -> id + 1).toList());
    assertThat(letters).allMatch(letter -> letter.reason().contains("the view " + db.table("v")));
    db.execute("SYSTEM FLUSH LOGS");
    return Long.parseLong(
        select(
                "SELECT count() FROM system.query_log WHERE type != 'QueryStart'"
                    + " AND log_comment = 'cdc-writer dry-run'"
                    + " AND query LIKE '%AS `"
                    + marker()
                    + "`%'")
            .get(0));
  }

  /** A dry run names no table, so the view's alias tells its queries from those of other tests. */
  private String marker() {
    return "in_" + db.name();
  }

  @Tag("lts")
  @ParameterizedTest
  @CsvSource({
    "10000, 30, 'SELECT id, toFloat64(n) AS x FROM t AS %s'",
    "2000, 20, 'SELECT id, sum(toFloat64(n)) AS x FROM t AS %s GROUP BY id'",
    "2000, 20, 'SELECT id, toFloat64(n) + 0 * k AS x FROM t AS %s LEFT JOIN u ON k = id'"
  })
  void eachBadRowCostsAtMostThreeQueries(int rows, int bad, String view) {
    createView(view.formatted(marker()));

    assertThat(writeAndCompare(writerWithSink(), rows, bad))
        .isBetween((long) bad, 3L * bad + OVERHEAD);
  }

  @Test
  void aViewThatFailsOnlyAfterItHasReadEveryRowIsSearchedByHalving() {
    createView("SELECT id, toFloat64(any(n)) AS x FROM t GROUP BY id");
    writeAndCompare(writerWithSink(), 40, 6);
  }

  @Test
  void goodRowsAreStoredWhileTheSearchGoesOn() {
    int bad = Integer.getInteger("cost.badRows", 260);
    createView("SELECT id, toFloat64(n) AS x FROM t AS " + marker());
    List<Integer> dryRunsAtLetters = new ArrayList<>();
    CdcWriter cdc =
        open(
            builder()
                .deadLetters(
                    refused -> {
                      dryRunsAtLetters.add(proxy.requests(purpose("dry-run")).size());
                      letters.addAll(refused);
                    }));

    assertThat(writeAndCompare(cdc, 10 * bad, bad)).isBetween((long) bad, 3L * bad);
    // Letters follow the rows of their batch.
    assertThat(dryRunsAtLetters).hasSizeGreaterThan(1).doesNotHaveDuplicates();
  }
}
