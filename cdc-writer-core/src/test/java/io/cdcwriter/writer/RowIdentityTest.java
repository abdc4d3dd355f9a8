package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.TableWriter;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A declared key says which row a change means, and a row that changes partition has no twin. */
@Tag("lts")
class RowIdentityTest extends WriterTestBase {
  private static final String BY_MONTH = "PARTITION BY toYYYYMM(day) ORDER BY id";
  private static final String JANUARY = "2026-01-10";
  private static final String FEBRUARY = "2026-02-10";

  private static SourceSchema keyed(String... key) {
    return new SourceSchema(List.of(new Field("id", "UInt64")), List.of(key));
  }

  /** Returns the live rows of each partition by itself. */
  private List<String> partitionRows(String columns) {
    return select(
        "SELECT %s FROM t FINAL ORDER BY ALL SETTINGS do_not_merge_across_partitions_select_final = 1"
            .formatted(columns));
  }

  private void write(CdcWriter cdc, boolean oneBatch, Change... changes) {
    if (oneBatch) {
      write(cdc, changes);
    } else {
      List.of(changes).forEach(change -> write(cdc, change));
    }
  }

  @Test
  void aDeclaredKeyThatTheSortingKeyLacksStopsTheTable() {
    createVersioned("tenant UInt8");
    SourceSchema schema = keyed("tenant", "id");

    TableStoppedException stop =
        stopOn(
            writer(),
            upsert(1, "tenant", 1, "id", 7).withSchema(schema),
            upsert(2, "tenant", 2, "id", 7).withSchema(schema));

    assertThat(stop).hasMessageContainingAll("KEY_NOT_IN_SORTING_KEY", "`tenant`");
    assertThat(rows("id", "t")).isEmpty();
  }

  @Test
  void aKeyThatGrowsAtTheSourceStopsTheTableAfterTheChangesBeforeIt() {
    createVersioned("tenant UInt8");
    CdcWriter cdc = writer();
    cdc.table(t(), t -> t.createIfMissing(keyed("id")));

    stopOn(
        cdc,
        upsert(1, "tenant", 1, "id", 7).withSchema(keyed("id")),
        upsert(2, "tenant", 2, "id", 7).withSchema(keyed("tenant", "id")));

    assertThat(finalRows("tenant, id")).containsExactly("1 7");
  }

