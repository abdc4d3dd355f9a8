package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Offsets;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.audit.TableAudit;
import io.cdcwriter.testkit.ClickHouseServer;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.KillableServer;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.TestDatabase;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A server that dies between logging an insert's token and committing its part drops the resend.
 * That moment is too short to aim at, so these tests remove the rows of an insert that has ended,
 * which leaves its token just the same.
 */
class ServerCrashTest extends WriterTestBase {
  @AutoClose private static final KillableServer SERVER = ClickHouseServer.startKillable();

  private static final Change[] BATCH = {
    upsert(1, "id", 1, "s", "a"), upsert(2, "id", 2, "s", null), upsert(3, "id", 3, "s", "c")
  };
  private static final String[] STORED = {"1 a", "2 \\N", "3 c"};

  /** How far the insert had come when the server died. */
  enum Progress {
    NOTHING,
    TOKEN,
    ROWS
  }

  @Override
  TestDatabase database(TestDatabase shared) {
    return SERVER.createDatabase();
  }

  private void crashDuringInsert(Progress progress, String table) {
    switch (progress) {
      case NOTHING -> proxy.once(FaultProxy.inserts(), exchange -> restart());
      case TOKEN -> crashLeavingTokenOf(table, "id < 100");
      case ROWS -> crashLeavingTokenOf(table, "false");
    }
  }

  private void crashLeavingTokenOf(String table, String rows) {
    proxy.once(
        FaultProxy.inserts(),
        loseReplyAfter(
            () -> {
              removeRows(table, rows);
              restart();
            }));
  }

  private static Fault loseReplyAfter(Runnable action) {
    return exchange -> {
      Fault.lostReply().apply(exchange);
      action.run();
    };
  }

  private void removeRows(String table, String rows) {
    // The removal of an empty part would take the token along.
    db.execute(
        "ALTER TABLE %s MODIFY SETTING remove_empty_parts = 0".formatted(table),
        "ALTER TABLE %s DELETE WHERE %s SETTINGS mutations_sync = 1".formatted(table, rows));
  }

  /** Leaves the token without these rows, on a server that stays up. */
  private void failCommit(String table, String rows, Reply reply) {
    // Within its first second, a server looks as if it had just been restarted.
    await("an uptime", () -> !db.value("SELECT uptime() > 1").equals("0"));
    proxy.once(
        purpose("insert"),
        Fault.rewriteReply(
            real -> {
              removeRows(table, rows);
              return reply;
            }));
  }

  private void createShard(String idType) {
    db.execute(
        "CREATE TABLE shard (id %s, s Nullable(String)) ENGINE = MergeTree ORDER BY id%s"
            .formatted(idType, WINDOW),
        "CREATE TABLE t (id Int32, s Nullable(String)) ENGINE = Distributed(one, %s, shard, id)"
            .formatted(db.name()));
  }

  private static void restart() {
    SERVER.kill();
    SERVER.start();
  }

  private void createCountedTable() {
    createAppendOnly("s Nullable(String)");
    db.execute(
        "CREATE TABLE total (id UInt64, n UInt64) ENGINE = SummingMergeTree ORDER BY id" + WINDOW,
        "CREATE MATERIALIZED VIEW v TO total AS SELECT 0 AS id, count() AS n FROM t");
  }

