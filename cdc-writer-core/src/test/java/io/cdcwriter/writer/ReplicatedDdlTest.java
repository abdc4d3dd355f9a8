package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.TestDatabase;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the writer creates exists wherever the data is, and ends with it. */
class ReplicatedDdlTest extends ReplicasTestBase {
  private static final String LIVE = "SELECT id, s FROM t FINAL ORDER BY id";
  private static final SourceSchema GROWN =
      new SourceSchema(
          List.of(new Field("id", "Int64"), new Field("s", "String"), new Field("n", "Int8")),
          List.of("id"));

  /** Creates a mirror, its state and its dead-letter table, and finds their rows on both. */
  private void assertAllIsReplicated(ClickHouseCdc.Builder builder) {
    CdcWriter cdc = open(builder.deadLetterTable(db.table("letters")));
    cdc.table(t(), t -> t.createIfMissing(ID_AND_S));
    write(
        cdc,
        upsert(1, "id", 1, "s", "gone"),
        Change.truncate(50),
        upsert(51, "id", 2, "s", "a", "n", 3).withSchema(GROWN),
        upsert(52, "id", "no number"));
    write(through(1), upsert(7, "id", 3, "s", "late"));
    assertOnBoth("SELECT id, s, n FROM t FINAL", "2 a 3");
    assertOnBoth("SELECT version FROM letters FINAL", "52");
    assertOnBoth("SELECT value FROM _cdc_writer_state WHERE key LIKE 'truncate%'", "50");
  }

  @Test
  void onANamedCluster() {
    assertAllIsReplicated(builder().url(url(0)).cluster("main"));
  }

  @Test
  void whenTheUrlsLeadToSeveralServers() {
    assertAllIsReplicated(builder().url(url(0), url(1)));
  }

