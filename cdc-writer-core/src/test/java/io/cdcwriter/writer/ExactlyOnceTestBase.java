package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.LongStream;

/** An append-only table {@code t}, a view that sums it, and a source that can be replayed. */
abstract class ExactlyOnceTestBase extends WriterTestBase {

  void createEvents() {
    createAppendOnly("n Int64");
    createTotals();
  }

  void createTotals() {
    db.execute(
        "CREATE TABLE totals (copies UInt64, total Int64) ENGINE = SummingMergeTree ORDER BY tuple()"
            + WINDOW,
        "CREATE MATERIALIZED VIEW summing TO totals AS SELECT count() AS copies, sum(n) AS total FROM t");
  }

  void denyQueryLog() {
    proxy.always(
        FaultProxy.sqlContains("system.query_log"),
        Fault.beforeCommit(Reply.error(497, "Not enough privileges")));
  }

  static Change[] changes(long first, long last, LongFunction<Change> change) {
    return LongStream.rangeClosed(first, last).mapToObj(change).toArray(Change[]::new);
  }

  static Change[] events(long first, long last) {
    return changes(first, last, version -> upsert(version, "id", version, "n", version));
  }

  static List<String> ids(long first, long last) {
    return LongStream.rangeClosed(first, last).mapToObj(String::valueOf).toList();
  }

  /** Returns the view's count and sum. */
  String totals() {
    return select("SELECT sum(copies), sum(total) FROM totals").get(0);
  }

  void assertHoldsOnce(long first, long last) {
    assertThat(rows("id", "t")).isEqualTo(ids(first, last));
    assertThat(totals())
        .isEqualTo((last - first + 1) + " " + LongStream.rangeClosed(first, last).sum());
  }

  List<Finding.Code> codes(CdcWriter cdc) {
    return cdc.table(t()).findings().stream().map(Finding::code).toList();
  }
}