  private void assertInDoubt(CdcWriter cdc, String reason) {
    Offsets<Long> offsets = cdc.offsets();
    cdc.table(t()).write(BATCH[0]);
    offsets.mark(1L);
    TableStoppedException stop = stopOn(cdc, BATCH[1], BATCH[2]);

    assertThat(stop.inDoubt()).isTrue();
    assertThat(stop).hasMessageContaining(reason);
    assertThat(offsets.safe()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void anAppendOnlyTableHasEachRowOnce(Progress progress) {
    createAppendOnly("s Nullable(String)");
    db.execute("INSERT INTO t VALUES (100, 'other')");
    crashDuringInsert(progress, "t");

    write(writer(), BATCH);

    assertThat(rows("id, s", "t")).containsExactly("1 a", "2 \\N", "3 c", "100 other");
  }

  @ParameterizedTest
  @ValueSource(strings = {"PARTITION BY id % 2 ORDER BY (s, f)", "ORDER BY tuple()"})
  void storedRowsAreFoundWhateverTheirTypesAndKeys(String keys) {
    db.execute(
        "CREATE TABLE t (id UInt64, s LowCardinality(Nullable(String)), f Float64, j "
            + (db.server().isAtLeast("25.3") ? "JSON," : "String,")
            + " m Map(String, Int8), d String DEFAULT toString(id), at DateTime64(6)"
            + " DEFAULT now64(6)) ENGINE = MergeTree "
            + keys
            + WINDOW
            + ", allow_nullable_key = 1");
    Map<String, Object> odd = row("id", 1, "s", null, "f", Double.NaN, "j", "{\"b\":[1],\"a\":2}");
    odd.put("m", row("z", 1, "y", 2));
    Map<String, Object> plain = row("id", 2, "s", "a", "f", -0.0, "j", "{}", "m", row());
    crashDuringInsert(Progress.ROWS, "t");

    write(writer(), Change.upsert(odd), Change.upsert(plain), Change.upsert(plain));

    assertThat(rows("id, d", "t")).containsExactly("1 1", "2 2", "2 2");
  }

  @Test
  void aVersionedTableTakesTheBatchUnderANewToken() {
    createVersioned("s Nullable(String)", "ORDER BY id" + WINDOW);
    crashDuringInsert(Progress.TOKEN, "t");

    write(writer(), BATCH);

    assertThat(finalRows("id, s")).containsExactly(STORED);
  }

  @Test
  void theShardsBehindADistributedTableHaveEachRowOnce() {
    createShard("Int32");
    crashDuringInsert(Progress.TOKEN, "shard");

    write(writer(), BATCH);

    assertThat(rows("id, s", "shard")).containsExactly(STORED);
  }

  @Test
  void aDiskErrorPutsAViewInDoubtAsACrashDoes() {
    createCountedTable();
    failCommit("total", "true", Reply.error(499, "S3"));

    assertInDoubt(writer(), "cannot be looked up in its views");
  }

  @Test
  void aFailedCommitWhoseErrorIsLostDoesNotCostAVersionedTableItsRows() {
    createVersioned("s Nullable(String)", "ORDER BY id" + WINDOW);
    failCommit("t", "true", Reply.page(504));

    write(writer(), BATCH);

    assertThat(finalRows("id, s")).containsExactly(STORED);
  }

  @Test
  void withNoSignOfAFailureMissingRowsAreInDoubtSinceSomeoneMayHaveDeletedThem() {
    createAppendOnly("s Nullable(String)");
    failCommit("t", "true", Reply.page(504));

    assertInDoubt(writer(), "has 0 rows that equal the 3 sent");
    assertThat(rows("id", "t")).isEmpty();
  }

  @Test
  void anOlderRowOfTheSameVersionIsNotTakenForALostOne() {
    createVersioned("s String, at DateTime64(9) DEFAULT now64(9)", "ORDER BY id" + WINDOW);
    db.execute("ALTER TABLE t MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 1");
    CdcWriter cdc = writer();
    write(cdc, upsert(7, "id", 1, "s", "on"));
    write(cdc, upsert(7, "id", 1, "s", "off"));
    failCommit("t", "at > '" + db.value("SELECT max(at) FROM t") + "'", Reply.error(499, "S3"));

    write(cdc, upsert(7, "id", 1, "s", "on"));

    assertThat(finalRows("id, s")).containsExactly("1 on");
  }

  @Test
  void anOlderRowThatDiffersOnlyInAnEphemeralInputIsNotTakenForALostOne() {
    createAppendOnly("raw String EPHEMERAL, n UInt64 DEFAULT length(raw)");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "raw", "a"));
    failCommit("t", "n = 2", Reply.error(499, "S3"));

    assertThat(stopOn(cdc, upsert(2, "id", 1, "raw", "bb")))
        .hasMessageContaining("`raw` is not stored as it is sent");
  }

