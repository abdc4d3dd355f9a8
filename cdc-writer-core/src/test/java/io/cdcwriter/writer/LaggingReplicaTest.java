package io.cdcwriter.writer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.SourceState;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.audit.MergeTest;
import io.cdcwriter.audit.Migration;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.audit.TableAudit;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.Request;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Whatever depends on stored rows sees every acknowledged write, whichever replica answers. */
class LaggingReplicaTest extends ReplicasTestBase {
  private static final String LIVE = "SELECT id, s, n FROM t FINAL ORDER BY id";

  private void writeNewThroughR0() {
    write(through(0), upsert(2, "id", 1, "s", "new", "n", 1));
  }

  private void createWithOldRow() {
    createReplicated();
    write(through(0), upsert(1, "id", 1, "s", "old", "n", 1));
    cluster.sync(db);
  }

  @Test
  void aTruncateRemovesRowsThatItsReplicaHasNotFetched() {
    createReplicated();
    whileR1Lags(this::writeNewThroughR0, () -> write(through(1), Change.truncate(50)));
    assertOnBoth(LIVE);
  }

  @Test
  void aTruncateHoldsOnAnotherReplicaWithoutANamedCluster() {
    createReplicated();
    write(through(0), Change.truncate(50));
    write(through(1), upsert(7, "id", 1), upsert(51, "id", 2));
    assertOnBoth("SELECT id FROM t FINAL", "2");
  }

  @Test
  void anOpenWriterSeesATruncateThatItsReplicaHasNotFetched() {
    createReplicated();
    write(through(0), Change.truncate(1));
    CdcWriter late = through(1);
    write(late, upsert(2, "id", 1));
    cluster.sync(db);
    whileR1Lags(
        () -> write(through(0), Change.truncate(50)), () -> write(late, upsert(7, "id", 2)));
    assertOnBoth(LIVE);
  }

  @Test
  void sourceStateIsReadWholeOnALaggingReplica() {
    createReplicated();
    SourceState state = through(0).sourceState(db.name());
    state.add("k", "a");
    whileR1Lags(
        () -> state.add("k", "b"),
        () ->
            assertThat(through(1).sourceState(db.name()).values("k"))
                .containsExactlyInAnyOrder("a", "b"));
  }

  @Test
  void verifyExplainAndRepairSeeTheNewRow() {
    createWithOldRow();
    SourceRows source = SourceRows.of(List.of(row("id", 1, "s", "new", "n", 1)));
    whileR1Lags(
        this::writeNewThroughR0,
        () -> assertThat(through(1).audit(t()).verify(source).differences()).isEmpty());
    whileR1Lags(
        () -> write(through(0), upsert(3, "id", 2, "s", "extra")),
        () ->
            assertThat(through(1).audit(t()).explain(List.of(row("id", 2))).get(0).visible())
                .extracting(visible -> visible.get("s"))
                .containsExactly("extra"));
    whileR1Lags(
        () -> write(through(0), upsert(4, "id", 1, "s", "wrong")),
        () -> through(1).audit(t()).repair(source, Repair.preview().apply()));
    assertOnBoth(LIVE, "1 new 1");
  }

  @Test
  void aBalancerCannotSplitTheSyncFromTheRead() {
    createWithOldRow();
    CdcWriter balanced = writer();
    for (int round = 0; round < 2; round++) {
      int version = 10 * (round + 1);
      String text = "new" + round;
      // The second round starts on the other replica.
      balanced.sourceState("system").values("turn");
      whileR1Lags(
          () -> write(through(0), upsert(version, "id", 1, "s", text)),
          () -> write(balanced, Change.patch(version + 1, row("id", 1, "n", version))));
      assertOnBoth(LIVE, "1 " + text + " " + version);
    }
  }

  @Test
  void aReadThatIsLedToAnUnsyncedReplicaIsTurnedAway() {
    createWithOldRow();
    try (FaultProxy toR0 = FaultProxy.to(url(0));
        FaultProxy toR1 = FaultProxy.to(url(1))) {
      FaultProxy.Rule diverted = toR0.once(purpose("read-back"), divertTo(toR1));
      cluster.lag(1);
      writeNewThroughR0();
      write(open(builder().url(toR0.url())), Change.patch(3, row("id", 1, "n", 9)));
      assertThat(diverted.hits()).isOne();
    }
    cluster.catchUp(1);
    assertOnBoth(LIVE, "1 new 9");
  }

