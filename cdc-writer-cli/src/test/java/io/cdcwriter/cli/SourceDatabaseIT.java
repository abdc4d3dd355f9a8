package io.cdcwriter.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.connect.LiveDatabase;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Verify and repair against a source database, where the two sides do not simply match. */
@ExtendWith(ClickHouseExtension.class)
class SourceDatabaseIT {
  private final TestDatabase db;
  private Map<String, String> env;

  @TempDir Path directory;

  SourceDatabaseIT(TestDatabase db) {
    this.db = db;
  }

  private Run run(String command) {
    String line = command.replace("DB", db.name()) + " --wait 0.01";
    return Run.with(env, new byte[0], line.split(" ", -1));
  }

  /** Returns each table's name on both sides, and its status. */
  private List<String> statuses(Run run) {
    return run.json()
        .get("tables")
        .valueStream()
        .map(
            t ->
                t.get("table").asText()
                    + " "
                    + t.get("source").asText()
                    + " "
                    + t.get("status").asText())
        .map(line -> line.replace(db.name() + ".", ""))
        .toList();
  }

  @Test
  void everyTableOfEitherSideIsAccountedFor() throws Exception {
    LiveDatabase source = LiveDatabase.postgres();
    env = LiveMirror.env(source);
    source.execute(
        """
        CREATE TABLE dropped (id int PRIMARY KEY); INSERT INTO dropped VALUES (1);
        CREATE TABLE grown (id int PRIMARY KEY); INSERT INTO grown VALUES (1);
        CREATE TABLE log (line text); INSERT INTO log VALUES ('a'), ('a');
        CREATE TABLE sums (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (2 * id) STORED);
        CREATE TABLE sales (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
        CREATE TABLE sales_1 PARTITION OF sales FOR VALUES FROM (0) TO (10);
        CREATE TABLE unused (id int PRIMARY KEY);
        INSERT INTO sales VALUES (1, 'one'); INSERT INTO sums VALUES (1)
        """);
    try (LiveMirror mirror =
        new LiveMirror(
            source,
            db,
            directory,
            b -> b.tableNames(t -> t.table().equals("sales_1") ? null : "m_" + t.table()))) {
      source.execute("INSERT INTO sums VALUES (2)");
      mirror.catchUp();
    }
    source.execute(
        "DROP TABLE dropped; ALTER TABLE grown ADD v int DEFAULT 7; UPDATE sales SET v = 'new'");
    db.execute("CREATE TABLE report (n UInt8) ENGINE = Memory");

    for (String typo :
        List.of("--exclude m_sales.vv", "--json m_sums.vv", "--only sails", "--skip sails*")) {
      Run refused = run("repair --database DB --apply --only sales,sums " + typo);
      assertThat(refused.err()).contains(typo + " matches no");
      assertThat(refused.exitCode()).isEqualTo(2);
    }
    assertThat(run("repair --table DB.m_sales --apply --exclude vv").err())
        .contains("--exclude vv matches no");
    assertThat(db.rows("SELECT id, v FROM m_sales FINAL")).containsExactly("1\tone");
    assertThat(run("verify --table DB.m_grown --exclude v").exitCode()).isZero();
    assertThat(run("verify --table DB.m_grown --exclude v --query TABLE\tgrown").exitCode())
        .isZero();

    Run repaired = run("repair --database DB --apply --format json");

    assertThat(statuses(repaired))
        .containsExactly(
            "m_dropped null NO_SOURCE",
            "m_grown public.grown FAILED",
            "m_log public.log EQUAL",
            "m_sales public.sales REPAIRED",
            "m_sums public.sums EQUAL",
            "report null SKIPPED",
            "null public.marks NO_MIRROR",
            "null public.unused SKIPPED");
    assertThat(repaired.exitCode()).isEqualTo(2);
    assertThat(repaired.err()).contains("m_grown", "`v`, which has no column", "--exclude");
    assertThat(db.rows("SELECT id, v FROM m_sales FINAL")).containsExactly("1\tnew");
    assertThat(db.rows("SELECT id FROM m_dropped FINAL")).containsExactly("1");

    assertThat(run("verify --database DB --only *grown,marks --exclude m_grown.v").exitCode())
        .isOne();
    assertThat(
            run("verify --database DB --only *grown,marks --exclude m_grown.v --skip marks")
                .exitCode())
        .isZero();
    assertThat(run("verify --database DB --exclude v").err()).contains("TABLE.COLUMN");

    env.put("SOURCE_URL", env.get("SOURCE_URL").replace(source.name(), "postgres"));
    assertThat(run("repair --table DB.m_sales --apply").err()).contains("another database");
    assertThat(run("verify --database DB").exitCode()).isEqualTo(2);
  }

