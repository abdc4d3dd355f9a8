package io.cdcwriter.internal.audit;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.audit.TableAudit;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.ClickHouseServer;
import io.cdcwriter.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Verifies and repairs a table of 100 columns, in a JVM of its own so that the heap can be small.
 * The arguments are the number of rows, and whether {@code 13} or {@code all} have a frozen NULL.
 */
final class WideTable {
  private static final int FROZEN = 13;
  private static final List<String> NAMES = IntStream.range(0, 100).mapToObj(i -> "c" + i).toList();

  private WideTable() {}

  public static void main(String[] args) {
    long rows = Long.parseLong(args[0]);
    long every = args[1].equals("all") ? 1 : (rows + FROZEN - 1) / FROZEN;
    try (TestDatabase db = ClickHouseServer.shared().createDatabase();
        CdcWriter cdc =
            ClickHouseCdc.builder().url(db.url()).credentials(db.user(), db.password()).build()) {
      fill(db, rows, every);
      TableAudit audit = cdc.audit(db.table("t")).listAtMost(FROZEN);
      SourceRows source = source(rows);

      Comparison found = audit.verify(source);
      System.out.println(found);
      found.differences().forEach(System.out::println);
      Repair.Result done = audit.repair(source, Repair.preview().apply());
      System.out.println("written " + done.written());
      System.out.println("NULLs left " + db.value("SELECT countIf(c50 IS NULL) FROM t FINAL"));
    }
  }

  private static void fill(TestDatabase db, long rows, long every) {
    List<String> columns = new ArrayList<>();
    List<String> values = new ArrayList<>();
    for (int i = 0; i < NAMES.size(); i++) {
      String number = "(number + " + i + ") % 1000";
      String type = i % 4 == 1 ? "String" : i % 4 == 3 ? "Float64" : "Nullable(Int64)";
      columns.add(NAMES.get(i) + " " + (i == 0 ? "Int64" : type));
      values.add(i % 4 == 1 ? "concat('text ', toString(" + number + "))" : number);
    }
    values.set(0, "number");
    values.set(50, "if(number % " + every + " = 0, NULL, " + values.get(50) + ")");
    db.execute(
        "CREATE TABLE t (%s, _v UInt64) ENGINE = ReplacingMergeTree(_v) ORDER BY c0"
            .formatted(String.join(", ", columns)));
    for (long from = 0; from < rows; from += 500_000) {
      db.execute(
          "INSERT INTO t SELECT %s, 1 FROM numbers(%s, %s)"
              .formatted(String.join(", ", values), from, Math.min(500_000, rows - from)));
    }
  }

  /** The rows come in no order of their keys. */
  private static SourceRows source(long rows) {
    List<String> texts = IntStream.range(0, 1000).mapToObj(i -> "text " + i).toList();
    return out -> {
      Map<String, Object> row = new LinkedHashMap<>();
      for (long n = 0; n < rows; n++) {
        long id = n * 15_485_863 % rows;
        row.put(NAMES.get(0), id);
        for (int i = 1; i < NAMES.size(); i++) {
          long value = (id + i) % 1000;
          row.put(NAMES.get(i), i % 4 == 1 ? texts.get((int) value) : Long.valueOf(value));
        }
        out.accept(row);
      }
    };
  }
}