  @Test
  void aDeclaredKeyFindsTheOldRowAlsoForLaterChangesThatDeclareNone() {
    createVersioned("status String", "ORDER BY (status, id)");

    write(
        writer(),
        false,
        upsert(1, "id", 1, "status", "new").withSchema(keyed("ID")),
        upsert(2, "id", 1, "status", "paid").withSchema(keyed("ID")),
        upsert(3, "id", 2, "status", "new"),
        Change.delete(4, row("id", 2)));

    assertThat(finalRows("id, status")).containsExactly("1 paid");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRowThatChangesPartitionLeavesNoTwin(boolean oneBatch) {
    createVersioned("day Date", BY_MONTH);
    Change[] log = {
      upsert(1, "id", 1, "day", FEBRUARY),
      upsert(2, "id", 1, "day", JANUARY),
      upsert(4, "id", 2, "day", JANUARY),
      upsert(3, "id", 2, "day", FEBRUARY),
      upsert(5, "id", 3, "day", FEBRUARY),
      upsert(6, "id", 3)
    };

    write(writer(), oneBatch, log);
    write(writer(), log[0]);

    assertThat(partitionRows("id, day"))
        .containsExactly("1 " + JANUARY, "2 " + JANUARY, "3 1970-01-01")
        .isEqualTo(finalRows("id, day"));
    write(writer(), Change.delete(7, row("id", 1, "day", JANUARY)));
    db.execute("ALTER TABLE t DROP PARTITION 202601");
    assertThat(finalRows("id")).containsExactly("3");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          false | ORDER BY (id, at)
          true  | ORDER BY (toDate(at), id)
          false | PARTITION BY toYYYYMM(at) ORDER BY id
          """)
  void aRowThatItsVersionPlacesLeavesNoTwin(boolean oneBatch, String keys) {
    db.execute(
        "CREATE TABLE t (id UInt64, s String, at DateTime, _del UInt8) ENGINE = ReplacingMergeTree(at, _del) "
            + keys);
    CdcWriter cdc = writer();
    cdc.table(t(), options -> options.key("id"));
    Change[] log = {
      Change.upsert(row("id", 1, "s", "old", "at", "2026-01-01 00:00:00")),
      Change.upsert(row("id", 2, "s", "deleted", "at", "2026-01-01 00:00:00")),
      Change.upsert(row("id", 1, "s", "new", "at", "2026-02-01 00:00:00")),
      Change.delete(row("id", 2, "at", "2026-03-01 00:00:00")),
      Change.upsert(row("id", 2, "s", "late", "at", "2026-02-01 00:00:00"))
    };

    write(cdc, oneBatch, log);
    write(cdc, log[0], log[1]);

    assertThat(partitionRows("id, s")).containsExactly("1 new").isEqualTo(finalRows("id, s"));
  }

  @Test
  void aTableThatSortsByItsVersionKeepsEachChange() {
    createVersioned("s String", "ORDER BY (id, _v)");

    write(
        writer(),
        upsert(1, "id", 1, "s", "a"),
        Change.update(2, row("id", 1), row("id", 1, "s", "b")),
        Change.update(3, row("id", 1), row("id", 2, "s", "b")),
        Change.delete(4, row("id", 2)));

    assertThat(rows("_v, id, _del", "t"))
        .containsExactly("1 1 0", "2 1 0", "3 1 1", "3 2 0", "4 2 1");
  }

  @ParameterizedTest
  @CsvSource({", 1", "id, 0", "id _v, 0"})
  void aSortingKeyWithTheVersionIsReportedUnlessTheKeyIsNamed(String key, int found) {
    createVersioned("s String", "ORDER BY (id, _v)");

    TableWriter table =
        key == null
            ? writer().table(t())
            : writer().table(t(), options -> options.key(key.split(" ")));

    assertThat(table.findings())
        .hasSize(found)
        .allMatch(finding -> finding.code() == Finding.Code.UNSTABLE_KEY);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ORDER BY (id, _v)", "PARTITION BY intDiv(_v, 10) ORDER BY id"})
  void aTruncateReachesRowsThatTheirVersionPlaces(String keys) {
    createVersioned("s String", keys);
    CdcWriter cdc = writer();
    cdc.table(t(), options -> options.key("id"));
    write(cdc, upsert(1, "id", 1, "s", "a"), upsert(2, "id", 2, "s", "a"));
    write(cdc, upsert(24, "id", 2, "s", "b"), upsert(25, "id", 3, "s", "kept"));
    assertThat(partitionRows("id, s")).containsExactly("1 a", "2 b", "3 kept");

    write(cdc, Change.truncate(25));

    assertThat(partitionRows("id, s")).containsExactly("3 kept").isEqualTo(finalRows("id, s"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRowMovesToTheConstantDefaultOfASortingColumnThatItLeavesOut(boolean oneBatch) {
    createVersioned("s String, zone String DEFAULT 'eu'", "ORDER BY (zone, id)");
    CdcWriter cdc = writer();
    cdc.table(t(), options -> options.key("id"));

    write(
        cdc,
        oneBatch,
        upsert(1, "id", 1, "s", "a", "zone", "us"),
        upsert(2, "id", 1, "s", "b"),
        upsert(3, "id", 2, "s", "c"),
        Change.update(4, row("id", 2), row("id", 2, "s", "d", "zone", "us")),
        Change.patch(5, row("id", 2, "s", "e")),
        upsert(6, "id", 3),
        Change.delete(7, row("id", 3)));

    assertThat(finalRows("id, s, zone")).containsExactly("1 b eu", "2 e us");
  }

  @ParameterizedTest
  @CsvSource({"'DEFAULT 1', false, could merge", "DEFAULT rand(), true, not a constant"})
  void aRowThatADefaultCouldMisplaceIsBad(String computed, boolean named, String why) {
    createVersioned("k UInt32 " + computed, "ORDER BY (k, id)");
    CdcWriter cdc = writerWithSink();
    cdc.table(t(), options -> options.key(named ? new String[] {"id"} : new String[] {"k", "id"}));

    write(cdc, upsert(1, "id", 1));

    assertThat(rows("id", "t")).isEmpty();
    assertThat(letters).singleElement().matches(letter -> letter.reason().contains(why));
  }

  @Test
  void aDeleteRemovesTheTwinsThatAreStoredAlready() {
    createVersioned("day Date", BY_MONTH);
    db.execute("INSERT INTO t VALUES (1, '2026-02-10', 1, 0), (1, '2026-01-10', 2, 0)");

    write(writer(), Change.delete(3, row("id", 1, "day", JANUARY)));

    assertThat(partitionRows("id")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"DEFAULT today()", "MATERIALIZED today()", "DEFAULT toDate(at)"})
  void aPartitionThatTheServerComputesLeavesNoTwin(String expression) {
    createVersioned("at DateTime, day Date " + expression, BY_MONTH);
    db.execute(
        "INSERT INTO t (id, at, day, _v) SETTINGS insert_allow_materialized_columns = 1"
            + " VALUES (1, '2021-01-10 12:00:00', '2020-01-10', 1)");

    write(writer(), upsert(2, "id", 1, "at", "2021-01-10 12:00:00"));

    assertThat(partitionRows("id, _v")).containsExactly("1 2");
  }

  @Test
  void aTieAcrossPartitionsGoesToTheLaterRowOrIsSetAside() {
    createVersioned("day Date", BY_MONTH);
    CdcWriter cdc = writerWithSink();
    Change[] inOneBatch = {upsert(5, "id", 1, "day", FEBRUARY), upsert(5, "id", 1, "day", JANUARY)};

    write(cdc, inOneBatch);
    write(cdc, inOneBatch);
    write(cdc, false, upsert(5, "id", 2, "day", FEBRUARY), upsert(5, "id", 2, "day", "2026-02-11"));
    assertThat(letters).isEmpty();
    write(cdc, upsert(5, "id", 2, "day", JANUARY));

    assertThat(partitionRows("id, day"))
        .containsExactly("1 " + JANUARY, "2 2026-02-11")
        .isEqualTo(finalRows("id, day"));
    assertThat(letters).singleElement().asString().contains("higher version");
  }

  @ParameterizedTest
  @ValueSource(strings = {"DEFAULT today()", "MATERIALIZED today()"})
  void aReplayStaysInThePartitionThatTheClockGaveIt(String expression) {
    createVersioned("s String, day Date " + expression, BY_MONTH);
    db.execute(
        "INSERT INTO t (id, s, day, _v) SETTINGS insert_allow_materialized_columns = 1"
            + " VALUES (1, 'a', '2020-01-10', 1), (2, 'a', '2020-01-10', 2)");

    write(
        writer(),
        upsert(1, "id", 1, "s", "a"),
        upsert(2, "id", 2, "s", "b"),
        Change.patch(3, row("id", 2, "s", "c")));

    assertThat(partitionRows("id, s, day")).containsExactly("1 a 2020-01-10", "2 c 2020-01-10");
  }

  @Test
  void aReplayOfATieAcrossPartitionsIsNotBad() {
    createVersioned("day Date", BY_MONTH);
    db.execute("INSERT INTO t VALUES (2, '2026-01-10', 5, 0), (2, '2026-02-10', 5, 0)");
    CdcWriter cdc = writer();
    Change[] tie = {
      Change.patch(5, row("id", 1, "day", FEBRUARY)), upsert(5, "id", 1, "day", JANUARY)
    };

    write(cdc, upsert(1, "id", 1, "day", FEBRUARY));
    write(cdc, tie);
    write(cdc, tie);
    write(cdc, false, upsert(5, "id", 2, "day", JANUARY), upsert(5, "id", 2, "day", FEBRUARY));

    assertThat(finalRows("id, day")).containsExactly("1 " + JANUARY, "2 " + FEBRUARY);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void withoutADeleteColumnFinalHidesTheRowInTheOldPartition(boolean oneBatch) {
    db.execute(
        "CREATE TABLE t (id UInt64, day Date, s String, _v UInt64) ENGINE = ReplacingMergeTree(_v) "
            + BY_MONTH);

    write(
        writer(),
        oneBatch,
        upsert(1, "id", 1, "day", FEBRUARY),
        upsert(2, "id", 1, "day", JANUARY, "s", "a"),
        Change.patch(3, row("id", 1, "day", "2025-12-01")),
        upsert(4, "id", 2, "day", FEBRUARY),
        Change.update(5, row("id", 2, "day", FEBRUARY), row("id", 2, "day", JANUARY, "s", "b")));

    assertThat(finalRows("id, day, s")).containsExactly("1 2025-12-01 a", "2 " + JANUARY + " b");
  }

  @ParameterizedTest
  @ValueSource(strings = {BY_MONTH, "ORDER BY (day, id)"})
  void anImmutableColumnSparesTheRead(String keys) {
    createVersioned("day Date, s String", keys);
    CdcWriter cdc = writer();
    cdc.table(t(), t -> t.key("id").immutable("DAY"));

    write(
        cdc,
        false,
        upsert(1, "id", 1, "day", JANUARY, "s", "a"),
        upsert(2, "id", 1, "day", JANUARY, "s", "b"),
        upsert(3, "id", 2, "day", JANUARY));
    assertThat(proxy.requests(purpose("read-back"))).isEmpty();
    write(cdc, Change.delete(4, row("id", 2)));

    assertThat(partitionRows("id, s")).containsExactly("1 b");
    assertThat(cdc.table(t()).findings().toString()).doesNotContain("MUTABLE_PARTITION_KEY");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          DateTime      | ORDER BY id TTL at + INTERVAL 30 DAY
          Date          | PARTITION BY toYYYYMM(at) ORDER BY id TTL at + INTERVAL 30 DAY
          DateTime      | ORDER BY id TTL at + INTERVAL 1 HOUR
          DateTime64(3) | ORDER BY id TTL toDateTime(at) + INTERVAL 1 YEAR WHERE s != 'kept'
          Int64         | ORDER BY id TTL toDateTime(intDiv(at, 1000)) + INTERVAL 30 DAY
          """)
  void aDeleteThatComesBeforeItsRowOutlastsTheTtl(String type, String keys) {
    createVersioned("s String, at " + type, keys);
    CdcWriter cdc = writer();
    Object now =
        switch (type) {
          case "Int64" -> System.currentTimeMillis();
          case "Date" -> LocalDate.now(ZoneOffset.UTC);
          default -> Instant.now().truncatedTo(ChronoUnit.SECONDS);
        };

    write(cdc, Change.delete(3, row("id", 1)));
    db.execute("OPTIMIZE TABLE t FINAL");
    write(cdc, upsert(1, "id", 1, "at", now), upsert(4, "id", 2, "at", now));

    assertThat(finalRows("id")).containsExactly("2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ORDER BY (id, _v)", "PARTITION BY intDiv(_v, 10) ORDER BY id"})
  void aViewCountsATruncateOnceForARowThatItsVersionPlaces(String keys) {
    createVersioned("s String", keys);
    db.execute(
        "CREATE TABLE c (n Int64) ENGINE = SummingMergeTree ORDER BY tuple()" + WINDOW,
        "CREATE MATERIALIZED VIEW v TO c AS SELECT sum(if(_del, -1, 1)) AS n FROM t");
    CdcWriter cdc = writer();
    cdc.table(t(), options -> options.key("id"));
    write(cdc, upsert(1, "id", 1), upsert(24, "id", 2), upsert(25, "id", 3));

    write(cdc, Change.truncate(25));

    assertThat(select("SELECT sum(n) FROM c")).containsExactly("1");
    assertThat(partitionRows("id")).containsExactly("3").isEqualTo(finalRows("id"));
  }
}