  private static Fault divertTo(FaultProxy other) {
    return exchange -> {
      Request request = exchange.request();
      String query =
          request.parameters().entrySet().stream()
              .map(entry -> entry.getKey() + "=" + URLEncoder.encode(entry.getValue(), UTF_8))
              .collect(Collectors.joining("&"));
      HttpRequest post =
          HttpRequest.newBuilder(URI.create(other.url() + "/?" + query))
              .header("Content-Type", request.headers().get("Content-Type"))
              .POST(HttpRequest.BodyPublishers.ofByteArray(request.body()))
              .build();
      HttpResponse<byte[]> answer =
          HttpClient.newHttpClient()
              .sendAsync(post, HttpResponse.BodyHandlers.ofByteArray())
              .join();
      Optional<String> code = answer.headers().firstValue("X-ClickHouse-Exception-Code");
      exchange.reply(
          code.map(error -> Reply.error(Integer.parseInt(error), "from r1"))
              .orElse(
                  Reply.page(200)
                      .withHeader("X-ClickHouse-Query-Id", "r1")
                      .withBody(answer.body())));
    };
  }

  @Test
  void aReplicaThatStaysBehindIsLeftForTheNextUrl() {
    createWithOldRow();
    cluster.lag(1);
    writeNewThroughR0();
    write(open(builder().url(url(1), url(0))), Change.patch(3, row("id", 1, "n", 9)));
    assertThat(select(LIVE)).containsExactly("1 new 9");
  }

  @Test
  void aUserWhoMayNotSyncWaitsForTheReplicaAllTheSame() {
    createWithOldRow();
    CdcWriter reader = open(builder().url(url(1)).credentials("inserter", "pw"));
    whileR1Lags(
        this::writeNewThroughR0, () -> write(reader, Change.patch(3, row("id", 1, "n", 9))));
    assertOnBoth(LIVE, "1 new 9");
  }

  @Test
  void aTableThatIsEmptiedAndLoadedAgainForgetsWhatWasSetAside() {
    createWithOldRow();
    CdcWriter cdc = writerWithSink();
    write(cdc, upsert(2, "id", 1, "n", "bad"));
    write(cdc, Change.patch(3, row("id", 1, "s", "stale")));
    db.execute("TRUNCATE TABLE t SETTINGS alter_sync = 2");

    write(cdc, upsert(1, "id", 1, "s", "loaded"));
    write(cdc, Change.patch(4, row("id", 1, "n", 9)));

    assertOnBoth(LIVE, "1 loaded 9");
    assertThat(letterVersions()).containsExactly(2L, 3L);
  }

  private void createDistributed() {
    createWithOldRow();
    onEach("CREATE TABLE d AS t ENGINE = Distributed(main, %s, t, id)".formatted(db.name()));
  }

  private void writeDistributed(CdcWriter cdc, Change change) {
    cdc.table(db.table("d")).write(change);
    cdc.flush();
  }

  @Test
  void patchesAndTruncatesWaitBehindADistributedTable() {
    createDistributed();
    whileR1Lags(
        this::writeNewThroughR0,
        () -> writeDistributed(through(1), Change.patch(3, row("id", 1, "n", 9))));
    assertOnBoth(LIVE, "1 new 9");
    whileR1Lags(
        () -> write(through(0), upsert(4, "id", 2)),
        () -> writeDistributed(through(1), Change.truncate(50)));
    writeDistributed(through(0), upsert(7, "id", 3));
    assertOnBoth(LIVE);
  }

  @Test
  void aDistributedTableReadsPastAReplicaThatStaysBehindOrIsDown() {
    createDistributed();
    cluster.lag(1);
    writeNewThroughR0();
    writeDistributed(through(1), Change.patch(3, row("id", 1, "n", 9)));
    cluster.catchUp(1);
    assertOnBoth(LIVE, "1 new 9");
    cluster.replica(1).kill();
    writeDistributed(through(0), Change.patch(4, row("id", 1, "n", 10)));
    assertThat(select(LIVE)).containsExactly("1 new 10");
  }

