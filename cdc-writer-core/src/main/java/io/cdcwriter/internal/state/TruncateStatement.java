package io.cdcwriter.internal.state;

import io.cdcwriter.Version;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Server;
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
record TruncateStatement(Server server, Duration timeout) {
  private static final Map<String, String> SETTINGS =
      Map.of(
          "insert_allow_materialized_columns", "1",
          "max_partitions_per_insert_block", "0",
          "do_not_merge_across_partitions_select_final", "1");

  /** It finds only rows that are still live, so each attempt goes on where the last one ended. */
  void run(Schema schema, Version below) {
    String version = Sql.name(schema.versionColumn().orElseThrow().name());
    String type = Sql.text(schema.versionColumn().orElseThrow().type().text());
    String deleted = Sql.name(schema.deleteColumn().orElseThrow().name());
    String carried = Sql.names(schema.columnsThatTombstonesNeed());
    BigInteger last = below.toBigInteger().subtract(BigInteger.ONE).max(BigInteger.ZERO);
    String table = schema.name().sql();
    String cut = "CAST('" + below + "', " + type + ")";
    String before = "CAST('" + last + "', " + type + ")";
    String insert =
        "INSERT INTO %s (%s, %s, %s) SELECT %s, "
            .formatted(table, carried, version, deleted, carried);
    if (!schema.views().isEmpty() && !schema.duplicatesMatter()) {
      // The table and each view commit by themselves, so a view may lack an earlier attempt's rows.
      // A row that was written at the truncate's own version must stay above its tombstone.
      List<String> position = new ArrayList<>(schema.storage().sortingKey());
      if (!schema.storage().partitionKey().isEmpty()) {
        position.add(schema.storage().partitionKey());
      }
      String newest =
          "SELECT %s, %s, %s FROM %s WHERE %s IN (%s, %s) ORDER BY %s DESC LIMIT 1 BY %s"
              .formatted(
                  carried,
                  version,
                  deleted,
                  table,
                  version,
                  before,
                  cut,
                  String.join(" DESC, ", schema.precedence()),
                  String.join(", ", position));
      send(schema, below, insert + "%s, 1 FROM (%s) WHERE %s".formatted(version, newest, deleted));
    }
    // A tombstone must not tie with its row, or an abandoned insert that lands late would win.
    String above = "if(%s = %s, %s, %s)".formatted(version, before, cut, before);
    send(
        schema,
        below,
        insert + "%s, 1 FROM %s FINAL WHERE %s < %s".formatted(above, table, version, cut));
  }

  private void send(Schema schema, Version below, String sql) {
    try {
      new ConsistentReads(server, schema)
          .execute(Statement.of("truncate", sql).withTimeout(timeout).with(SETTINGS));
    } catch (ServerFault fault) {
      boolean repeatable = !schema.duplicatesMatter();
      if (schema.views().isEmpty() || !fault.mayHaveLanded() || (repeatable && fault.mayPass())) {
        throw fault;
      }
      Stop stop =
          Stop.inDoubt(
              "the tombstones of the truncate at version " + below,
              "the table and its views may have got different ones before " + fault.getMessage(),
              fault);
      throw repeatable ? stop : stop.forGood();
    }
  }
}
