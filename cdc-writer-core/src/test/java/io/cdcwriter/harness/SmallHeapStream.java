package io.cdcwriter.harness;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A program that writes one change for each id, with the default settings. */
final class SmallHeapStream {
  private SmallHeapStream() {}

  /** Takes the URL, the database, the operation, and the numbers of tables, ids and characters. */
  public static void main(String[] args) {
    ChildJvm.onSignal(() -> {});
    try (CdcWriter cdc = ClickHouseCdc.builder().url(args[0]).build()) {
      List<TableWriter> tables = new ArrayList<>();
      for (int i = 0; i < Integer.parseInt(args[3]); i++) {
        tables.add(cdc.table(args[1] + ".t" + i, t -> t.key("id")));
      }
      for (long id = 0; id < Long.parseLong(args[4]); id++) {
        for (TableWriter table : tables) {
          table.write(
              args[2].equals("patch")
                  ? Change.patch(2, Map.of("id", id, "n", id))
                  : Change.upsert(
                      2, Map.of("id", id, "n", id, "s", "b".repeat(Integer.parseInt(args[5])))));
        }
      }
      cdc.flush();
    }
  }
}
