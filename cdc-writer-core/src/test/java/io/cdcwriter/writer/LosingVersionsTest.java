package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcListener;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.clickhouse.SkippingClock;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.Requires;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A stream that loses to stored versions is reported, and a sound one is not. */
class LosingVersionsTest extends WriterTestBase {
  private final List<Finding> found = new CopyOnWriteArrayList<>();

  @Override
  ClickHouseCdc.Builder builder() {
    return super.builder()
        .listener(
            new CdcListener() {
              @Override
              public void onFinding(Finding finding) {
                if (finding.code() == Finding.Code.LOSING_VERSIONS) {
                  found.add(finding);
                }
              }
            });
  }

  private static List<Change> changes(long from, long to, LongFunction<Change> change) {
    return LongStream.rangeClosed(from, to).mapToObj(change).toList();
  }

  /** Changes to few keys, most of which a later one replaces. */
  private static List<Change> updates(long from, long to, int keys) {
    return changes(from, to, v -> upsert(v, "id", v % keys, "s", "v" + v));
  }

  private void write(CdcWriter cdc, List<Change> changes, int perFlush) {
    for (int at = 0; at < changes.size(); at += perFlush) {
      write(
          cdc, changes.subList(at, Math.min(changes.size(), at + perFlush)).toArray(Change[]::new));
    }
  }

  /** Has a new writer store the changes and close. */
  private void run(List<Change> changes, int perFlush) {
    try (CdcWriter cdc = writer()) {
      write(cdc, changes, perFlush);
    }
  }

  private void run(List<Change> changes) {
    run(changes, changes.size());
  }

  private void merge() {
    db.execute("OPTIMIZE TABLE t FINAL");
  }

  private void assertFound(String... evidence) {
    assertThat(found).singleElement().asString().contains(evidence);
  }

  @Test
  void oneChangeBelowAllThatTheTableHeldIsReportedByTheFlush() {
    createVersioned("s String");
    run(List.of(upsert(1000, "id", 1, "s", "old")));
    CdcWriter cdc = writer();

    write(cdc, upsert(5, "id", 1, "s", "new"));

    assertFound("version 5 loses to the stored version 1000");
    assertThat(cdc.table(t()).findings()).containsAll(found);
    assertThat(finalRows("s")).containsExactly("old");
  }

  @ParameterizedTest
  @ValueSource(longs = {1000, 1_000_000})
  void thousandsAreReportedOnce(long offset) {
    createVersioned("s String");
    run(changes(1, 5000, id -> upsert(offset + id, "id", id, "s", "old")), 2000);
    merge();

    write(writer(), changes(1, 5000, id -> upsert(id, "id", id, "s", "new")), 2500);

    assertFound("no trace of so low a version");
  }

  @Test
  void aStreamThatPassesTheStoredVersionsInItsFirstBatchIsReported() {
    createVersioned("s String");
    db.execute("INSERT INTO t SELECT number, 'old', 1000, 0 FROM numbers(5000)");

    run(changes(1, 5000, id -> upsert(id, "id", id, "s", "new")));

    assertFound("stored version 1000");
  }

  @Test
  void aStreamThatBeginsWithNewKeysIsReported() {
    createVersioned("s String");
    run(updates(1000, 1100, 10));

    write(writer(), List.of(upsert(1, "id", 50, "s", "a"), upsert(2, "id", 1, "s", "b")), 1);

    assertFound("version 2 loses");
  }

  @Test
  void aVersionThatAnotherKeyHasIsReported() {
    createVersioned("s String");
    run(changes(1, 1000, id -> upsert(id, "id", id, "s", "old")));

    write(writer(), upsert(5, "id", 1000, "s", "new"));

    assertFound("that of another key");
  }

  @Test
  void aStreamThatEndsBehindIsReportedOnClosing() {
    createVersioned("s String");
    run(updates(1, 1000, 10));

    run(changes(1, 100, v -> upsert(v, "id", v % 10, "s", "new")));

    assertFound("closed without catching up");
  }

  @Test
  void versionsThatFallAndStayLowAreReported() {
    createVersioned("s String");
    SkippingClock clock = new SkippingClock();
    CdcWriter cdc = closeAfterTest(clock.build(builder()));
    write(cdc, updates(1000, 1100, 10), 101);

    for (int minute = 0; minute <= 5; minute++) {
      assertThat(found).isEmpty();
      clock.skip(Duration.ofMinutes(1));
      write(cdc, updates(10 * minute + 1, 10 * minute + 10, 10), 10);
    }

    assertFound("has not caught up in 5 minutes");
  }

