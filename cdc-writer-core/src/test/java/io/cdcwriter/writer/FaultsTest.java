package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Named.named;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.Request;
import io.cdcwriter.testkit.Requires;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class FaultsTest extends WriterTestBase {
  private static final Reply OUT_OF_MEMORY =
      Reply.error(241, "Query memory limit exceeded: would use 2 GiB");

  private static Change[] ids(int from, int to) {
    return IntStream.range(from, to).mapToObj(id -> upsert(id, "id", id)).toArray(Change[]::new);
  }

  private void createCountedTable() {
    createAppendOnly("s String");
    db.execute(
        "CREATE MATERIALIZED VIEW total ENGINE = SummingMergeTree ORDER BY tuple()"
            + WINDOW
            + " AS SELECT sum(id) AS ids FROM t");
  }

  static Stream<Named<Fault>> passingFaults() {
    Stream<Named<Fault>> statuses =
        Stream.of(429, 500, 502, 503, 504)
            .map(status -> named(status + " after commit", Fault.afterCommit(Reply.page(status))));
    Stream<Named<Fault>> codes =
        Stream.of(159, 201, 202, 241, 242, 252, 319, 999)
            .map(code -> named("code " + code, Fault.afterCommit(Reply.error(code, "busy"))));
    return Stream.of(
            statuses,
            codes,
            Stream.of(
                named("lost reply", Fault.lostReply()),
                named("reset", Fault.reset()),
                named("reset after commit", Fault.resetAfterCommit()),
                named("cut body", Fault.cutBody()),
                named("cut reply", Fault.cutReply()),
                named("foreign 200", Fault.notClickHouse())))
        .flatMap(faults -> faults);
  }

  @ParameterizedTest
  @MethodSource("passingFaults")
  void aRetryAddsNoDuplicateAndIsOursAlone(Fault fault) {
    createCountedTable();
    CdcWriter cdc = writer();
    cdc.table(t());
    FaultProxy.Rule onInserts = proxy.times(2, FaultProxy.inserts(), fault);
    proxy.once(purpose("fence"), fault);
    proxy.once(purpose("dry-run"), fault);
    write(cdc, ids(1, 3));
    write(cdc, ids(3, 5));

    assertThat(rows("id", "t")).containsExactly("1", "2", "3", "4");
    assertThat(rows("sum(ids)", "total")).containsExactly("10");
    List<Request> inserts = proxy.requests(FaultProxy.inserts());
    assertThat(onInserts.hits()).isEqualTo(2);
    assertThat(inserts).hasSize(4);
    assertThat(inserts.stream().map(insert -> insert.parameter("query_id")).distinct()).hasSize(4);
    assertThat(
            inserts.stream()
                .map(insert -> insert.parameter("insert_deduplication_token"))
                .distinct())
        .hasSize(2);
  }

  @Test
  void aVersionedTableWithAWindowDropsTheRetryToo() {
    createVersioned("s String", "ORDER BY id" + WINDOW);
    db.execute("SYSTEM STOP MERGES t");
    proxy.once(purpose("insert"), Fault.lostReply());

    write(writer(), upsert(1, "id", 1, "s", "once"));

    assertThat(rows("id, s", "t")).containsExactly("1 once");
  }

  @Test
  void equalBatchesAreNotTakenForRetries() {
    createAppendOnly("s String");
    CdcWriter cdc = writer();
    write(cdc, ids(1, 2));
    write(cdc, ids(1, 2));

    assertThat(rows("id", "t")).containsExactly("1", "1");
  }

  @Test
  void equalOlderRowsDoNotMakeALostReplyDoubtful() {
    createAppendOnly("s String");
    CdcWriter cdc = writer();
    write(cdc, ids(1, 3));
    proxy.once(FaultProxy.inserts(), Fault.lostReply());
    write(cdc, ids(1, 3));

    assertThat(rows("id", "t")).containsExactly("1", "1", "2", "2");
  }

  @Test
  void aPeerThatStopsReadingOrAnsweringIsLeftAtTheDeadline() {
    createCountedTable();
    CdcWriter cdc = open(builder().requestTimeout(Duration.ofSeconds(2)).memoryBudget(512 << 20));
    cdc.table(t());
    proxy.once(purpose("dry-run"), Fault.silenceAfterCommit());
    proxy.once(FaultProxy.inserts(), Fault.stopReading());
    proxy.once(FaultProxy.inserts(), Fault.silenceAfterCommit());
    write(cdc, upsert(1, "id", 7, "s", "x".repeat(16 << 20)));

    assertThat(rows("id, length(s)", "t")).containsExactly("7 16777216");
    assertThat(cdc.stats().tables().get(t()).retries().get(0)).isGreaterThanOrEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(ints = {497, 99999})
  void aPermanentOrUnknownErrorStopsAtOnce(int code) {
    createVersioned("s String");
    proxy.always(FaultProxy.inserts(), Fault.beforeCommit(Reply.error(code, "no")));

    assertThat(stopOn(writerWithSink(), ids(1, 3))).hasMessageContaining("error " + code);
    assertThat(proxy.requests(FaultProxy.inserts())).hasSize(1);
    assertThat(letters).isEmpty();
  }

  @Test
  void retriesEndAtTheirDeadline() {
    createAppendOnly("s String");
    CdcWriter cdc = open(builder().retryFor(Duration.ofMillis(200)).deadLetters(letters::addAll));
    proxy.always(FaultProxy.inserts(), Fault.lostReply());

    assertThat(stopOn(cdc, ids(1, 3)).inDoubt()).isTrue();
    assertThat(rows("id", "t")).containsExactly("1", "2");
    assertThat(letters).isEmpty();
  }

  @Test
  void tooManyPartsPassOnceMergesCatchUp() {
    db.execute(
        "CREATE TABLE t (id UInt64) ENGINE = MergeTree ORDER BY id"
            + WINDOW
            + ", parts_to_throw_insert = 2",
        "SYSTEM STOP MERGES t");
    CdcWriter cdc = writer();
    write(cdc, ids(1, 2));
    write(cdc, ids(2, 3));
    proxy.once(
        FaultProxy.inserts(),
        Fault.runAfter(() -> db.execute("SYSTEM START MERGES t", "OPTIMIZE TABLE t FINAL")));
    write(cdc, ids(3, 4));

    assertThat(rows("id", "t")).containsExactly("1", "2", "3");
    assertThat(cdc.stats().tables().get(t()).retries()).containsOnlyKeys(252);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void manyPartitionsAreSentWellWithinTheWindow(boolean inAView) {
    String partitioned =
        " ENGINE = MergeTree PARTITION BY id % 60 ORDER BY id SETTINGS non_replicated_deduplication_window = 40";
    if (inAView) {
      createAppendOnly("s String");
      db.execute("CREATE MATERIALIZED VIEW v" + partitioned + " AS SELECT id FROM t");
    } else {
      db.execute("CREATE TABLE t (id UInt64)" + partitioned);
    }
    FaultProxy.Rule lost =
        proxy.once(
            FaultProxy.inserts().and(request -> proxy.requests(FaultProxy.inserts()).size() == 2),
            Fault.lostReply());
    write(writer(), ids(0, 120));

    assertThat(lost.hits()).isEqualTo(1);
    assertThat(rows("count(), uniqExact(id)", inAView ? "v" : "t")).containsExactly("120 120");
  }

  @ParameterizedTest
  @ValueSource(strings = {"restart", "window"})
  void aResendThatTheWindowMayHaveForgottenStopsInDoubt(String slowQuery) {
    db.execute(
        "CREATE TABLE t (id UInt64) ENGINE = MergeTree ORDER BY id SETTINGS non_replicated_deduplication_window = 4");
    proxy.once(FaultProxy.inserts(), Fault.lostReply());
    proxy.once(
        purpose(slowQuery),
        exchange -> {
          IntStream.range(10, 15).forEach(id -> db.execute("INSERT INTO t VALUES (" + id + ")"));
          exchange.reply(Reply.page(503));
        });
    TableStoppedException stop = stopOn(writer(), ids(1, 2));

    assertThat(stop.inDoubt()).isTrue();
    assertThat(stop).hasMessageContaining("deduplication window");
    assertThat(select("SELECT id FROM t WHERE id < 10")).containsExactly("1");
  }

  @Test
  void aBatchThatIsTooLargeIsSplit() {
    createAppendOnly("s String");
    proxy.once(FaultProxy.inserts(), Fault.beforeCommit(OUT_OF_MEMORY));
    proxy.once(FaultProxy.inserts(), Fault.beforeCommit(Reply.page(413)));
    write(writer(), ids(1, 5));

    assertThat(rows("id", "t")).containsExactly("1", "2", "3", "4");
    assertThat(proxy.requests(FaultProxy.inserts())).hasSize(5);
  }

  @Test
  void aBatchThatMayHaveLandedIsNotSplitUnderNewTokens() {
    createAppendOnly("s String");
    proxy.once(FaultProxy.inserts(), Fault.lostReply());
    proxy.once(FaultProxy.inserts(), Fault.beforeCommit(OUT_OF_MEMORY));
    write(writer(), ids(1, 5));

    assertThat(rows("id", "t")).containsExactly("1", "2", "3", "4");
  }

  @Test
  void aViewThatFailsForAWhileIsFilledByTheRetry() {
    createAppendOnly("s String");
    db.execute(
        "CREATE TABLE t2 (id UInt64) ENGINE = MergeTree ORDER BY id"
            + WINDOW
            + ", parts_to_throw_insert = 1",
        "INSERT INTO t2 VALUES (0)",
        "CREATE MATERIALIZED VIEW v TO t2 AS SELECT id FROM t");
    proxy.once(
        FaultProxy.inserts(),
        Fault.runAfter(() -> db.execute("ALTER TABLE t2 RESET SETTING parts_to_throw_insert")));
    CdcWriter cdc = writer();
    write(cdc, ids(1, 3));

    assertThat(cdc.stats().tables().get(t()).retries()).containsOnlyKeys(252);
    assertThat(rows("id", "t")).containsExactly("1", "2");
    assertThat(rows("id", "t2")).containsExactly("0", "1", "2");
  }

  @Test
  void failsOverFromADeadAndFromAReadOnlyEndpoint() {
    createAppendOnly("s String");
    FaultProxy dead = FaultProxy.to(db.url());
    dead.close();
    proxy.always(
        FaultProxy.inserts(), Fault.beforeCommit(Reply.error(242, "Table is in readonly mode")));
    write(open(builder().url(dead.url(), proxy.url(), db.url())), ids(1, 3));

    assertThat(rows("id", "t")).containsExactly("1", "2");
    assertThat(proxy.requests(FaultProxy.inserts())).hasSize(1);
    assertThatThrownBy(() -> open(builder().url(dead.url()).retryFor(Duration.ZERO)).table(t()))
        .hasMessageContaining("is unreachable");
  }

  @Test
  @Requires(Feature.PINNED_USER)
  void aProfileThatForbidsAPinnedSettingIsNamed() {
    createVersioned("s String");
    assertThat(stopOn(open(builder().credentials("pinned", "pw")), ids(1, 2)))
        .hasMessageContaining("async_insert");
  }
}
