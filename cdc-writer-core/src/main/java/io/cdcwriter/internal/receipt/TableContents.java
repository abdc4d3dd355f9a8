package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Engine;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.TableLocation;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.transport.Grants;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Statement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Asks whether a table has rows, and how many. Each call is one attempt. */
record TableContents(Services services, Schema schema) {
  /** Returns the server's time. */
  Instant now() {
    return Instant.parse(services.server().select(query("SELECT now64(6, 'UTC')")).get(0).text(0));
  }

  boolean showsAnyRow() {
    List<Row> rows = new ArrayList<>();
    Statement any = query("SELECT 1 FROM " + schema.name().sql() + " LIMIT 1");
    Grants.runIfAllowed(
        () -> new ConsistentReads(services.server(), schema).select(any, rows::add));
    return !rows.isEmpty();
  }

  /** Whether the table has lost all its rows, or nothing that counts rows has any. */
  boolean isEmptied() {
    List<Target> own = stores(schema.root().withShards());
    List<Target> counting = stores(schema.root().reached().filter(Target::keepsDuplicates));
    return (schema.storage().ttls().isEmpty() && areEmpty(own)) || areEmpty(counting);
  }

  private static List<Target> stores(Stream<Target> tables) {
    return tables
        .filter(table -> table.definition().engine().name().endsWith("MergeTree"))
        .toList();
  }

  private boolean areEmpty(List<Target> tables) {
    // Asked twice, so that only a table which seems empty has to catch up with its replicas.
    return !tables.isEmpty()
        && tables.stream().allMatch(table -> rows(table, false) == 0 && rows(table, true) == 0);
  }

  /** Returns how many rows an append-only table has, or -1 if that says nothing of an insert. */
  long rows(boolean consistent) {
    boolean counts = schema.root().definition().engine().family() == Engine.Family.APPEND_ONLY;
    return counts ? rows(schema.root(), consistent) : -1;
  }

  private long rows(Target table, boolean consistent) {
    Engine engine = table.definition().engine();
    String cluster = table.location().cluster();
    if (consistent && engine.hasReplicas() && !cluster.isEmpty()) {
      return -1;
    }
    String sql =
        "SELECT ifNull(toInt64(sumOrNull(total_rows)), -1)"
            + Catalog.tablesNamed(
                TableLocation.systemTable(cluster, "tables"), List.of(table.location().name()));
    try {
      return new ConsistentReads(
              services.server(), table.location().name(), consistent ? engine.name() : "")
          .select(query(sql))
          .get(0)
          .number(0);
    } catch (Stop mayNotWaitForReplicas) {
      return -1;
    }
  }

  private static Statement query(String sql) {
    return Statement.of("receipts", sql);
  }
}