  static Stream<Change> skippedChanges() {
    return Stream.of(Change.patch(5, row("id", 1, "s", "new")), Change.delete(5, row("id", 1)));
  }

  @ParameterizedTest
  @MethodSource("skippedChanges")
  void aChangeThatReadBackSkipsIsReported(Change change) {
    createVersioned("s String", "ORDER BY (s, id)");
    run(List.of(upsert(1000, "id", 1, "s", "old")));
    CdcWriter cdc = writer();

    cdc.table(t(), options -> options.key("id")).write(change);
    cdc.flush();

    assertFound("version 5 loses");
    assertThat(cdc.stats().tables().get(t()).superseded()).isEqualTo(1);
  }

  @Test
  void aChangeThatATruncateSkipsIsReported() {
    createVersioned("s String");
    run(List.of(upsert(1000, "id", 1, "s", "old"), Change.truncate(2000)));

    write(writer(), upsert(5, "id", 2, "s", "new"));

    assertFound("version 5 loses to the stored version 2000");
  }

  @ParameterizedTest
  @ValueSource(strings = {"DateTime", "DateTime64(3, 'UTC')"})
  void versionsMayBeTimes(String type) {
    db.execute(
        "CREATE TABLE t (id UInt64, s String, at %s) ENGINE = ReplacingMergeTree(at) ORDER BY id"
            .formatted(type));
    LongFunction<Change> at =
        second ->
            Change.upsert(row("id", 1, "s", "s" + second, "at", Instant.ofEpochSecond(second)));
    run(changes(1000, 1002, at));
    run(changes(1000, 1002, at), 1);
    assertThat(found).isEmpty();

    write(writer(), at.apply(5));

    assertFound("version 1970-01-01T00:00:05Z loses");
  }

  @Test
  @Requires(Feature.CLUSTER_ONE)
  void theShardsOfADistributedTableAreRead() {
    createVersioned("s String");
    db.execute(
        "RENAME TABLE t TO shard",
        "CREATE TABLE t AS shard ENGINE = Distributed(one, " + db.name() + ", shard, id)");
    run(changes(1, 1000, id -> upsert(id, "id", id, "s", "old")));

    write(writer(), upsert(5, "id", 1000, "s", "new"));

    assertFound("version 5 loses");
  }

  @ParameterizedTest
  @CsvSource({
    "1, 400, 1, 50",
    "10, 400, 200, 40",
    "10, 50, 1, 400",
    "150, 50, 30, 50",
    "1000, 100, 200, 70"
  })
  void aReplayIsSound(int keys, int perFirstFlush, int replayedFrom, int perFlush) {
    createVersioned("s String");
    run(updates(1, 400, keys), perFirstFlush);
    merge();

    run(updates(replayedFrom, 410, keys), perFlush);

    assertThat(found).isEmpty();
  }

  @Test
  void aReplayOfKeysThatAreBytesIsSound() {
    db.execute(
        "CREATE TABLE t (k String, n UInt8, v UInt64) ENGINE = ReplacingMergeTree(v) ORDER BY k");
    List<Change> log = changes(1, 3, v -> upsert(v, "k", new byte[] {-1}, "n", v));
    run(log);

    run(log, 1);

    assertThat(found).isEmpty();
  }

  @Test
  void aReplayOfSeveralRunsAndATruncateIsSound() {
    createVersioned("s String");
    List<Change> log = new ArrayList<>(updates(1, 2, 1));
    log.add(Change.truncate(3));
    log.addAll(updates(4, 5, 1));
    for (int end = 1; end <= log.size(); end++) {
      run(log.subList(end - 1, end));
      merge();
      run(log.subList(0, end), 1);
    }

    assertThat(found).isEmpty();
    assertThat(finalRows("s")).containsExactly("v5");
  }

  @Test
  void aWritersOwnChangesAreSoundInACopyThatTookTheName() {
    createVersioned("s String");
    db.execute("CREATE TABLE copy AS t");
    AtomicInteger inserts = new AtomicInteger();
    proxy.once(
        FaultProxy.inserts()
            .and(FaultProxy.sqlContains("`t`"))
            .and(insert -> inserts.incrementAndGet() == 4),
        Fault.runAfter(
            () ->
                db.execute(
                    "INSERT INTO copy SELECT * FROM t FINAL", "EXCHANGE TABLES t AND copy")));

    // The batches that the exchange may have damaged are written again.
    try (CdcWriter cdc = builder().batchRows(5).build()) {
      write(cdc, updates(1, 20, 5), 20);
    }

    assertThat(found).isEmpty();
    assertThat(finalRows("s")).containsExactlyInAnyOrder("v16", "v17", "v18", "v19", "v20");
  }

