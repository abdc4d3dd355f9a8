package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.TableLocation;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Connection;
import io.cdcwriter.internal.transport.HttpTransport;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.testkit.ClickHouseCluster;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.TestDatabase;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** With many tables, the check for outside DDL has the server print only what may have changed. */
@Tag("lts")
class ManyTablesFenceTest extends WriterTestBase {
  private static final int TABLES = 40;

  @Test
  void printsOnlyWhatChangedAndMissesNothing() {
    createTables(db);
    try (Server server = connect(proxy)) {
      Catalog catalog = new Catalog(server);
      await("a check that prints nothing", () -> printedBy(catalog, proxy, db).isEmpty());
      assertThat(proxy.requests(purpose("fence"))).hasSize(1);

      db.execute("ALTER TABLE t7 MODIFY COMMENT 'x'");
      assertThat(printedBy(catalog, proxy, db)).containsExactly("t7");

      // Each follows the one before within the same second, or nearly so.
      for (String ddl :
          List.of(
              "ALTER TABLE t1 ADD COLUMN a Int8",
              "ALTER TABLE t1 RENAME COLUMN a TO b",
              "ALTER TABLE t1 ADD CONSTRAINT c CHECK id > 0",
              "ALTER TABLE t1 MODIFY SETTING non_replicated_deduplication_window = 5",
              "EXCHANGE TABLES t2 AND t3",
              "CREATE MATERIALIZED VIEW t0 TO t5 AS SELECT id FROM t4",
              "ALTER TABLE t0 MODIFY QUERY SELECT id + 1 AS id FROM t4",
              "DROP VIEW t0",
              "DETACH TABLE t6",
              "ATTACH TABLE t6",
              "CREATE OR REPLACE TABLE t8 AS t9")) {
        Map<TableLocation, Set<String>> before = catalog.fingerprints("", names(db));
        db.execute(ddl);
        assertThat(catalog.fingerprints("", names(db)))
            .as(ddl)
            .isNotEqualTo(before)
            .isEqualTo(new Catalog(server).fingerprints("", names(db)));
      }
    }
  }

  @Test
  void seesTheStateTableGrow() {
    createTables(db);
    db.execute("RENAME TABLE t9 TO " + Catalog.STATE_TABLE);
    try (Server server = connect(proxy)) {
      Catalog catalog = new Catalog(server);
      await("a check that prints nothing", () -> printedBy(catalog, proxy, db).isEmpty());
      Map<TableLocation, Set<String>> before = catalog.fingerprints("", names(db));

      db.execute("INSERT INTO " + Catalog.STATE_TABLE + " VALUES (1)");

      assertThat(catalog.fingerprints("", names(db))).isNotEqualTo(before);
    }
  }

  @Test
  void onlyATruncateHasEveryTableReadTheStateAgain() {
    createVersioned("n Int64");
    db.execute("CREATE TABLE u AS t");
    CdcWriter other = open(builder().url(db.url()));
    other.sourceState(db.name()).add("position", "1");
    CdcWriter cdc = writer();
    cdc.table(db.table("u")).write(upsert(1, "id", 1));
    write(cdc, upsert(1, "id", 1));

    other.sourceState(db.name()).add("position", "2");
    proxy.forgetRequests();
    cdc.table(db.table("u")).write(upsert(2, "id", 2));
    write(cdc, upsert(2, "id", 2));
    assertThat(proxy.requests(purpose("state"))).hasSize(1);

    write(other, Change.truncate(5));
    write(cdc, upsert(4, "id", 4), upsert(6, "id", 6));
    assertThat(finalRows("id")).containsExactly("6");
  }

  @Test
  void listsOddNamesAndTheTablesOfShards(ClickHouseCluster servers) {
    try (TestDatabase r0 = servers.createDatabase();
        FaultProxy direct = FaultProxy.to(r0.url());
        Server server = connect(direct)) {
      TableName odd = new TableName(r0.name(), "a'\\,]\né`");
      r0.execute("CREATE TABLE " + odd.sql() + " (id Int8) ENGINE = MergeTree ORDER BY id");
      List<TableName> names = Stream.concat(names(r0).stream(), Stream.of(odd)).toList();
      for (String cluster : List.of("", "shards")) {
        Catalog catalog = new Catalog(server);
        TableLocation place = new TableLocation(cluster, odd);
        for (int check = 0; check < 3; check++) {
          r0.execute("ALTER TABLE %s MODIFY COMMENT '%s'".formatted(odd.sql(), cluster + check));
          assertThat(catalog.fingerprints(cluster, names).get(place))
              .hasSize(1)
              .isEqualTo(catalog.fingerprints(cluster, List.of(odd)).get(place));
        }
      }
    }
  }

  @Test
  void whatOneReplicaPrintedDoesNotStandForAnother(ClickHouseCluster cluster) {
    try (TestDatabase r0 = cluster.createDatabase();
        FaultProxy balancer = FaultProxy.to(r0.url(), cluster.replica(1).url());
        Server server = connect(balancer)) {
      TestDatabase r1 = r0.on(cluster.replica(1));
      createTables(r0);
      createTables(r1);
      // The same uuid, and most likely the same second.
      String create =
          "CREATE TABLE t0 UUID '%s' (id %s) ENGINE = ReplicatedMergeTree('/%s/%2$s', 'r') ORDER BY id";
      UUID uuid = UUID.randomUUID();
      r0.execute(create.formatted(uuid, "Int8", r0.name()));
      r1.execute(create.formatted(uuid, "Int16", r0.name()));
      Catalog catalog = new Catalog(server);
      await(
          "checks that print nothing",
          () -> IntStream.range(0, 8).allMatch(i -> printedBy(catalog, balancer, r0).isEmpty()));

      TableLocation place = TableLocation.local(new TableName(r0.name(), "t0"));
      assertThat(
              IntStream.range(0, 20)
                  .mapToObj(i -> catalog.fingerprints("", names(r0)).get(place))
                  .distinct())
          .hasSize(2);
    }
  }

  private static void createTables(TestDatabase db) {
    for (int i = 1; i < TABLES; i++) {
      db.execute("CREATE TABLE t%s (id Int8) ENGINE = MergeTree ORDER BY id".formatted(i));
    }
  }

  private static List<TableName> names(TestDatabase db) {
    return IntStream.rangeClosed(0, TABLES)
        .mapToObj(i -> new TableName(db.name(), i == TABLES ? Catalog.STATE_TABLE : "t" + i))
        .toList();
  }

  /** Runs a check, and returns the tables whose definitions it had the server print. */
  private static List<String> printedBy(Catalog catalog, FaultProxy proxy, TestDatabase db) {
    proxy.forgetRequests();
    catalog.fingerprints("", names(db));
    String sql =
        proxy.requests().stream()
            .flatMap(request -> Stream.of(request.sql().split("UNION ALL", -1)))
            .filter(select -> select.contains("create_table_query"))
            .collect(Collectors.joining());
    return IntStream.range(0, TABLES)
        .mapToObj(i -> "t" + i)
        .filter(name -> sql.contains("'" + name + "'"))
        .toList();
  }

  private Server connect(FaultProxy through) {
    return new HttpTransport(
        new Connection(
            List.of(URI.create(through.url())),
            db.user(),
            db.password(),
            null,
            null,
            null,
            false,
            Duration.ofMinutes(1)));
  }
}
