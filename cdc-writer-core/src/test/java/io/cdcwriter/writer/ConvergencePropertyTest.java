package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.ClickHouseServer;
import io.cdcwriter.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class ConvergencePropertyTest {
  /** Each step is a key and an operation in one number, which shrinks well. */
  @Property(seed = "7", tries = 40)
  void shuffledAndDuplicatedChangesEndInTheSourcesRows(
      @ForAll @Size(min = 1, max = 40) List<@IntRange(max = 17) Integer> steps,
      @ForAll @IntRange(min = 1, max = 30) int batchRows,
      @ForAll Random random) {
    Map<Integer, String> source = new TreeMap<>();
    List<Change> log = new ArrayList<>();
    for (int version = 0; version < steps.size(); version++) {
      int id = steps.get(version) % 6;
      Change change;
      if (steps.get(version) >= 12) {
        source.remove(id);
        change = Change.delete(version, Map.of("id", id));
      } else {
        source.put(id, id + "\t" + version);
        change = Change.upsert(version, Map.of("id", id, "n", version));
      }
      log.addAll(Collections.nCopies(1 + random.nextInt(2), change));
    }
    Collections.shuffle(log, random);

    try (TestDatabase db = ClickHouseServer.shared().createDatabase()) {
      db.execute(
          "CREATE TABLE t (id UInt8, n UInt8, v UInt64, d UInt8) ENGINE = ReplacingMergeTree(v, d) ORDER BY id");
      try (CdcWriter cdc =
          ClickHouseCdc.builder()
              .url(db.url())
              .credentials(db.user(), db.password())
              .batchRows(batchRows)
              .build()) {
        TableWriter table = cdc.table(db.table("t"));
        log.forEach(table::write);
      }
      assertThat(db.rows("SELECT id, n FROM t FINAL ORDER BY id"))
          .containsExactlyElementsOf(source.values());
    }
  }
}