  @Test
  void changesOutOfOrderAreSound() {
    createVersioned("s String");
    List<Change> shuffled = new ArrayList<>(updates(1, 600, 50));
    Collections.shuffle(shuffled, new Random(1));
    run(shuffled.subList(0, 300), 100);
    merge();
    run(shuffled.subList(300, 600), 100);
    db.execute("TRUNCATE TABLE t");
    run(changes(1, 20, v -> upsert(21 - v, "id", 1, "s", "v" + v)), 2);

    assertThat(found).isEmpty();
  }

  @Test
  void writersWithTheirOwnKeysAreSound() {
    createVersioned("s String");
    run(changes(1000, 1200, v -> upsert(v, "id", v, "s", "first")));

    run(updates(1, 200, 10), 50);

    assertThat(found).isEmpty();
  }

  @Test
  void aSnapshotBelowTheStreamIsSound() {
    createVersioned("s String");
    run(updates(1000, 1099, 100));

    run(changes(0, 199, id -> upsert(0, "id", id, "s", id < 3 ? "stale" : "v" + (1000 + id))));

    assertThat(found).isEmpty();
  }

  @Test
  void risingVersionsCostOneReadForANewTableAndTwoAfterARestart() {
    createVersioned("s String");
    run(updates(1, 20, 100), 1);
    assertThat(proxy.requests(purpose("versions"))).hasSize(1);

    run(updates(21, 40, 100), 1);

    assertThat(proxy.requests(purpose("versions"))).hasSize(3);
    assertThat(db.rows("SHOW TABLES")).containsExactly("t");
  }

  @Test
  void aTableTooLargeToReadWholeIsChecked() {
    createVersioned("s String");
    db.execute("INSERT INTO t SELECT number, '', 10000 + number, 0 FROM numbers(5000000)");

    run(changes(1, 999, v -> upsert(v, "id", 5000 * v, "s", "new")));

    assertFound("no trace of so low a version");
  }

  @Test
  void aUserWhoMayNotReadIsAskedOnce() {
    createVersioned("s String");
    proxy.always(
        purpose("versions"), Fault.beforeCommit(Reply.error(497, "Not enough privileges")));

    run(updates(1, 8, 1), 1);

    assertThat(finalRows("s")).containsExactly("v8");
    assertThat(proxy.requests(purpose("versions"))).hasSize(1);
  }

  @Test
  void aSlowReadHoldsNoBatchUpAndStillReports() {
    createVersioned("s String");
    run(List.of(upsert(1000, "id", 1, "s", "old")));
    AtomicBoolean answered = new AtomicBoolean();
    proxy.once(
        purpose("versions").and(FaultProxy.sqlContains("UNION")),
        Fault.runAfter(() -> await("the writes", answered::get)));
    CdcWriter cdc = writer();

    write(cdc, upsert(5, "id", 1, "s", "new"));
    write(cdc, upsert(6, "id", 2, "s", "next"));

    assertThat(finalRows("s")).containsExactly("next", "old");
    answered.set(true);
    await("the finding", () -> !found.isEmpty());
  }

  @ParameterizedTest
  @ValueSource(longs = {5, 1000, 2000})
  void aReloadThatLosesOnlyInAViewsTargetIsReported(long version) {
    createVersioned("s String, n UInt8");
    db.execute(
        "CREATE TABLE o (k UInt64, s String, ver UInt64, gone UInt8) ENGINE = ReplacingMergeTree(ver, gone) ORDER BY k",
        "CREATE MATERIALIZED VIEW v TO o AS SELECT id AS k, s, _v AS ver, _del AS gone FROM t");
    run(List.of(upsert(1000, "id", 1, "s", "old", "n", 1)));
    db.execute("TRUNCATE TABLE t");

    run(List.of(upsert(version, "id", 1, "s", "new", "n", 1)));

    if (version < 1000) {
      assertFound("version 5 loses to the stored version 1000", db.table("o"));
    } else {
      assertThat(found).isEmpty();
    }
  }

  @Test
  void aTargetThatKeepsAnotherTablesRowsApartIsNotCompared() {
    createVersioned("s String");
    db.execute(
        "CREATE TABLE o (region String, id UInt64, s String, _v UInt64, _del UInt8) ENGINE = ReplacingMergeTree(_v, _del) ORDER BY (region, id)",
        "CREATE MATERIALIZED VIEW v TO o AS SELECT 'eu' AS region, * FROM t",
        "INSERT INTO o VALUES ('us', 1, 'other', 1000, 0)");

    run(List.of(upsert(5, "id", 1, "s", "own")));

    assertThat(rows("s", "o FINAL")).containsExactly("other", "own");
    assertThat(found).isEmpty();
  }
}
