package io.cdcwriter.internal.audit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import io.cdcwriter.audit.Migration;
import io.cdcwriter.audit.TableAudit;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Requires;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class MigrateTest extends AuditTestBase {
  private static final Migration TO_TIME = Migration.toVersion("at");

  /** The visible row of key 1 is the stale one, which the version alone would not pick. */
  private void createVersionless(String clauses) {
    db.execute(
        "CREATE TABLE t (id UInt64, a String, at DateTime('UTC')) ENGINE = ReplacingMergeTree ORDER BY id "
            + clauses);
    insert("(1, 'fresh', 200), (2, 'b', 100)", "(1, 'stale', 100)");
  }

  private String engine(String table) {
    return db.value(
        "SELECT engine_full FROM system.tables WHERE database = currentDatabase() AND name = '"
            + table
            + "' FORMAT TSVRaw");
  }

  private List<String> tables() {
    return select(
        "SELECT replaceRegexpOne(name, '_[0-9a-f]{8,}$', '') FROM system.tables WHERE database = currentDatabase() ORDER BY name");
  }

  @Test
  void keepsEveryWinnerAndThenFreshStaleFreshEndsFresh() {
    createVersionless("SETTINGS non_replicated_deduplication_window = 100");
    String[] sequence = {"(3, 'fresh', 200)", "(3, 'stale', 100)", "(3, 'fresh', 200)"};
    insert(sequence);

    Migration.Result plan = audit().migrate(TO_TIME);
    assertThat(tables()).containsExactly("t");
    Migration.Result done = audit().migrate(TO_TIME.apply());

    assertThat(done.steps()).isEqualTo(plan.steps());
    assertThat(finalRows("id, a")).containsExactly("1 stale", "2 b", "3 stale");
    assertThat(select("SELECT id, a FROM " + done.oldTable() + " FINAL ORDER BY id"))
        .isEqualTo(finalRows("id, a"));
    insert(sequence);
    assertThat(finalRows("id, a")).contains("3 fresh");
    assertThat(audit().migrate(TO_TIME.apply()).steps()).isEmpty();
  }

  @Test
  void keepsTheDefinitionAndTheViews() {
    boolean json = db.server().isAtLeast("25.3");
    db.execute(
        """
        CREATE TABLE t (
          id UInt64 COMMENT 'the ''key''', `a %s` String CODEC(ZSTD(3)), at DateTime, j JSON,
          m UInt64 MATERIALIZED id * 2, same UInt64 ALIAS id,
          INDEX i `a %s` TYPE bloom_filter GRANULARITY 1, CONSTRAINT c CHECK id > 0)
        ENGINE = ReplacingMergeTree PARTITION BY id % 2 ORDER BY id TTL at + INTERVAL 1 YEAR
        SETTINGS non_replicated_deduplication_window = 77 COMMENT 'ENGINE = x'
        """
            .replace("j JSON", json ? "j JSON" : "j String"),
        "SYSTEM STOP TTL MERGES t",
        "INSERT INTO t (id, at, j, m) SETTINGS insert_allow_materialized_columns = 1"
            + " VALUES (1, now(), '{\"x\":1}', 99), (2, 1000, '{}', 0)",
        "CREATE TABLE log (id UInt64) ENGINE = MergeTree ORDER BY id",
        "CREATE MATERIALIZED VIEW logs TO log AS SELECT id FROM t");
    String show =
        "SELECT create_table_query FROM system.tables WHERE database = currentDatabase() AND name = 't'";
    String before = db.value(show);

    audit().migrate(Migration.toVersion("_v").withDeleteColumn("_del").withInsertedAt().apply());

    assertThat(db.value(show))
        .isEqualTo(
            before
                .replace("ReplacingMergeTree", "ReplacingMergeTree(_v, _del)")
                .replace(
                    ", INDEX",
                    ", `_v` UInt128, `_del` UInt8, `ch_inserted_at` DateTime MATERIALIZED now(), INDEX"));
    db.execute("INSERT INTO t (id, at) VALUES (3, now())", "OPTIMIZE TABLE t FINAL");
    assertThat(select("SELECT id FROM log")).containsExactly("3");
    assertThat(finalRows("id, m, " + (json ? "j.x::String" : "JSONExtractRaw(j, 'x')")))
        .containsExactly("1 99 1", "3 6 ");
  }

  @Test
  void goesOnAfterAFailureAtAnyStep() {
    createVersionless("");
    try (CdcWriter impatient = builder().retryFor(Duration.ZERO).build()) {
      TableAudit audit = impatient.audit(db.table("t"));
      for (String step : List.of("CREATE TABLE", "INSERT INTO", "EXCHANGE", "RENAME")) {
        for (Fault fault : List.of(Fault.reset(), Fault.lostReply())) {
          proxy.once(FaultProxy.sqlContains(step), fault);
          assertThatThrownBy(() -> audit.migrate(TO_TIME.apply()))
              .as(step)
              .isInstanceOf(CdcException.class);
          assertThat(finalRows("id, a")).containsExactly("1 stale", "2 b");
        }
      }
      assertThat(audit.migrate(TO_TIME.apply()).steps()).isEmpty();
    }
    assertThat(engine("t")).startsWith("ReplacingMergeTree(at)");
    assertThat(tables()).containsExactly("t", "t_before");
  }

  @Test
  void aWriteDuringTheCopyStopsItBeforeTheExchange() {
    createVersionless("");
    proxy.once(
        FaultProxy.sqlContains("INSERT INTO"), Fault.runAfter(() -> insert("(2, 'late', 50)")));

    assertThatThrownBy(() -> audit().migrate(TO_TIME.apply()))
        .hasMessageContaining("during the copy");
    assertThat(engine("t")).startsWith("ReplacingMergeTree ORDER");

    assertThat(audit().migrate(TO_TIME.apply()).notes())
        .anyMatch(note -> note.contains("earlier attempt"));
    assertThat(finalRows("id, a")).containsExactly("1 stale", "2 late");
  }

  @Test
  void aWriteJustBeforeTheExchangeIsReportedUntilItIsDealtWith() {
    createVersionless("");
    proxy.once(
        FaultProxy.sqlContains("EXCHANGE"), Fault.runBefore(() -> insert("(3, 'late', 50)")));

    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> audit().migrate(TO_TIME.apply()))
          .hasMessageContaining("changed at the last moment")
          .hasMessageContaining("RENAME TABLE");
    }
  }

  @Test
  void aCopyThatDiffersIsNotSwappedIn() {
    createVersionless("");
    String copy = audit().migrate(TO_TIME).steps().get(0).split(" ", -1)[5];
    proxy.once(
        FaultProxy.sqlContains("INSERT INTO"),
        Fault.runAfter(() -> db.execute("INSERT INTO " + copy + " VALUES (2, 'other', 100)")));

    assertThatThrownBy(() -> audit().migrate(TO_TIME.apply()))
        .hasMessageContaining("differs from it");
    assertThat(finalRows("id, a")).containsExactly("1 stale", "2 b");
  }

  @Test
  void tombstonesAndTheFloorOfATruncateSurvive() {
    create("a String", "ORDER BY id");
    try (CdcWriter before = builder().build()) {
      TableWriter table = before.table(db.table("t"));
      table.write(Change.truncate(50));
      table.write(Change.upsert(60, row("id", 1, "a", "kept")));
      table.write(Change.delete(70, row("id", 2)));
    }

    audit().migrate(Migration.toVersion("_position").apply());

    TableWriter table = cdc.table(db.table("t"));
    table.write(Change.upsert(40, row("id", 3, "a", "truncated")));
    table.write(Change.upsert(65, row("id", 2, "a", "deleted")));
    cdc.flush();
    assertThat(finalRows("id, a, _position")).containsExactly("1 kept 60");
  }

  @Test
  @Requires(Feature.FULL_SERVER)
  void plansANewKeeperPath() {
    String path = "/t/" + db.name() + "/{shard}/a,b)";
    db.execute(
        "CREATE TABLE t (id UInt64, at DateTime) ENGINE = ReplicatedReplacingMergeTree('%s', '{replica}') ORDER BY id"
            .formatted(path));

    String create = audit().migrate(TO_TIME).steps().get(0);
    db.execute(create);

    assertThat(create)
        .containsPattern(Pattern.quote("('" + path) + "_\\w+', '\\{replica}', `at`\\) ORDER BY id");
  }

  @Test
  void refusesWhatCannotBeDoneSafely() {
    create("a Nullable(Int32), at DateTime", "ORDER BY id");

    assertThatThrownBy(() -> audit().migrate(Migration.toVersion("a").apply()))
        .hasMessageContaining("never NULL");
    assertThatThrownBy(() -> audit().migrate(Migration.toVersion("ta").apply()))
        .hasMessageContaining("no one column named `ta`");
    assertThatThrownBy(() -> audit().migrate(TO_TIME.apply())).hasMessageContaining("tombstones");
    assertThat(tables()).containsExactly("t");
  }
}
