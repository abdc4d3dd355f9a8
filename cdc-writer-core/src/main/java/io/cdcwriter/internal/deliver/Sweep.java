package io.cdcwriter.internal.deliver;

import io.cdcwriter.Version;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Has the server write a tombstone for each live row below a version. That needs no DELETE grant.
 */
record Sweep(Ddl ddl, Duration timeout) {
  void run(Schema schema, Version below) {
    String version = Sql.name(schema.versionColumn().orElseThrow().name());
    String type = Sql.text(schema.versionColumn().orElseThrow().type().text());
    List<String> carried = new ArrayList<>(schema.columnsThatTombstonesNeed());
    BigInteger last = below.toBigInteger().subtract(BigInteger.ONE).max(BigInteger.ZERO);
    String table = schema.name().sql();
    String cut = "CAST('" + below + "', " + type + ")";
    String before = "CAST('" + last + "', " + type + ")";
    // A tombstone must not tie with its row, or an abandoned insert that lands late would win.
    String above = "if(%s = %s, %s, %s)".formatted(version, before, cut, before);
    String sql =
        "INSERT INTO %s (%s, %s, %s) SELECT %s, %s, 1 FROM %s FINAL WHERE %s < %s"
            .formatted(
                table,
                Sql.names(carried),
                version,
                Sql.name(schema.deleteColumn().orElseThrow().name()),
                Sql.names(carried),
                above,
                table,
                version,
                cut);
    ddl.retry().run(() -> attempt(schema, below, Statement.of("truncate", sql)));
  }

  /** It finds only rows that are still live, so each attempt goes on where the last one ended. */
  private void attempt(Schema schema, Version below, Statement sweep) {
    try {
      new ConsistentReads(ddl.server(), schema)
          .execute(
              sweep
                  .withTimeout(timeout)
                  .with(
                      Map.of(
                          "insert_allow_materialized_columns", "1",
                          "max_partitions_per_insert_block", "0",
                          "do_not_merge_across_partitions_select_final", "1")));
    } catch (ServerFault fault) {
      // The table and each view commit by themselves, and another attempt goes by the table alone.
      if (fault.isInView() || (fault.mayHaveLanded() && !schema.views().isEmpty())) {
        throw Stop.inDoubt(
            "the tombstones of the truncate at version " + below,
            "the table and its views may have got different ones before " + fault.getMessage(),
            fault);
      }
      throw fault;
    }
  }
}