  @Test
  void aWiderShardDoesNotMakeStoredRowsLookMissing() {
    createShard("Int64");
    failCommit("shard", "false", Reply.page(504));

    write(writer(), BATCH);

    assertThat(rows("id, s", "shard")).containsExactly(STORED);
  }

  @Test
  void aHiddenShardIsSuspectedOnlyIfItsConnectionBroke() {
    createShard("Int32");
    db.execute(
        "CREATE MATERIALIZED VIEW total ENGINE = SummingMergeTree ORDER BY tuple()"
            + WINDOW
            + " AS SELECT count() AS n FROM shard");
    proxy.always(
        FaultProxy.sqlContains("system.clusters").or(FaultProxy.sqlContains("cluster(")),
        Fault.beforeCommit(Reply.error(497, "Not enough privileges")));
    CdcWriter cdc = writer();
    failCommit("shard", "false", Reply.error(252, "Too many parts"));
    write(cdc, BATCH);
    assertThat(rows("sum(n)", "total")).containsExactly("3");

    failCommit("shard", "id = 4", Reply.error(210, "Connection reset by peer"));
    assertThat(stopOn(cdc, upsert(4, "id", 4)).inDoubt()).isTrue();
  }

  @Test
  void rowsThatATtlHasChangedAreNotSentAgain() {
    createAppendOnly("s Nullable(String) TTL at + INTERVAL 1 DAY, at DateTime");
    proxy.once(
        purpose("insert"),
        loseReplyAfter(
            () -> {
              db.execute("OPTIMIZE TABLE t FINAL");
              restart();
            }));

    // A zero would make the column sparse, which 25.8 cannot read after such a merge.
    assertThat(stopOn(writer(), upsert(1, "id", 1, "s", "old", "at", Instant.ofEpochSecond(1))))
        .hasMessageContaining("or a TTL came since");
    assertThat(rows("id, s", "t")).containsExactly("1 \\N");
  }

  @ParameterizedTest
  @EnumSource
  void aViewThatTakesEveryCopyAndCountsOneNeedNotStop(Progress progress) {
    createAppendOnly("s Nullable(String)");
    db.execute(
        "CREATE TABLE copy AS t ENGINE = ReplacingMergeTree ORDER BY id"
            + " SETTINGS non_replicated_deduplication_window = 0",
        "CREATE MATERIALIZED VIEW v TO copy AS SELECT * FROM t");
    crashDuringInsert(progress, "t");

    write(writer(), BATCH);

    assertThat(rows("id, s", "t")).containsExactly(STORED);
    assertThat(rows("id, s", "copy FINAL")).containsExactly(STORED);
  }

  @Test
  void aVersionedViewThatKeptOnlyTheTokenIsFilled() {
    createVersioned("s Nullable(String)", "ORDER BY id" + WINDOW);
    db.execute("CREATE TABLE copy AS t", "CREATE MATERIALIZED VIEW v TO copy AS SELECT * FROM t");
    crashDuringInsert(Progress.TOKEN, "copy");

    write(writer(), BATCH);

    assertThat(rows("id, s", "copy FINAL")).containsExactly(STORED);
  }

  @Test
  void aViewGoesOnIfTheServerDropsNothingOfTheResend() {
    createCountedTable();
    crashDuringInsert(Progress.NOTHING, "total");

    write(writer(), BATCH);

    assertThat(rows("id, s", "t")).containsExactly(STORED);
    assertThat(rows("sum(n)", "total")).containsExactly("3");
  }

  @Test
  void aViewThatMayLackTheRowsStopsInDoubt() {
    createCountedTable();
    crashDuringInsert(Progress.TOKEN, "total");

    assertInDoubt(writer(), "cannot be looked up in its views");
    assertThat(rows("id, s", "t")).containsExactly(STORED);
  }

