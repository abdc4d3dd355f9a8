package io.cdcwriter.connect;

import static io.cdcwriter.connect.Source.TEXT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.internal.position.StateEntry;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.math.BigInteger;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Versions, epochs and sweeps. */
@ExtendWith(ClickHouseExtension.class)
class OrderTest {
  private final TestDatabase db;
  private final Pipeline pipeline;
  private final Source source = new Source(TEXT);

  OrderTest(TestDatabase db) {
    this.db = db;
    pipeline = new Pipeline(db);
  }

  private List<String> rows(String table) {
    return db.rows("SELECT id, s FROM " + table + " FINAL ORDER BY id");
  }

  /** Runs until the writer stops, and returns a pipeline with the epoch that its message names. */
  private Pipeline afterRemedy(Runnable run) {
    String message =
        assertThatThrownBy(run::run).isInstanceOf(CdcException.class).actual().getMessage();
    assertThat(message).contains("new version epoch");
    Instant start = Instant.parse(message.replaceAll(".* add (\\S+) to .*", "$1"));
    return new Pipeline(db, builder -> builder.epochs(List.of(start)));
  }

  /** Users' tables hold these numbers, so no release may compute others. */
  @Test
  void storedFormatsAreFixed() {
    new Pipeline(db, builder -> builder.epochs(List.of(Instant.EPOCH)))
        .run(
            source.postgres(null, 0x1122334455L).read("last", 1, "'s':''"),
            source.postgres(0xAABBCCDDEEFF11L, 0x1122334466L).create(2, "'s':''"));
    new Pipeline(db, builder -> builder.tableNames(table -> "m"))
        .run(source.server("other").mysql(1, "a:1", 7, 0x12345678L, 3).create(1, "'s':''"));
    assertThat(db.rows("SELECT _version FROM t FINAL ORDER BY id"))
        .containsExactly(
            number("0001 00001122334455 00000000000001"),
            number("0001 AABBCCDDEEFF11 00001122334466"));
    assertThat(db.value("SELECT _version FROM m"))
        .isEqualTo(number("0000 00000007 000012345678 00000005"));
    String stored =
        Source.json(
            "{'details':['1','a:1'],'emitted':5,'kind':'reached','subject':'s','version':'9'}");
    assertThat(StateEntry.parse(stored))
        .isEqualTo(new StateEntry(StateEntry.REACHED, "s", Version.of(9), 5, List.of("1", "a:1")));
    assertThat(StateEntry.parse(stored).toJson()).isEqualTo(stored);
  }

