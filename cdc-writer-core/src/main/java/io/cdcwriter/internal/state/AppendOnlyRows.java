package io.cdcwriter.internal.state;

import io.cdcwriter.Version;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.Statement;
import java.time.Duration;
import java.util.Map;

/** Truncates an append-only table, where no tombstone can hide a row, by a mutation. */
record AppendOnlyRows(Server server, Duration timeout, Schema schema) {
  /** Says how a table that does not keep its rows' versions comes to. */
  static String wayOut(Schema schema) {
    return ("cannot be applied, as this append-only table does not keep its rows' versions. If all"
            + " its rows are older than the truncate, run this and resume: TRUNCATE TABLE %1$s;"
            + " ALTER TABLE %1$s ADD COLUMN %2$s. Later rows have to be sent again.")
        .formatted(schema.name().sql(), schema.fields().newChangeVersion().definition());
  }

  void requireVersions(String change) {
    String unversioned = version() + " IS NULL";
    if (hasRow(unversioned)) {
      throw new Stop(
          "%s cannot tell whether the rows without a version are older. If they are, run this and resume: ALTER TABLE %s DELETE WHERE %s"
              .formatted(change, schema.storage().name().sql(), unversioned));
    }
  }

  void deleteBelow(Version cut) {
    String older = version() + " < " + TruncateStatement.literal(schema, cut.toBigInteger());
    // A replay repeats the truncate, and a mutation is costly even if it finds nothing.
    if (!hasRow(older)) {
      return;
    }
    Target.Shards shards = schema.root().shards();
    String cluster = Ddl.onCluster(shards == null ? "" : shards.remoteCluster());
    schema
        .root()
        .withShards()
        .filter(table -> table.shards() == null)
        .map(table -> table.definition().name())
        .distinct()
        .map(table -> "ALTER TABLE " + table.sql() + cluster + " DELETE WHERE " + older)
        .map(sql -> statement(sql).with(Map.of("mutations_sync", "1")))
        .forEach(server::execute);
  }

  private String version() {
    return Sql.name(TruncateStatement.version(schema).orElseThrow().name());
  }

  private boolean hasRow(String condition) {
    String sql = "SELECT 1 FROM " + schema.name().sql() + " WHERE " + condition + " LIMIT 1";
    return !new ConsistentReads(server, schema).select(statement(sql)).isEmpty();
  }

  private Statement statement(String sql) {
    return Statement.of("truncate", sql).withTimeout(timeout);
  }
}