  @Test
  void aSecondCrashDoesNotHideWhatTheServerDropped() {
    createCountedTable();
    crashDuringInsert(Progress.TOKEN, "total");
    proxy.once(purpose("insert"), Fault.runAfter(ServerCrashTest::restart));

    assertInDoubt(writer(), "cannot be looked up in its views");
  }

  @Test
  void aBatchThatLacksOnePartitionStopsInDoubt() {
    db.execute(
        "CREATE TABLE t (id UInt64, s Nullable(String)) ENGINE = MergeTree PARTITION BY id % 2"
            + " ORDER BY id"
            + WINDOW);
    crashLeavingTokenOf("t", "id = 2");

    assertInDoubt(writer(), "has 2 rows that equal the 3 sent");
    assertThat(rows("id, s", "t")).containsExactly("1 a", "3 c");
  }

  @Test
  void olderRowsAreNotTakenForTheBatchBecauseTheyAreAsMany() {
    createAppendOnly("s Nullable(String), old Bool");
    db.execute("INSERT INTO t VALUES (1, 'a', true), (1, 'a', true), (3, 'c', true)");
    crashLeavingTokenOf("t", "NOT old");

    write(writer(), BATCH);

    assertThat(rows("id, s", "t WHERE NOT old")).containsExactly(STORED);
  }

  @Test
  void rowsThatCannotBeSeenAreNotSentAgainAndAgain() {
    createAppendOnly("s Nullable(String)");
    crashDuringInsert(Progress.TOKEN, "t");
    proxy.always(purpose("insert"), Fault.runAfter(() -> removeRows("t", "true")));

    assertInDoubt(writer(), "under a new token");
    assertThat(proxy.requests(purpose("insert"))).hasSize(3);
  }

  @Test
  void withoutTheGrantsToLookTheBatchIsInDoubt() {
    createAppendOnly("s Nullable(String)");
    crashDuringInsert(Progress.NOTHING, "t");
    Fault denied = Fault.beforeCommit(Reply.error(497, "Not enough privileges"));
    proxy.always(FaultProxy.sqlContains("system.events").or(purpose("look-up")), denied);

    assertInDoubt(writer(), "Not enough privileges");
    assertThat(rows("id, s", "t")).containsExactly(STORED);
  }

  @Test
  void aRepairStoresRowsThatTheServerDropped() {
    createVersioned("s String", "ORDER BY id" + WINDOW + ", remove_empty_parts = 0");
    TableAudit audit = writer().audit(t());
    SourceRows source = SourceRows.of(List.of(row("id", 1, "s", "a")));
    crashDuringInsert(Progress.TOKEN, "t");

    audit.repair(source, Repair.preview().apply());

    assertThat(finalRows("id, s")).containsExactly("1 a");
  }

  @Test
  void aTruncateThatMayHaveMissedACountingViewStopsInDoubt() {
    createVersioned("s String");
    db.execute(
        "CREATE TABLE copy (id UInt64, _del UInt8) ENGINE = MergeTree ORDER BY id" + WINDOW,
        "CREATE MATERIALIZED VIEW v TO copy AS SELECT id, _del FROM t");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1));
    proxy.once(purpose("truncate"), loseReplyAfter(() -> removeRows("copy", "_del = 1")));

    assertThat(stopOn(cdc, Change.truncate(5)).inDoubt()).isTrue();
    assertThatThrownBy(cdc::resume).hasMessageContaining("may be missing");
  }

  @Test
  void aDeadLetterIsStoredThoughItsTableHasAWindow() {
    createAppendOnly("s Nullable(String)");
    CdcWriter cdc = open(builder().deadLetterTable(db.table("letters")));
    write(cdc, upsert(1, "id", -1));
    db.execute("ALTER TABLE letters MODIFY SETTING non_replicated_deduplication_window = 100");
    proxy.once(purpose("dead-letters"), loseReplyAfter(() -> removeRows("letters", "version = 2")));

    write(cdc, upsert(2, "id", -2));

    assertThat(rows("version", "letters FINAL")).containsExactly("1", "2");
  }
}
