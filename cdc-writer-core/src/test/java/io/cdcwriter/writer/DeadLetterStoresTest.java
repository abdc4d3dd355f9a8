package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.Offsets;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.clickhouse.DeadLetterFile;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Requires;
import java.io.File;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DeadLetterStoresTest extends WriterTestBase {
  enum Store {
    FILE,
    TABLE
  }

  record Place(int floor, Object door) {}

  @TempDir Path directory;

  private String letterTable() {
    return db.table("`dead.letters`");
  }

  private Path letterFile() {
    return directory.resolve("letters.jsonl");
  }

  private ClickHouseCdc.Builder builder(Store store) {
    return store == Store.FILE
        ? builder().deadLetters(new DeadLetterFile(letterFile()))
        : builder().deadLetterTable(letterTable());
  }

  private void read(Store store, Consumer<DeadLetter> consumer) {
    if (store == Store.FILE) {
      new DeadLetterFile(letterFile()).read(consumer);
    } else {
      builder().readDeadLetterTable(letterTable(), consumer);
    }
  }

  private void replay(Store store, CdcWriter cdc) {
    read(store, letter -> cdc.table(letter.table()).write(letter.change()));
    cdc.flush();
  }

  @ParameterizedTest
  @EnumSource
  void aReplayAfterAMendStoresWhatTheSourceSent(Store store) {
    boolean dynamic = db.server().isAtLeast("25.6");
    String columns =
        "price Decimal(9, 3), at DateTime64(9, 'UTC'), place Tuple(Int8, String), day String, d "
            + (dynamic ? "Dynamic" : "Map(Int64, Float32)");
    createVersioned("n Int8, " + columns);
    CdcWriter cdc = open(builder(store));
    write(
        cdc,
        upsert(
            1,
            "id",
            1,
            "n",
            300,
            "price",
            new BigDecimal("1.239"),
            "at",
            Instant.ofEpochSecond(1, 1),
            "place",
            new Place(2, new byte[] {-1}),
            "day",
            DayOfWeek.MONDAY,
            "d",
            Map.of(1, 0.1f)),
        upsert(2, "id", 2, "n", 301),
        upsert(3, "id", 2, "n", 3));
    assertThat(finalRows("id, n")).containsExactly("2 3");

    db.execute("ALTER TABLE t MODIFY COLUMN n Int16");
    replay(store, writer());

    assertThat(finalRows("id, n")).containsExactly("1 300", "2 3");
    assertThat(
            finalRows(
                "price, at, place.1, hex(place.2), day, %s(d), toString(d)"
                    .formatted(dynamic ? "dynamicType" : "toTypeName")))
        .contains("1.239 1970-01-01 00:00:01.000000001 2 FF MONDAY Map(Int64, Float32) {1:0.1}");
  }

  @ParameterizedTest
  @EnumSource
  void anUnknownObjectIsRefusedAgainRatherThanStoredAsItsText(Store store) {
    createVersioned("s String");
    CdcWriter cdc = open(builder(store));
    write(cdc, upsert(1, "id", 1, "s", new File("a")));
    replay(store, cdc);
    read(store, letters::add);

    assertThat(finalRows("id")).isEmpty();
    assertThat(letters).hasSize(2);
    assertThat(letters.get(0).reason()).contains("java.io.File");
    assertThat(letters.get(1).reason()).contains("UnstoredValue");
  }

  @Test
  void aLetteredPatchIsReplayedWithThePatchesThatFollowedIt() {
    createVersioned("n Int8, s String");
    write(
        open(builder(Store.FILE)),
        upsert(1, "id", 1, "n", 1, "s", "a"),
        Change.patch(2, row("id", 1, "n", 300)),
        Change.patch(3, row("id", 1, "s", "b")));
    db.execute("ALTER TABLE t MODIFY COLUMN n Int16");
    replay(Store.FILE, writerWithSink());

    assertThat(finalRows("n, s")).containsExactly("300 b");
    assertThat(letters).isEmpty();
  }

  @Test
  void theOffsetWaitsForTheTableAndALostReplyDoublesNoLetter() {
    createVersioned("n Int8");
    CdcWriter cdc = open(builder(Store.TABLE));
    write(cdc, upsert(1, "id", 1, "n", 300));
    Offsets<Integer> offsets = cdc.offsets();
    List<Optional<Integer>> safeMeanwhile = new CopyOnWriteArrayList<>();
    proxy.once(purpose("dead-letters"), Fault.lostReply());
    proxy.once(purpose("dead-letters"), Fault.runAfter(() -> safeMeanwhile.add(offsets.safe())));
    cdc.table(t()).write(upsert(2, "id", 2, "n", 301));
    offsets.mark(2);
    cdc.flush();
    read(Store.TABLE, letters::add);

    assertThat(safeMeanwhile).containsExactly(Optional.empty());
    assertThat(offsets.safe()).contains(2);
    assertThat(letterVersions()).containsExactly(1L, 2L);
    assertThat(cdc.stats().tables().get(t()).retries()).isEqualTo(Map.of(0, 1L));
    assertThat(
            rows(
                "table_name, operation, version, JSON_VALUE(letter, '$.row.n.int'), reason LIKE '%`n`%'",
                letterTable() + " FINAL"))
        .containsExactly(t() + " UPSERT 1 300 1", t() + " UPSERT 2 301 1");
    assertThat(db.value("SHOW CREATE " + letterTable())).contains("fsync_after_insert = 1");
  }

  @Test
  void manyAndLargeLettersComeBackInOrderInBoundedPages() {
    createVersioned("n Int8, s String");
    String large = "x".repeat(5 << 20);
    write(
        open(builder(Store.TABLE).badRowCeiling(1, 0)),
        LongStream.range(0, 2100)
            .mapToObj(id -> upsert(id, "id", id, "n", 300, "s", id < 3 ? large : ""))
            .toArray(Change[]::new));
    proxy.forgetRequests();
    List<Integer> requestsSoFar = new ArrayList<>();
    read(
        Store.TABLE,
        letter -> {
          letters.add(letter);
          requestsSoFar.add(proxy.requests().size());
        });

    assertThat(letterVersions()).isEqualTo(LongStream.range(0, 2100).boxed().toList());
    assertThat(letters.get(2).change().row().get("s")).isEqualTo(large);
    assertThat(requestsSoFar.get(2)).isGreaterThan(requestsSoFar.get(1));
    assertThat(requestsSoFar.stream().distinct()).hasSize(4);
  }

  @Test
  void lettersOfTheSameInstantAreAllRead() {
    createVersioned("n Int8");
    write(open(builder(Store.TABLE)), upsert(1, "id", 1, "n", 300));
    db.execute(
        "INSERT INTO %1$s SELECT l.* REPLACE (generateUUIDv4(number) AS id) FROM %1$s AS l, numbers(1500) AS n"
            .formatted(letterTable()));
    read(Store.TABLE, letters::add);

    assertThat(letterVersions()).hasSize(1501).containsOnly(1L);
  }

  private void assertStops(ClickHouseCdc.Builder builder, String... message) {
    CdcWriter cdc = open(builder);
    Offsets<Integer> offsets = cdc.offsets();
    cdc.table(t()).write(upsert(1, "id", 1, "n", 300));
    offsets.mark(1);

    assertThat(stopOn(cdc)).hasMessageContainingAll(message);
    assertThat(offsets.safe()).isEmpty();
  }

  @Test
  void aStoreThatFailsStopsTheTableAndSaysWhy() throws IOException {
    createVersioned("n Int8");
    ClickHouseCdc.Builder toFile = builder(Store.FILE).retryFor(Duration.ofMillis(200));
    Files.createDirectory(letterFile());
    assertStops(toFile, "Cannot write dead letters to " + letterFile());

    assertStops(builder(Store.TABLE).allowDdl(false), "Run: CREATE TABLE IF NOT EXISTS");

    db.execute("CREATE TABLE " + letterTable() + " (x Int8) ENGINE = MergeTree ORDER BY x");
    assertStops(builder(Store.TABLE), "Cannot write dead letters to " + letterTable(), "stored_at");
  }

  @Test
  @Requires({Feature.KEEPER, Feature.CLUSTER_ONE})
  void onAClusterTheTableIsReplicated() {
    createVersioned("n Int8");
    // chDB runs no ON CLUSTER, so the statement that the stop prints is run without it.
    String message =
        stopOn(
                open(builder(Store.TABLE).cluster("one").allowDdl(false)),
                upsert(1, "id", 1, "n", 300))
            .getMessage();
    db.execute(message.substring(message.indexOf("CREATE TABLE")).replace(" ON CLUSTER 'one'", ""));

    assertThat(db.value("SHOW CREATE " + letterTable())).contains("ReplicatedReplacingMergeTree");
  }

  @Test
  void mistakesAreNamed() {
    assertThatThrownBy(() -> read(Store.TABLE, letters::add))
        .hasMessageContainingAll(
            "Cannot read dead letters from " + letterTable(), "no letters yet");
    assertThatThrownBy(() -> builder(Store.TABLE).deadLetters(letters::addAll).build())
        .hasMessageContaining("not both");
    assertThat(proxy.requests(FaultProxy.inserts())).isEmpty();
  }
}
