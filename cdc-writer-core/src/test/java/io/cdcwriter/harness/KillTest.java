package io.cdcwriter.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.ClickHouseServer;
import io.cdcwriter.testkit.KillableServer;
import io.cdcwriter.testkit.TestDatabase;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** SIGKILL in mid-stream leaves the tables equal to the model. */
@Timeout(value = 20, unit = TimeUnit.MINUTES) // Room for a busy machine.
class KillTest {
  private static final int KILLS = Integer.getInteger("harness.kills", 6);

  @AutoClose private final KillableServer server = ClickHouseServer.startKillable();
  private final TestDatabase db = server.createDatabase();
  private final Random random = new Random(1);
  @TempDir private Path directory;

  @BeforeEach
  void createTable() {
    db.execute(EndlessStream.TABLE);
  }

  @Test
  void oneWriterOutlastsDeathsOfTheServer() throws Exception {
    try (ChildJvm writer = start(0, 0)) {
      for (int i = 0; i < KILLS; i++) {
        awaitMidStream(writer, writer.highest("safe"));
        server.kill();
        server.start();
      }
      finishAndCompare(writer);
    }
  }

  /** Inserts of one row keep the server near a commit, where a death can part token from rows. */
  @Test
  void appendOnlyTablesHaveEachRowOnceAfterDeathsOfTheServer() throws Exception {
    List<String> names = List.of("a", "b", "c", "d");
    for (String name : names) {
      db.execute(
          "CREATE TABLE %s (id Int64) ENGINE = MergeTree ORDER BY id".formatted(name)
              + " SETTINGS non_replicated_deduplication_window = 1000");
    }
    long rows = 0;
    try (CdcWriter cdc =
        ClickHouseCdc.builder()
            .url(db.url())
            .batchRows(1)
            .backoff(Duration.ofMillis(20), Duration.ofMillis(100))
            .build()) {
      List<TableWriter> tables = names.stream().map(db::table).map(cdc::table).toList();
      for (int i = 0; i < KILLS; i++) {
        long stored = cdc.stats().tables().get(db.table("a")).rows();
        for (int burst = 0; burst < 20; burst++) {
          Change change = Change.upsert(Map.of("id", rows++));
          tables.forEach(table -> table.write(change));
        }
        while (cdc.stats().tables().get(db.table("a")).rows() < stored + 5) {
          Thread.sleep(5);
        }
        server.kill();
        server.start();
        cdc.flush();
      }
    }

    List<String> ids = LongStream.range(0, rows).mapToObj(String::valueOf).toList();
    for (String name : names) {
      assertThat(db.rows("SELECT id FROM " + name + " ORDER BY id")).isEqualTo(ids);
    }
  }

  @Test
  void killedWritersResumeFromTheSafeOffset() throws Exception {
    long safe = 0;
    long sent = 0;
    for (int i = 0; i < KILLS; i++) {
      try (ChildJvm writer = start(safe, sent)) {
        awaitMidStream(writer, safe);
        writer.kill();
        safe = writer.highest("safe");
        sent = Math.max(sent, writer.highest("sending"));
        assertThat(sent).isGreaterThan(safe);
      }
    }
    try (ChildJvm writer = start(safe, sent)) {
      finishAndCompare(writer);
    }
  }

  private ChildJvm start(long safe, long sent) throws Exception {
    return new ChildJvm(directory, EndlessStream.class, db.url(), db.table("t"), safe, sent);
  }

  private void awaitMidStream(ChildJvm writer, long safe) throws Exception {
    writer.awaitAbove("safe", safe);
    Thread.sleep(50 + random.nextInt(300));
  }

  private void finishAndCompare(ChildJvm writer) throws Exception {
    writer.signal();
    writer.awaitSuccess();
    long last = writer.highest("sending");
    assertThat(writer.highest("safe")).isEqualTo(last);
    assertThat(db.rows(EndlessStream.ROWS)).isEqualTo(EndlessStream.model(last));
  }
}