  @Test
  void behindABalancer() {
    assertAllIsReplicated(builder());
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "main"})
  void inAReplicatedDatabase(String namedCluster) {
    db = keep(cluster.createReplicatedDatabase());
    assertAllIsReplicated(builder().url(url(0)).cluster(namedCluster));
  }

  @Test
  void whenOnlyOneServerHasTheDatabase() {
    on(1).execute("DROP DATABASE " + db.name() + " SYNC");
    assertAllIsReplicated(builder().url(url(0), url(1)));
  }

  @Test
  void oneServerOfAClusterGetsAPlainTableAsAsked() {
    through(0).table(t(), t -> t.createIfMissing(ID_AND_S));
    assertThat(db.rows("SELECT engine FROM system.tables WHERE database = currentDatabase()"))
        .containsExactly("ReplacingMergeTree");
  }

  @Test
  void serversWithoutACommonClusterAreRefused(TestDatabase unrelated) {
    CdcWriter cdc = open(builder().url(url(0), unrelated.url()));
    assertThatThrownBy(() -> cdc.table(t(), t -> t.createIfMissing(ID_AND_S)))
        .hasMessageContainingAll("the URLs lead to several servers", "cluster(");
    assertOnBoth("SHOW TABLES");
  }

  @Test
  void aTableWithoutReplicasIsRefusedBehindSeveralServers() {
    onEach("CREATE TABLE t (id UInt64, v UInt64) ENGINE = ReplacingMergeTree(v) ORDER BY id");
    assertThatThrownBy(() -> writer().table(t())).hasMessageContaining("NOT_REPLICATED");
  }

  @Test
  void aReplicaThatLacksTheTablesJoinsThoseOfTheOthers() {
    CdcWriter first = open(builder().url(url(0)).cluster("main"));
    first.table(t(), t -> t.createIfMissing(ID_AND_S));
    write(first, Change.truncate(50), upsert(51, "id", 1, "s", "a"));
    on(1).execute("DROP TABLE t SYNC", "DROP TABLE _cdc_writer_state SYNC");
    CdcWriter second = open(builder().url(url(1)).cluster("main"));
    second.table(t(), t -> t.createIfMissing(ID_AND_S));
    write(second, upsert(7, "id", 2, "s", "late"), upsert(52, "id", 3, "s", "b"));
    assertOnBoth(LIVE, "1 a", "3 b");
  }

  @Test
  void aReplicaThatLacksTheStateAndMayNotCreateItStoresNothing() {
    createReplicated();
    write(through(0), Change.truncate(50));
    on(1).execute("DROP TABLE _cdc_writer_state SYNC");
    assertThat(stopOn(open(builder().url(url(1)).allowDdl(false)), upsert(7, "id", 1)))
        .hasMessageContainingAll("on the replicas that lack it", "CREATE TABLE IF NOT EXISTS");
    assertOnBoth(LIVE);
  }

  @Test
  void stateWithoutReplicasMovesIntoATableThatHasThem() {
    createReplicated();
    onEach(
        "CREATE TABLE _cdc_writer_state (key String, value String) ENGINE = MergeTree ORDER BY key");
    String floor = "'truncate %s /%s/t', '50'".formatted(t(), db.name());
    on(0).execute("INSERT INTO _cdc_writer_state VALUES (" + floor + "), ('k', 'from r0')");
    on(1).execute("INSERT INTO _cdc_writer_state VALUES ('k', 'from r1')");
    write(through(0), upsert(7, "id", 1, "s", "old"), upsert(51, "id", 2, "s", "new"));
    write(through(1), upsert(8, "id", 3, "s", "old"));
    assertOnBoth(LIVE, "2 new");
    through(0).sourceState(db.name()).add("k", "later");
    assertThat(writer().sourceState(db.name()).values("k"))
        .containsExactlyInAnyOrder("from r0", "from r1", "later");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTableCreatedAgainOnItsKeeperPathStartsClean(boolean sameWriter) {
    createReplicated();
    CdcWriter cdc = through(0);
    write(cdc, upsert(1, "id", 1), Change.truncate(50));
    onEach("DROP TABLE t SYNC");
    createReplicated();
    write(sameWriter ? cdc : through(1), upsert(1, "id", 1, "s", "again"));
    assertOnBoth(LIVE, "1 again");
    write(cdc, Change.truncate(5), upsert(6, "id", 2, "s", "kept"), upsert(4, "id", 3));
    assertOnBoth(LIVE, "2 kept");
  }

  @Test
  void aRebuiltReplicaKeepsItsTablesTruncate() {
    createReplicated();
    write(through(0), Change.truncate(50));
    String create =
        db.value(
            "SELECT create_table_query FROM system.tables WHERE database = currentDatabase() AND name = 't' FORMAT TSVRaw");
    db.execute("DROP TABLE t SYNC", create);
    write(through(0), upsert(7, "id", 1));
    assertOnBoth(LIVE);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDatabaseCreatedAgainStartsClean(boolean sameWriter) {
    CdcWriter cdc = open(builder().cluster("main"));
    cdc.table(t(), t -> t.createIfMissing(ID_AND_S));
    write(cdc, Change.truncate(50));
    cdc.sourceState(db.name()).add("k", "old");
    db.execute("DROP DATABASE " + db.name() + " ON CLUSTER main");
    CdcWriter next = open(builder().cluster("main"));
    next.table(t(), t -> t.createIfMissing(ID_AND_S));
    write(
        sameWriter ? cdc : next,
        upsert(1, "id", 1),
        Change.truncate(2),
        upsert(3, "id", 2, "s", "a"));
    assertOnBoth(LIVE, "2 a");
    assertThat(next.sourceState(db.name()).values("k")).isEmpty();
  }

  @Test
  void ddlGoesOnWhileAReplicaIsDown() {
    cluster.replica(1).kill();
    CdcWriter cdc = open(builder().url(url(1), url(0)));
    cdc.table(t(), t -> t.createIfMissing(ID_AND_S));
    write(cdc, Change.truncate(50));
    write(
        open(builder().url(url(0)).cluster("main")),
        upsert(51, "id", 1, "s", "a", "n", 3).withSchema(GROWN));
    assertThat(finalRows("id, s, n")).containsExactly("1 a 3");
    cluster.restore();
    await("r1 to run the DDL", () -> on(1).rows("SHOW TABLES").size() == 2);
    write(through(1), upsert(7, "id", 2, "s", "late"));
    assertOnBoth("SELECT id, s, n FROM t FINAL", "1 a 3");
  }

  @Test
  void aColumnIsAddedWhileABalancedReplicaIsLateWithDdl() {
    createReplicated();
    on(1).execute("SYSTEM STOP REPLICATION QUEUES t");
    CompletableFuture<Void> end =
        CompletableFuture.runAsync(
            () -> on(1).execute("SYSTEM START REPLICATION QUEUES t"),
            CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS));
    SourceSchema grown =
        new SourceSchema(List.of(new Field("id", "UInt64"), new Field("x", "Int8")), List.of("id"));
    write(writer(), upsert(1, "id", 1, "x", 3).withSchema(grown));
    end.join();
    assertOnBoth("SELECT id, x FROM t FINAL", "1 3");
  }

  @Test
  void deadLettersAreReadWholeOnALaggingReplica() {
    createReplicated();
    CdcWriter cdc = open(builder().url(url(0)).deadLetterTable(db.table("letters")));
    write(cdc, upsert(1, "id", "bad"));
    whileR1Lags(
        () -> write(cdc, upsert(2, "id", "bad")),
        () -> builder().url(url(1)).readDeadLetterTable(db.table("letters"), letters::add));
    assertThat(letterVersions()).containsExactly(1L, 2L);
  }

  @Test
  void aBalancerWithAReplicaDownStillGetsReplicatedTables() {
    cluster.replica(1).kill();
    CdcWriter cdc = writer();
    cdc.table(t(), t -> t.createIfMissing(ID_AND_S));
    write(cdc, upsert(1, "id", 1, "s", "a"));
    cluster.restore();
    await("r1 to run the DDL", () -> !on(1).rows("SHOW TABLES").isEmpty());
    assertOnBoth(LIVE, "1 a");
  }

  @Test
  void aTruncateOfTheFirstReleaseHoldsAndThenEndsWithItsTable() {
    createReplicated();
    db.execute(
        "CREATE TABLE _cdc_writer_state (key String, value String) ENGINE = MergeTree ORDER BY key",
        "INSERT INTO _cdc_writer_state VALUES ('truncate %s /%s/t', '50')"
            .formatted(t(), db.name()));
    write(through(0), upsert(7, "id", 1));
    assertOnBoth(LIVE);

    onEach("DROP TABLE t SYNC");
    createReplicated();
    write(through(0), Change.truncate(2), upsert(7, "id", 1, "s", "again"));

    assertOnBoth(LIVE, "1 again");
    // That release, and a user with its grants, read only this table, and only bare versions.
    assertThat(
            select(
                "SELECT DISTINCT value FROM _cdc_writer_state WHERE key LIKE 'truncate%' ORDER BY 1"))
        .containsExactly("2", "50");
  }

  @Test
  void aTableThatAReplicaHasYetToDropIsNotBroughtBack() {
    CdcWriter first = open(builder().url(url(0)).cluster("main"));
    first.table(t(), t -> t.createIfMissing(ID_AND_S));
    write(first, Change.truncate(50));
    // Only r1 has rows here, so this holds up its queue of DDL alone.
    onEach("CREATE TABLE slow (n UInt8) ENGINE = MergeTree ORDER BY n");
    on(1).execute("INSERT INTO slow VALUES (1)");
    String unawaited = " SETTINGS distributed_ddl_task_timeout = 0";
    db.execute(
        "ALTER TABLE slow ON CLUSTER main DELETE WHERE sleepEachRow(2)"
            + unawaited
            + ", mutations_sync = 1",
        "DROP TABLE t ON CLUSTER main" + unawaited);
    await("r0 to drop it", () -> db.value("EXISTS t").equals("0"));

    CdcWriter next = open(builder().url(url(0)).cluster("main").openTimeout(Duration.ofMinutes(1)));
    next.table(t(), t -> t.createIfMissing(ID_AND_S));
    write(next, upsert(1, "id", 1, "s", "again"));

    assertThat(finalRows("id, s")).containsExactly("1 again");
  }
}
