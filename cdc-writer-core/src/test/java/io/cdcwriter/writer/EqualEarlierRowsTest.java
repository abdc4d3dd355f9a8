package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.clickhouse.SkippingClock;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.Requires;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** After an unknown outcome, rows that the table held before say nothing of an equal batch. */
class EqualEarlierRowsTest extends WriterTestBase {
  private static final Change ROW = Change.upsert(row("id", 1, "s", "a"));
  private static final String MERGE = "OPTIMIZE TABLE stored FINAL";
  private static final String OTHER_WRITER = "INSERT INTO stored (id) VALUES (7), (8)";

  enum Kind {
    PLAIN,
    PARTITIONED,
    WITH_TTL,
    DISTRIBUTED,
    PARTS_HIDDEN
  }

  private String stored = "t";

  @BeforeEach
  void outliveTheFirstSecond() {
    // Until then, a server looks as if it had just been restarted.
    await("an uptime", () -> !db.value("SELECT uptime() > 1").equals("0"));
  }

  private void create(Kind kind) {
    stored = kind == Kind.DISTRIBUTED ? "shard" : "t";
    String clauses =
        switch (kind) {
          case PARTITIONED -> "PARTITION BY id % 2";
          case WITH_TTL -> "TTL at + INTERVAL 1 DAY";
          default -> "";
        };
    db.execute(
        "CREATE TABLE %s (id UInt64, s String, at DateTime DEFAULT now()) ENGINE = MergeTree ORDER BY id %s%s"
            .formatted(stored, clauses, WINDOW + ", remove_empty_parts = 0"));
    if (kind == Kind.DISTRIBUTED) {
      db.execute("CREATE TABLE t AS shard ENGINE = Distributed(one, " + db.name() + ", shard, id)");
    }
    if (kind == Kind.PARTS_HIDDEN) {
      hideParts();
    }
  }

  private void hideParts() {
    proxy.always(
        purpose("extent").or(purpose("window")).and(FaultProxy.sqlContains("system.parts")),
        Fault.beforeCommit(Reply.error(497, "Not enough privileges")));
  }

  private void run(String... statements) {
    Stream.of(statements).forEach(sql -> db.execute(sql.replace("stored", stored)));
  }

  private void loseReplyAfter(String... statements) {
    proxy.once(
        purpose("insert"),
        Fault.rewriteReply(
            real -> {
              run(statements);
              return Reply.page(504);
            }));
  }

  /** Leaves the next insert's token in the table without its rows, and loses the reply. */
  private void keepOnlyTheToken(String... statements) {
    proxy.once(
        purpose("insert"),
        exchange -> {
          run(
              "INSERT INTO stored (id) SETTINGS async_insert = 0, insert_deduplication_token = '%s' VALUES (99)"
                  .formatted(exchange.request().parameter("insert_deduplication_token")),
              "DELETE FROM stored WHERE id = 99");
          run(statements);
          Fault.beforeCommit(Reply.page(504)).apply(exchange);
        });
  }

  @ParameterizedTest
  @EnumSource
  void aLostBatchIsInDoubt(Kind kind) {
    create(kind);
    CdcWriter cdc = writer();
    write(cdc, ROW);
    keepOnlyTheToken();

    assertThat(stopOn(cdc, ROW).inDoubt()).isTrue();
    assertThat(rows("id, s", "t")).containsExactly("1 a");
  }

  @ParameterizedTest
  @ValueSource(strings = {MERGE, OTHER_WRITER})
  void aLostBatchIsInDoubtThoughTheTableMovesOn(String meanwhile) {
    create(Kind.PLAIN);
    CdcWriter cdc = writer();
    write(cdc, Change.upsert(row("id", 2)));
    run("INSERT INTO t (id, s) VALUES (1, 'a')");
    keepOnlyTheToken(meanwhile);

    assertThat(stopOn(cdc, ROW).inDoubt()).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void aLostReplyStopsNothing(Kind kind) {
    create(kind);
    CdcWriter cdc = writer();
    write(cdc, ROW);
    loseReplyAfter();
    write(cdc, ROW);
    loseReplyAfter(OTHER_WRITER, MERGE);
    write(cdc, ROW);

    assertThat(rows("id, s", "t")).containsExactly("1 a", "1 a", "1 a", "7 ", "8 ");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"DELETE FROM t WHERE id > 1", "ALTER TABLE t MODIFY TTL at + INTERVAL 1 DAY"})
  void aLostReplyStopsNothingWhereAMergeRemovesOtherRows(String removal) {
    create(Kind.PLAIN);
    run(
        "INSERT INTO t VALUES (1, 'a', now()), (5, '', 1), (6, '', 1)",
        removal + " SETTINGS materialize_ttl_after_modify = 0");
    loseReplyAfter(MERGE);

    write(writer(), ROW);

    assertThat(rows("id, s", "t")).containsExactly("1 a", "1 a");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void afterALongOutageTheBatchIsStoredOnce(boolean landed) {
    create(Kind.PLAIN);
    assertStoredOnceAfterLongOutage(landed);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Requires({Feature.FULL_SERVER, Feature.KEEPER})
  void afterALongOutageTheBatchIsStoredOnceOnReplicas(boolean landed) {
    db.execute(
        "CREATE TABLE t (id UInt64, s String) ENGINE = ReplicatedMergeTree('/%s/t', 'r')"
                .formatted(db.name())
            + " PARTITION BY id ORDER BY id SETTINGS replicated_deduplication_window = 100");
    assertStoredOnceAfterLongOutage(landed);
  }

  private void assertStoredOnceAfterLongOutage(boolean landed) {
    proxy.always(purpose("window"), Fault.beforeCommit(Reply.error(497, "Not enough privileges")));
    SkippingClock clock = new SkippingClock();
    CdcWriter cdc = closeAfterTest(clock.build(builder().retryFor(Duration.ofHours(1))));
    write(cdc, ROW);
    proxy.once(
        purpose("insert"),
        exchange -> {
          clock.skip(Duration.ofMinutes(1));
          (landed ? Fault.lostReply() : Fault.beforeCommit(Reply.page(504))).apply(exchange);
        });

    write(cdc, ROW);

    assertThat(rows("id, s", "t")).containsExactly("1 a", "1 a");
  }

  @Test
  void aRowThatWasReplacedAtItsOwnVersionIsNotTakenForTheBatch() {
    createVersioned("s String", "ORDER BY id" + WINDOW + ", remove_empty_parts = 0");
    db.execute("ALTER TABLE t MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 1");
    CdcWriter cdc = writer();
    write(cdc, upsert(7, "id", 1, "s", "on"));
    write(cdc, upsert(7, "id", 1, "s", "off"));
    keepOnlyTheToken();

    write(cdc, upsert(7, "id", 1, "s", "on"));

    assertThat(finalRows("id, s")).containsExactly("1 on");
  }
}
