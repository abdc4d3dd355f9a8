package io.cdcwriter.harness;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Offsets;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/** A program that writes a fixed stream, in which many rows are equal, until it is signalled. */
final class CountedStream {
  static final List<String> TABLES = List.of("events", "accounts");
  static final int IDS = 7;

  private CountedStream() {}

  /**
   * Takes the URLs, the database, the batch size, where to start, what to reach before it may end,
   * how many changes to write between two flushes, and the tables.
   */
  public static void main(String[] args) {
    AtomicBoolean signalled = new AtomicBoolean();
    ChildJvm.onSignal(() -> signalled.set(true));
    try (CdcWriter cdc =
        ClickHouseCdc.builder()
            .url(args[0].split(",", -1))
            .batchRows(Integer.parseInt(args[2]))
            .backoff(Duration.ofMillis(20), Duration.ofMillis(100))
            .build()) {
      List<TableWriter> tables =
          Stream.of(args[6].split(",", -1)).map(name -> cdc.table(args[1] + "." + name)).toList();
      Offsets<Long> offsets = cdc.offsets();
      long offset = Long.parseLong(args[3]);
      int flushes = Integer.parseInt(args[5]);
      int chunk = flushes / 10;
      while (!signalled.get() || offset < Long.parseLong(args[4])) {
        ChildJvm.report("sending", offset + chunk);
        for (int i = 0; i < chunk; i++) {
          Change change =
              Change.upsert(++offset, Map.of("id", offset % IDS, "amount", amount(offset)));
          tables.forEach(table -> table.write(change));
          offsets.mark(offset);
        }
        if (offset / chunk % 10 == 0) {
          cdc.flush();
        }
        offsets.safe().ifPresent(safe -> ChildJvm.report("safe", safe));
      }
      cdc.flush();
    }
  }

  static long amount(long offset) {
    return offset / 50 + 1;
  }
}
