package io.cdcwriter.harness;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Offsets;
import io.cdcwriter.TableWriter;
import io.cdcwriter.Version;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A program that writes a fixed stream until it is signalled. Each row is inserted, patched some
 * batches later, and then deleted, moved or patched again, so a lost change shows in the end.
 */
final class EndlessStream {
  static final String TABLE =
      """
      CREATE TABLE t (id Int64, born Int64, first Int64, second Int64, _v UInt64, _d UInt8)
      ENGINE = ReplacingMergeTree(_v, _d) ORDER BY id
      SETTINGS non_replicated_deduplication_window = 1000""";
  static final String ROWS = "SELECT id, born, first, second FROM t FINAL ORDER BY id";

  private static final int LAG = 200;
  private static final int CHUNK = 50;

  private EndlessStream() {}

  /** Takes the URL, the table, the safe offset, and an offset to reach before it may end. */
  public static void main(String[] args) throws InterruptedException {
    AtomicBoolean signalled = new AtomicBoolean();
    ChildJvm.onSignal(() -> signalled.set(true));
    try (CdcWriter cdc =
        ClickHouseCdc.builder()
            .url(args[0])
            .batchRows(250)
            .backoff(Duration.ofMillis(20), Duration.ofMillis(100))
            .build()) {
      TableWriter table = cdc.table(args[1]);
      Offsets<Long> offsets = cdc.offsets();
      long offset = Long.parseLong(args[2]);
      while (!signalled.get() || offset < Long.parseLong(args[3])) {
        ChildJvm.report("sending", offset + CHUNK);
        for (int i = 0; i < CHUNK; i++) {
          table.write(change(++offset));
          offsets.mark(offset);
        }
        offsets.safe().ifPresent(safe -> ChildJvm.report("safe", safe));
        Thread.sleep(20);
      }
      cdc.flush();
      ChildJvm.report("safe", offsets.safe().orElseThrow());
    }
  }

  private static Change change(long offset) {
    long newest = (offset + 2) / 3;
    long phase = (offset + 2) % 3;
    long id = newest - phase * LAG;
    if (phase == 0 || id < 1) {
      long fresh = phase == 0 ? id : Long.MIN_VALUE + offset;
      return Change.upsert(offset, Map.of("id", fresh, "born", offset, "first", 0L, "second", 0L));
    }
    if (phase == 1) {
      return Change.patch(offset, Map.of("id", id, "first", offset));
    }
    return switch ((int) (id % 3)) {
      case 0 -> Change.delete(offset, Map.of("id", id));
      case 1 -> Change.patch(Version.of(offset), Map.of("id", id), Map.of("id", -id));
      default -> Change.patch(offset, Map.of("id", id, "second", offset));
    };
  }

  /** Returns what {@link #ROWS} must give once the stream is stored up to this offset. */
  static List<String> model(long last) {
    Map<Object, Map<String, Object>> rows = new TreeMap<>();
    for (long offset = 1; offset <= last; offset++) {
      Change change = change(offset);
      Object oldId = (change.before() == null ? change.row() : change.before()).get("id");
      Map<String, Object> old = rows.remove(oldId);
      if (change.operation() != Change.Operation.DELETE) {
        Map<String, Object> row = old == null ? new HashMap<>() : old;
        row.putAll(change.row());
        rows.put(row.get("id"), row);
      }
    }
    return rows.values().stream()
        .map(
            r ->
                r.get("id") + "\t" + r.get("born") + "\t" + r.get("first") + "\t" + r.get("second"))
        .toList();
  }
}