  private static String number(String hex) {
    return new BigInteger(hex.replace(" ", ""), 16).toString();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void mysqlFailoverStopsUntilAnEpochIsGiven(boolean restarts) {
    Capture failover = new Capture("mysql-failover", "t");
    List<JsonEvent> events = failover.events();
    Pipeline mended =
        afterRemedy(
            restarts ? () -> pipeline.restartAfterEach(events) : () -> pipeline.run(events));
    assertThat(failover.differences(db)).containsExactly("1.v", "2.v");

    mended.run(events.subList(restarts ? 5 : 0, events.size()));
    assertThat(failover.differences(db)).isEmpty();
    mended.run(events);
    assertThat(failover.differences(db)).isEmpty();
  }

  @Test
  void failoverWithinOneFileIsSeenAfterACleanStop() {
    pipeline.run(
        debezium -> {
          debezium.write(source.mysql(1, "a:9", 4, 100, 0).create(1, "'s':'a'"));
          debezium.write(source.mysql(1, "a:99", 4, 9000, 0).update(1, "'s':'b'"));
          debezium.close();
        });
    pipeline.run(source.mysql(1, "a:99", 4, 9000, 0).update(1, "'s':'b'"));
    JsonEvent next = source.mysql(1, "a:100", 4, 5000, 0).update(1, "'s':'c'");
    afterRemedy(() -> pipeline.run(next)).run(next);
    assertThat(rows("t")).containsExactly("1\tc");
  }

  @Test
  void withoutGtidsOnlyANewServerIdShowsAFailover() {
    pipeline.run(
        source.mysql(1, null, 3, 100, 0).create(1, "'s':'a'"),
        source.mysql(1, null, 4, 100, 0).update(1, "'s':'b'"),
        source.mysql(1, null, 3, 100, 0).create(1, "'s':'a'"));
    assertThat(rows("t")).containsExactly("1\tb");
    JsonEvent next = source.mysql(2, null, 1, 100, 0).update(1, "'s':'c'");
    afterRemedy(() -> pipeline.run(next)).run(next);
    assertThat(rows("t")).containsExactly("1\tc");
  }

  @Test
  void snapshotOfARestoredServerNeedsAnEpochWhichMustThenBeKept() {
    pipeline.run(
        source.postgres(5000).create(1, "'s':'old'"),
        source.postgres(6000).create(2, "'s':'gone'"));
    JsonEvent snapshot = source.postgres(null, 100).read("last", 1, "'s':'restored'");
    afterRemedy(() -> pipeline.run(snapshot)).run(snapshot);
    assertThat(rows("t")).containsExactly("1\trestored");

    JsonEvent later = source.postgres(200).update(1, "'s':'later'");
    assertThatThrownBy(() -> pipeline.run(later))
        .hasMessageContainingAll("Restore the list", "debezium.epochs");
  }

  @Test
  void newSlotWithoutASnapshotRanksAboveTheOldStream() {
    pipeline.restartAfterEach(
        List.of(
            source.postgres(null, 100).read("last", 1, "'s':'snapshot'"),
            source.postgres(500).update(1, "'s':'old slot'"),
            source.postgres(null, 900).update(1, "'s':'new slot'")));
    assertThat(rows("t")).containsExactly("1\tnew slot");
  }

  @Test
  void sweepWaitsForTheEndAndReachesAFirstTableOfOneRow() {
    pipeline.run(
        source.table("a").postgres(10).create(1, "'s':'a'"),
        source.postgres(11).create(2, "'s':'gone'"),
        source.table("b").postgres(12).create(1, "'s':'b'"),
        source.postgres(13).create(2, "'s':'b'"),
        source.postgres(14).create(3, "'s':'gone'"));
    pipeline.run(
        source.table("a").postgres(null, 100).read("first", 1, "'s':'a'"),
        source.table("b").read("first_in_data_collection", 1, "'s':'b'"));
    assertThat(rows("b")).containsExactly("1\tb", "2\tb", "3\tgone");
    pipeline.run(source.read("last", 2, "'s':'b'"));
    assertThat(rows("a")).containsExactly("1\ta");
    assertThat(rows("b")).containsExactly("1\tb", "2\tb");
  }

  @Test
  void snapshotsThatMayBePartialSweepNothing() {
    pipeline.run(
        source.postgres(10).create(1, "'s':'kept'"),
        source.postgres(20).read("last", 2, "'s':'blocking'"),
        source.postgres(30).read("incremental", 3, "'s':'incremental'"));
    new Pipeline(db, builder -> builder.sweep(false))
        .run(source.postgres(null, 40).read("last", 4, "'s':'filtered'"));
    assertThat(rows("t"))
        .containsExactly("1\tkept", "2\tblocking", "3\tincremental", "4\tfiltered");
  }

  @Test
  void truncateBeforeTheFirstRowIsNotLost() {
    db.execute(
        "CREATE TABLE t (id Int64, s String, v UInt128, d UInt8)"
            + " ENGINE = ReplacingMergeTree(v, d) ORDER BY id",
        "INSERT INTO t VALUES (1, 'loaded by hand', 0, 0)");
    pipeline.restartAfterEach(
        List.of(source.postgres(10).truncate(), source.postgres(20).create(2, "'s':'new'")));
    assertThat(rows("t")).containsExactly("2\tnew");
  }

  @Test
  void otherConnectorsNeedAVersionFunction() {
    JsonEvent older = source.at("'connector':'oracle','scn':'7'").create(1, "'s':'older'");
    JsonEvent newer = source.at("'connector':'oracle','scn':'8'").update(1, "'s':'newer'");
    assertThatThrownBy(() -> pipeline.run(older))
        .isInstanceOf(RefusedEventException.class)
        .hasMessageContaining("VersionFunction");
    VersionFunction scn =
        block -> block.get("scn") instanceof String text ? Version.of(Long.parseLong(text)) : null;
    Pipeline oracle = new Pipeline(db, builder -> builder.versions(scn));
    oracle.run(newer, older);
    assertThat(db.value("SELECT s, _version FROM t FINAL")).isEqualTo("newer\t8");
    assertThatThrownBy(() -> oracle.run(source.at("'connector':'oracle'").delete(1)))
        .hasMessageContaining("no position");
  }

  @Test
  void twoSourceTablesNeverShareAMirror() {
    pipeline.run(source.postgres(10).also("'schema':'public'").create(1, "'s':'public'"));
    JsonEvent other = source.postgres(20).also("'schema':'audit'").create(1, "'s':'audit'");
    pipeline.run(source.postgres(15).also("'schema':'audit'").truncate(), other);
    assertThat(rows("audit_t")).containsExactly("1\taudit");

    source.postgres(30).also("'schema':'public'");
    for (JsonEvent renamed :
        List.of(source.server("new").create(1, "'s':'new'"), source.truncate())) {
      assertThatThrownBy(() -> pipeline.run(renamed))
          .hasMessageContainingAll(
              "new.db.public.t", "shop.db.public.t", "tableNames", "table.name");
    }
    assertThat(rows("t")).containsExactly("1\tpublic");
  }

  @Test
  void changeOfThePrimaryKeysColumnsStops() {
    JsonEvent before = source.postgres(10).create(1, "'s':'a'");
    JsonEvent after =
        new JsonEvent(
            Source.json("{'id':1,'s':'b'}"),
            source.postgres(20).create(1, "'s':'b'").value(),
            before.headers());
    assertThatThrownBy(() -> pipeline.run(before, after))
        .hasMessageContaining("from [id] to [id, s]");
    assertThat(rows("t")).containsExactly("1\ta");
  }
}
