package io.cdcwriter.internal.audit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Requires;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RepairTest extends AuditTestBase {
  private static final SourceRows FRESH =
      source(row("id", 1, "a", "one"), row("id", 2, "a", "two"), row("id", 3, "a", "three"));

  @Test
  void previewsAndThenWritesOnlyWhatDiffersAtTheStoredVersions() {
    create("a String", "ORDER BY id", "(1, 'one', 5, 0), (2, 'stale', 6, 0), (4, 'extra', 7, 0)");

    Repair.Result preview = audit().repair(FRESH, Repair.preview());
    assertThat(proxy.requests(FaultProxy.inserts())).isEmpty();
    assertThat(preview.notes()).singleElement().asString().contains("writers must be stopped");

    Repair.Result done = audit().repair(FRESH, APPLY);
    assertThat(List.of(preview.written(), preview.deleted(), done.written(), done.deleted()))
        .containsExactly(2L, 1L, 2L, 1L);
    assertThat(
            select(
                "SELECT id, _v, _del FROM t WHERE NOT startsWith(_part, 'all_1_1_') ORDER BY id"))
        .containsExactly("2 6 0", "3 0 0", "4 7 1");
    assertThat(finalRows("id, a")).containsExactly("1 one", "2 two", "3 three");
  }

  @Test
  void aRecheckLeavesToTheStreamWhatWasOnItsWay() {
    create(
        "a String, n UInt8",
        "ORDER BY id",
        "(1, 'wrong', 1, 5, 0), (2, 'hot', 1, 5, 0), (3, 'extra', 0, 5, 0), (4, 'going', 0, 5, 0)");
    List<Map<String, Object>> rows = new ArrayList<>();
    Stream.of(1, 2, 5, 6).forEach(id -> rows.add(row("id", id, "a", "hot", "n", 9)));
    AtomicInteger waits = new AtomicInteger();
    Consumer<String> stream =
        progress -> {
          int wait = progress.startsWith("waiting") ? waits.incrementAndGet() : 0;
          if (wait == 2) {
            insert("(4, '', 0, 6, 1)");
          } else if (wait == 1) {
            insert("(1, 'wrong', 2, 6, 0), (2, 'hot', 2, 6, 0)");
            insert("(6, 'hot', 8, 6, 0), (7, 'going', 0, 6, 0)");
            rows.add(row("id", 8, "a", "coming", "n", 0));
          }
        };

    Repair.Result done =
        audit()
            .recheckAfter(Duration.ofMillis(1))
            .onProgress(stream)
            .repair(SourceRows.of(rows), APPLY);

    assertThat(lines(done.found()))
        .containsExactly("DIFFERING {id=1} in a, n", "EXTRA {id=3}", "MISSING {id=5}");
    assertThat(finalRows("id, a, n, _v"))
        .containsExactly("1 hot 9 6", "2 hot 2 6", "5 hot 9 0", "6 hot 8 6", "7 going 0 6");
  }

  @Test
  void revivesARowThatATombstoneHides() {
    create("a String", "ORDER BY id", "(1, 'one', 5, 0), (2, '', 9, 1), (3, 'three', 1, 0)");

    audit().repair(FRESH, APPLY);

    assertThat(finalRows("id, a, _v")).containsExactly("1 one 5", "2 two 9", "3 three 1");
  }

  @Test
  void losesToAChangeThatLandsJustBeforeIt() {
    create("a String", "ORDER BY id", "(1, 'stale', 5, 0), (3, 'three', 1, 0), (4, 'extra', 5, 0)");
    proxy.once(
        FaultProxy.inserts(),
        Fault.runBefore(() -> insert("(1, 'newer', 6, 0), (2, '', 1, 1), (4, 'back', 6, 0)")));

    audit().repair(FRESH, APPLY);

    assertThat(finalRows("id, a")).containsExactly("1 newer", "3 three", "4 back");
  }

  @Test
  void losesToAChangeThatLandsJustAfterTheSourceWasRead() {
    create("a String", "ORDER BY id", "(1, 'stale', 5, 0)");
    AtomicInteger version = new AtomicInteger(5);
    SourceRows racing =
        rows -> {
          rows.accept(row("id", 1, "a", "v" + version.get()));
          insert("(1, 'v%s', %s, 0)".formatted(version.incrementAndGet(), version.get()));
        };

    audit().repair(racing, APPLY);

    assertThat(finalRows("a")).containsExactly("v" + version.get());
  }

  @Test
  void asOfProtectsNewerRowsAndTombstones() {
    create(
        "a String",
        "ORDER BY id",
        "(1, 'stale', 10, 0), (2, 'newer', 11, 0), (3, '', 11, 1), (4, 'newer', 12, 0)");

    Repair.Result done = audit().repair(FRESH, APPLY.asOf(10));

    assertThat(finalRows("id, a")).containsExactly("1 one", "2 newer", "4 newer");
    assertThat(done.skipped()).isEqualTo(3);
    assertThat(done.notes()).singleElement().asString().contains("newer than the as-of version");
  }

  @Test
  void refusesToDeleteALargeShareUnlessToldTo() {
    create("a String", "ORDER BY id", "(1, 'stale', 1, 0), (7, '', 1, 0), (8, '', 1, 0)");

    assertThat(audit().repair(source(), Repair.preview()).notes().get(0)).contains("delete 3 of 3");
    assertThatThrownBy(() -> audit().repair(FRESH, APPLY)).hasMessageContaining("delete 2 of 3");
    assertThat(proxy.requests(FaultProxy.inserts())).isEmpty();

    audit().repair(source(), APPLY.mayDelete(1));
    assertThat(finalRows("id")).isEmpty();
  }

  @Test
  void backfillsOneColumnAndKeepsTheOthers() {
    create(
        "a String, kept String, size UInt64 MATERIALIZED length(a), b Int32 MATERIALIZED 2",
        "ORDER BY id",
        "(1, 'x', 'k1', 5, 0), (9, 'y', 'k9', 5, 0)");
    SourceRows source =
        source(
            row("id", 1, "a", "long", "kept", "other", "b", 99),
            row("id", 2, "a", "", "kept", "", "b", 0));

    Repair.Result done = audit().columns("a", "b").repair(source, APPLY);

    assertThat(finalRows("id, a, kept, size, b")).containsExactly("1 long k1 4 99", "9 y k9 1 2");
    assertThat(done.skipped()).isEqualTo(2);
  }

  @Test
  void aTimeVersionIsTheSourcesOwnOrTheStoredOne() {
    db.execute(
        "CREATE TABLE t (id UInt64, a String, at DateTime('UTC'), gone Bool) ENGINE = ReplacingMergeTree(at, gone) ORDER BY id",
        "INSERT INTO t VALUES (1, '', 100, 0), (2, '', 100, 0), (3, '', 300, 0), (4, 'd', 300, 0), (6, '', 100, 0)");
    Instant at = Instant.ofEpochSecond(100);
    SourceRows source =
        source(
            row("id", 1, "a", "a", "at", at),
            row("id", 2, "a", "b", "at", at.plusSeconds(100)),
            row("id", 3, "a", "c", "at", at),
            row("id", 4, "a", "d", "at", at),
            row("id", 5, "a", "e", "at", at));

    assertThat(audit().repair(source, Repair.preview().asOf("1970-01-01 00:04:00")).skipped())
        .isEqualTo(2);
    assertThat(audit().repair(source, APPLY).skipped()).isOne();
    audit().keyRange(7, 7).repair(source(row("id", 7, "a", "g")), APPLY);

    assertThat(finalRows("id, a, toUInt32(at)"))
        .containsExactly("1 a 100", "2 b 200", "3 c 300", "4 d 300", "5 e 100", "7 g 0");
  }

  @Test
  void movesRowsInATableThatSortsByMoreThanTheKey() {
    create(
        "g Int32, a String",
        "ORDER BY (g, id)",
        "(1, 1, 'x', 5, 0), (2, 1, 'ghost', 4, 0), (2, 2, 'y', 5, 0), (3, 1, 'z', 5, 0), (3, 2, '', 7, 1)");
    SourceRows source =
        source(
            row("id", 1, "g", 2, "a", "x"),
            row("id", 2, "g", 2, "a", "y"),
            row("id", 3, "g", 2, "a", "z"));

    cdc.audit(db.table("t"), t -> t.key("id")).repair(source, APPLY);

    assertThat(finalRows("id, g, a")).containsExactly("1 2 x", "2 2 y", "3 2 z");
  }

  @Test
  void needsTheKeyWhereTwoKeysCanShareASortingKey() {
    create("g Int32", "ORDER BY (intDiv(g, 10), id)", "(1, 11, 5, 0), (2, 11, 5, 0)");
    SourceRows source = source(row("id", 1, "g", 12), row("id", 2, "g", 11));

    assertThatThrownBy(() -> audit().repair(source, APPLY))
        .hasMessageContaining("Name the source's key");
    cdc.audit(db.table("t"), t -> t.key("id")).repair(source, APPLY);

    assertThat(finalRows("id, g")).containsExactly("1 12", "2 11");
  }

  @Test
  void movesRowsBetweenPartitionsInBothDirections() {
    create(
        "g Int32",
        "PARTITION BY intDiv(g, 10) ORDER BY id",
        "(1, 10, 5, 0), (2, 20, 5, 0), (3, 10, 5, 0), (4, 20, 5, 1), (5, 20, 5, 0)");
    db.execute("SYSTEM START MERGES t");
    SourceRows source =
        source(
            row("id", 1, "g", 20),
            row("id", 2, "g", 10),
            row("id", 3, "g", 11),
            row("id", 4, "g", 10));

    Repair.Result done = audit().repair(source, APPLY);

    assertThat(finalRows("id, g, _v")).containsExactly("1 20 5", "2 10 5", "3 11 5", "4 10 5");
    assertThat(done.notes()).anyMatch(note -> note.contains("another partition (3)"));
  }

  @Test
  void aMissingRowSurvivesTheReplayOfATruncate() {
    create("a String", "ORDER BY id");
    TableWriter table = cdc.table(db.table("t"));
    table.write(Change.truncate(50));
    cdc.flush();

    audit().repair(source(row("id", 1, "a", "one")), APPLY);
    table.write(Change.truncate(50));
    cdc.flush();

    assertThat(finalRows("id, a, _v")).containsExactly("1 one 50");
  }

  @Test
  void saysThatViewsCountAgainAndARetryDoesNot() {
    String window = " SETTINGS non_replicated_deduplication_window = 100";
    create("a String", "ORDER BY id" + window, "(1, 'stale', 5, 0)");
    db.execute(
        "CREATE TABLE log (a String) ENGINE = MergeTree ORDER BY a" + window,
        "CREATE MATERIALIZED VIEW logs TO log AS SELECT a FROM t");
    proxy.once(FaultProxy.inserts(), Fault.lostReply());

    Repair.Result done = audit().repair(source(row("id", 1, "a", "one")), APPLY);

    assertThat(done.notes())
        .anyMatch(note -> note.endsWith("count them again: " + db.table("logs")));
    assertThat(select("SELECT a FROM log")).containsExactly("one");
  }

  @Test
  void saysWhatItCannotMend() {
    db.execute(
        "CREATE TABLE t (id UInt64, a UInt8) ENGINE = ReplacingMergeTree ORDER BY id",
        "INSERT INTO t VALUES (1, 0), (2, 2), (3, 3)");

    Repair.Result done =
        audit().repair(source(row("id", 1, "a", 1), row("id", 2, "a", 300)), APPLY);

    assertThat(finalRows("id, a")).containsExactly("1 1", "2 2", "3 3");
    assertThat(String.join("\n", done.notes()))
        .contains("cannot hold", "no delete column", "no version column");
  }

  @Test
  @Requires(Feature.CLUSTER_TWO)
  void reachesTheShardsOfADistributedTable() {
    try {
      for (String shard : List.of("s1", "s2")) {
        db.execute(
            "CREATE DATABASE IF NOT EXISTS " + shard,
            "CREATE TABLE %s.%s (id UInt64, a String, _v UInt64, _del UInt8) ENGINE = ReplacingMergeTree(_v, _del) PARTITION BY length(a) ORDER BY id"
                .formatted(shard, db.name()));
      }
      String distributed = "CREATE TABLE %s AS s1.%s ENGINE = Distributed(two, '', %s, %s)";
      db.execute(
          distributed.formatted("t", db.name(), db.name(), "id"),
          distributed.formatted("anywhere", db.name(), db.name(), "rand()"),
          "INSERT INTO t SETTINGS distributed_foreground_insert = 1"
              + " VALUES (1, 'stale', 5, 0), (2, 'old', 5, 0), (4, 'extra', 5, 0)");

      assertThat(audit().explain(List.of(row("id", 1))).get(0).stored().get(0).part())
          .startsWith("shard 2 ");
      assertThatThrownBy(() -> cdc.audit(db.table("anywhere")).repair(FRESH, APPLY))
          .hasMessageContaining("shard does not follow from the key");
      audit().repair(FRESH, APPLY);

      assertThat(finalRows("id, a")).containsExactly("1 one", "2 two", "3 three");
      assertThat(audit().verify(FRESH).isEqual()).isTrue();
    } finally {
      db.execute("DROP TABLE IF EXISTS s1." + db.name(), "DROP TABLE IF EXISTS s2." + db.name());
    }
  }
}
