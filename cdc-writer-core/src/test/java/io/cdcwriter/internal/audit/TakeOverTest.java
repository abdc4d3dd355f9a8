package io.cdcwriter.internal.audit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.Explanation;
import io.cdcwriter.audit.Migration;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Requires;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TakeOverTest extends AuditTestBase {
  private static final Migration TAKE_OVER = Migration.takeOver().apply();
  private static final String PEERDB =
      " (id UInt64, a String, _peerdb_is_deleted UInt8, _peerdb_version UInt64) ENGINE = ReplacingMergeTree(_peerdb_version) ORDER BY id";

  private void assertRefused(String reason) {
    assertThatThrownBy(() -> audit().migrate(TAKE_OVER)).hasMessageContaining(reason);
  }

  @Test
  void goesOnAfterAFailureThatFollowsTheExchange() {
    db.execute(
        "CREATE TABLE t (id UInt64, a String, s Int8) ENGINE = CollapsingMergeTree(s) ORDER BY id");
    insert("(1, 'a', 1), (2, 'b', 1)", "(2, 'b', -1)");
    proxy.once(FaultProxy.sqlContains("EXCHANGE"), Fault.lostReply());
    try (CdcWriter impatient = builder().retryFor(Duration.ZERO).build()) {
      assertThatThrownBy(() -> impatient.audit(db.table("t")).migrate(TAKE_OVER))
          .isInstanceOf(CdcException.class);
    }

    String old = audit().migrate(TAKE_OVER).oldTable();

    assertThat(finalRows("id, a, _version")).containsExactly("1 a 0");
    assertThat(select("SELECT id, s FROM " + old + " FINAL")).containsExactly("1 1");
  }

  @ParameterizedTest
  @CsvSource({"_peerdb_is_deleted, _peerdb_version, 0, 1", "_sign, _version, 1, -1"})
  void aRowThatTheOtherWriterHasDeletedIsNotCompared(
      String flag, String version, int live, int deleted) {
    db.execute(
        "CREATE TABLE t (id UInt64, a String, %s Int8, %s UInt64) ENGINE = ReplacingMergeTree(%2$s) ORDER BY id"
            .formatted(flag, version),
        "SYSTEM STOP MERGES t");
    insert(
        "(1, 'a', %1$s, 1), (2, 'b', %1$s, 1), (3, 'c', %1$s, 1)".formatted(live),
        "(2, 'b', %1$s, 2), (3, 'c', %1$s, 2)".formatted(deleted));
    SourceRows source = source(Map.of("id", 1, "a", "a"), Map.of("id", 3, "a", "c"));

    assertThat(audit().verify(source).differences())
        .extracting(Comparison.Difference::kind, Comparison.Difference::key)
        .containsExactly(tuple(Comparison.Kind.MISSING, Map.of("id", BigInteger.valueOf(3))));
    assertThat(audit().explain(List.of(Map.of("id", 3))).get(0).verdicts())
        .extracting(Explanation.Verdict::cause)
        .containsExactly(Explanation.Cause.DELETED);
    audit().repair(source, APPLY);
    assertThat(finalRows("id, a, " + flag))
        .containsExactly("1 a " + live, "2 b " + deleted, "3 c " + live);
  }

  @Test
  void aCheckOfTheSignGoesAndOthersStay() {
    db.execute(
        "CREATE TABLE t (id UInt64, a String, s Int8, CONSTRAINT a CHECK s IN (1, -1),"
            + " CONSTRAINT s CHECK id > 0) ENGINE = CollapsingMergeTree(s) ORDER BY id");
    insert("(1, 'a', 1), (2, 'b', 1)", "(2, 'b', -1)");

    audit().migrate(TAKE_OVER);

    assertThat(finalRows("id, a, s")).containsExactly("1 a 1");
    assertThat(db.value("SHOW CREATE TABLE t")).contains("CHECK id > 0");
  }

  @Test
  void ofSeveralUncancelledRowsTheHighestVersionStays() {
    db.execute(
        "CREATE TABLE t (id UInt64, a String, s Int8, ver UInt8) ENGINE = VersionedCollapsingMergeTree(s, ver)"
            + " PRIMARY KEY id ORDER BY (id, intHash32(id)) SAMPLE BY id",
        "SYSTEM STOP MERGES t");
    insert(
        "(1, 'new', 1, 2), (2, 'late', -1, 1), (3, 'twice', 1, 1)",
        "(1, 'old', 1, 1), (2, 'late', 1, 1), (3, 'twice', 1, 1)");

    assertThat(audit().migrate(TAKE_OVER).notes())
        .anyMatch(note -> note.startsWith("1 keys have several rows"));

    assertThat(finalRows("id, a, ver")).containsExactly("1 new 2", "3 twice 1");
    assertThat(db.value("SHOW CREATE TABLE t")).contains("PRIMARY KEY id", "SAMPLE BY id");
  }

  @Test
  void rowsThatOnlyTheVersionInTheOrderTellsApartAreNotMerged() {
    db.execute(
        "CREATE TABLE t (id UInt64, s Int8, at UInt32) ENGINE = VersionedCollapsingMergeTree(s, at) ORDER BY (id, at)");
    insert("(1, 1, 100), (1, 1, 200)");

    assertRefused("could keep only one");
  }

  @Test
  void aRowThatMovedBetweenPartitionsKeepsItsNewState() {
    db.execute(
        "CREATE TABLE t (id UInt64, p UInt8, s Int8) ENGINE = CollapsingMergeTree(s) PARTITION BY p ORDER BY id",
        "SYSTEM STOP MERGES t");
    insert("(1, 2, 1)", "(1, 2, -1), (1, 1, 1)");

    assertRefused("OPTIMIZE TABLE");
    db.execute("SYSTEM START MERGES t", "OPTIMIZE TABLE t FINAL");
    audit().migrate(TAKE_OVER);

    assertThat(finalRows("id, p")).containsExactly("1 1");
  }

  @Test
  void aViewsTargetWithTheOldVersionsIsTakenOverFirst() {
    db.execute(
        "CREATE TABLE t" + PEERDB,
        "CREATE TABLE fed" + PEERDB,
        "CREATE MATERIALIZED VIEW feeds TO fed AS SELECT * FROM t");
    insert("(1, 'theirs', 0, 1790000000000000000), (2, 'theirs', 0, 1790000000000000000)");

    assertRefused("Take that table over first");
    cdc.audit(db.table("fed")).migrate(TAKE_OVER);
    audit().migrate(TAKE_OVER);
    cdc.table(db.table("t")).write(Change.upsert(5, row("id", 1, "a", "ours")));
    cdc.table(db.table("t")).write(Change.delete(6, row("id", 2)));
    cdc.flush();

    assertThat(select("SELECT id, a FROM fed FINAL")).containsExactly("1 ours");
  }

  @Test
  void refusesWhatWouldChangeItsMeaning() {
    db.execute(
        "CREATE TABLE t (id UInt64, s Int8) ENGINE = CollapsingMergeTree(s) ORDER BY id",
        "CREATE MATERIALIZED VIEW total ENGINE = MergeTree ORDER BY n AS SELECT sum(s) AS n FROM t");
    assertRefused("total reads `s`");
    assertThatThrownBy(() -> audit().migrate(Migration.toVersion("_v")))
        .hasMessageContaining("--take-over");

    db.execute(
        "DROP VIEW total",
        "CREATE OR REPLACE TABLE t"
            + PEERDB
            + " TTL toDateTime(_peerdb_version / 1e9) + INTERVAL 1 YEAR");
    assertRefused("its TTL read `_peerdb_version`");

    db.execute(
        "CREATE OR REPLACE TABLE t (id UInt64, at UInt64) ENGINE = ReplacingMergeTree(at) ORDER BY id");
    assertRefused("it is neither");
  }

  @Test
  @Requires({Feature.FULL_SERVER, Feature.KEEPER})
  void aReplicatedTableStaysReplicated() {
    db.execute(
        "CREATE TABLE t (id UInt64, s Int8, ver UInt8) ENGINE = ReplicatedVersionedCollapsingMergeTree('/t/%s', '{replica}', s, ver) ORDER BY id"
            .formatted(db.name()));
    insert("(1, 1, 1), (2, 1, 1)", "(2, -1, 1)");

    assertThat(cdc.schemaGuard().inspect(db.table("t")).get(0).fix())
        .isEqualTo(
            "java -jar cdc-writer.jar migrate --table %s --take-over --apply", db.table("t"));
    audit().migrate(TAKE_OVER);

    assertThat(finalRows("id, ver")).containsExactly("1 1");
    assertThat(db.value("SHOW CREATE TABLE t")).contains("ReplicatedReplacingMergeTree");
  }
}
