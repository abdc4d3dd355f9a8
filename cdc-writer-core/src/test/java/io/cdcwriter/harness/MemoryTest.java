package io.cdcwriter.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseServer;
import io.cdcwriter.testkit.KillableServer;
import io.cdcwriter.testkit.TestDatabase;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A 256 MB heap with a 64 MiB budget outlasts a dead server, with producers at full speed. */
@Timeout(value = 20, unit = TimeUnit.MINUTES) // Room for a busy machine.
class MemoryTest {
  @TempDir private Path directory;

  @Test
  void oneTable() throws Exception {
    everyRowIsStoredOnceWhenTheServerIsBack(1, 800_000);
  }

  @Test
  void aThousandTables() throws Exception {
    everyRowIsStoredOnceWhenTheServerIsBack(1000, 5_000);
  }

  private void everyRowIsStoredOnceWhenTheServerIsBack(int tables, int rowsOnceFull)
      throws Exception {
    try (KillableServer server = ClickHouseServer.startKillable()) {
      TestDatabase db = server.createDatabase();
      for (int i = 0; i < tables; i++) {
        db.execute(
            ("CREATE TABLE t%s (id Int64, text String) ENGINE = MergeTree ORDER BY id"
                    + " SETTINGS non_replicated_deduplication_window = 1000")
                .formatted(i));
      }
      long rows;
      try (ChildJvm flood =
          new ChildJvm(directory, Flood.class, db.url(), db.name(), tables, rowsOnceFull)) {
        flood.awaitAbove("open", 0);
        server.kill();
        flood.signal();
        flood.awaitAbove("full", 12);
        server.start();
        flood.awaitSuccess();
        rows = flood.highest("rows");
      }

      String right =
          "id BETWEEN 0 AND %s AND text = %s AND _table = concat('t', toString(id %% %s))"
              .formatted(rows - 1, Flood.TEXT, tables);
      assertThat(db.value("SELECT count(), uniqExactIf(id, " + right + ") FROM merge('^t')"))
          .isEqualTo(rows + "\t" + rows);
    }
  }
}