  @Test
  void aRetryIsInDoubtOnceInsertsThatItsReplicaLacksHaveFilledTheWindow() {
    onEach(
        "CREATE TABLE t (id UInt64) ENGINE = ReplicatedMergeTree(%s) ORDER BY id"
                .formatted(keeper("t"))
            + " SETTINGS replicated_deduplication_window = 4");
    cluster.lag(1);
    try (FaultProxy toR0 = FaultProxy.to(url(0))) {
      toR0.once(
          purpose("insert"),
          exchange -> {
            exchange.forward(exchange.request());
            IntStream.range(10, 20).forEach(id -> db.execute("INSERT INTO t VALUES (" + id + ")"));
          });
      assertThat(stopOn(open(builder().url(toR0.url(), url(1))), upsert(1, "id", 1)))
          .matches(TableStoppedException::inDoubt)
          .hasMessageContaining("deduplication window");
    }
    assertThat(select("SELECT id FROM t WHERE id = 1")).containsExactly("1");
  }

  @Test
  void aMergeTestAndAMigrationWorkBehindABalancer() {
    onEach(
        "CREATE TABLE t (id UInt64, s String, v UInt64) ENGINE ="
            + " ReplicatedReplacingMergeTree(%s) ORDER BY id".formatted(keeper("t")));
    TableAudit audit = open(builder().cluster("main")).audit(t());
    whileR1Lags(
        () -> db.execute("INSERT INTO t VALUES (1, 'a', 5)"),
        () -> {
          assertThat(audit.mergeTest(List.of(row("id", 1))).get(0).winners())
              .containsExactly(MergeTest.SENTINEL);
          audit.migrate(Migration.toVersion("v").apply());
        });
    write(writer(), upsert(4, "id", 1, "s", "older"));
    assertOnBoth("SELECT id, s FROM t FINAL", "1 a");
    assertOnBoth("SELECT name FROM system.tables WHERE name LIKE '%merge_test%'");
  }

  @Test
  void aCollapsingTableIsTakenOverOnEveryReplica() {
    onEach(
        "CREATE TABLE t (id UInt64, s String, sign Int8) ENGINE ="
            + " ReplicatedCollapsingMergeTree(%s, sign) ORDER BY id".formatted(keeper("t")));
    db.execute("INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 1), (3, 'c', 1)");
    assertThat(writer().schemaGuard().inspect(t()).get(0).fix()).contains(" --cluster main ");
    TableAudit audit = open(builder().cluster("main")).audit(t());
    whileR1Lags(
        () -> db.execute("INSERT INTO t VALUES (2, 'b', -1)"),
        () -> audit.migrate(Migration.takeOver().apply()));
    write(writer(), upsert(1, "id", 1, "s", "ours"));
    assertOnBoth("SELECT id, s FROM t FINAL ORDER BY id", "1 ours", "3 c");
  }

  @Test
  void aMergeOfOldPartsDuringARetryLeavesNoDoubt() {
    onEach(
        "CREATE TABLE t (id UInt64) ENGINE = ReplicatedMergeTree(%s) ORDER BY id"
                .formatted(keeper("t"))
            + " SETTINGS replicated_deduplication_window = 8, old_parts_lifetime = 0,"
            + " cleanup_delay_period = 1, max_cleanup_delay_period = 1, cleanup_delay_period_random_add = 0");
    IntStream.range(10, 30).forEach(id -> db.execute("INSERT INTO t VALUES (" + id + ")"));
    try (FaultProxy toR0 = FaultProxy.to(url(0))) {
      toR0.once(
          purpose("insert"),
          exchange -> {
            exchange.forward(exchange.request());
            db.execute("OPTIMIZE TABLE t FINAL");
            String parts =
                "SELECT count() FROM system.parts WHERE database = currentDatabase() AND table = 't'";
            await("the merged parts to go", () -> db.value(parts).equals("1"));
          });
      write(open(builder().url(toR0.url())), upsert(1, "id", 1));
    }
    assertOnBoth("SELECT id FROM t WHERE id = 1", "1");
  }
}