  @Test
  void otherTablesGoByNameAndRowsThatAPolicyHidesAreNotDeleted() throws Exception {
    LiveDatabase source = LiveDatabase.postgres();
    env = LiveMirror.env(source);
    source.execute(
        """
        CREATE TABLE t (id int, v text, PRIMARY KEY (id) INCLUDE (v));
        INSERT INTO t VALUES (1, 'a'), (2, 'b');
        CREATE SCHEMA eu; CREATE TABLE eu.t (LIKE t); INSERT INTO eu.t VALUES (3, 'c');
        CREATE USER reader; GRANT SELECT ON t TO reader;
        ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY odd ON t USING (id = 1)
        """);
    db.execute(
        "CREATE TABLE t (id Int32, v String, n UInt8, d UInt8) ENGINE = ReplacingMergeTree(n, d) ORDER BY id",
        "INSERT INTO t VALUES (1, 'a', 1, 0), (2, 'b', 1, 0)");
    assertThat(run("repair --table DB.t --apply").err()).contains("any of [eu.t, public.t]");

    db.execute("CREATE TABLE eu_t AS t");
    assertThat(statuses(run("verify --database DB --skip marks --format json")))
        .containsExactly("eu_t eu.t DIFFERS", "t public.t EQUAL");

    source.execute("UPDATE t SET v = 'new' WHERE id = 1");
    assertThat(run("verify --table DB.t").out()).contains("DIFFERING {id=1} in v");

    env.put("SOURCE_USER", "reader");
    assertThat(run("repair --table DB.t --apply").err()).contains("row-level security");
    assertThat(db.rows("SELECT id FROM t FINAL ORDER BY id")).containsExactly("1", "2");
  }

  @Test
  void mariadbIsRepairedButNotFromAReplica() throws Exception {
    LiveDatabase source = LiveDatabase.mariadb();
    env = LiveMirror.env(source);
    env.put("SOURCE_URL", env.get("SOURCE_URL").replace("mariadb", "mysql"));
    source.execute(
        "CREATE TABLE `order` (id INT PRIMARY KEY, `a``b` TEXT, hidden INT INVISIBLE)",
        "INSERT INTO `order` (id, `a``b`, hidden) VALUES (1, 'one', 1), (2, 'two', 2)",
        "CREATE TABLE first (id INT PRIMARY KEY)",
        "INSERT INTO first VALUES (1)",
        "CREATE VIEW v AS SELECT 1");
    try (LiveMirror mirror = new LiveMirror(source, db, directory, builder -> builder)) {
      source.execute("RENAME TABLE first TO second");
      mirror.catchUp();
    }
    source.execute("UPDATE `order` SET hidden = 9 WHERE id = 2", "SET GLOBAL read_only = 1");

    assertThat(run("verify --table DB.order").out()).contains("DIFFERING {id=2} in hidden");
    assertThat(run("repair --table DB.order --apply").err()).contains("replica");
    source.execute("SET GLOBAL read_only = 0");

    assertThat(statuses(run("repair --database DB --skip marks --apply --format json")))
        .containsExactly("order order REPAIRED", "second second EQUAL");
    assertThat(db.rows("SELECT id, hidden FROM order FINAL ORDER BY id"))
        .containsExactly("1\t1", "2\t9");
  }
}
