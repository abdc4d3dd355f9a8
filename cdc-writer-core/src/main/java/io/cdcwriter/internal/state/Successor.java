package io.cdcwriter.internal.state;

import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Grants;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.math.BigInteger;
import java.util.Optional;
import java.util.function.BiPredicate;

/** A table that has taken the name of a truncated one, as a copy of it or as a fresh start. */
record Successor(Server server, Schema schema) {

  /**
   * A copy holds the truncate's tombstones, or versions that the earlier table has reached. A live
   * row below the truncate shows a reload, whatever else is there.
   */
  boolean isCopyOf(TruncateEntry earlier) {
    return holds(
        earlier,
        (version, tombstones) ->
            highestIn(earlier.identity(schema), version)
                .filter(
                    top ->
                        hasRow(
                            "WHERE %s BETWEEN %s AND %s"
                                .formatted(version, tombstones, literal(top))))
                .isPresent());
  }

  boolean hasTombstonesOf(TruncateEntry truncate) {
    return holds(truncate, (version, tombstones) -> false);
  }

  private boolean holds(TruncateEntry earlier, BiPredicate<String, String> sharesOtherRows) {
    if (!schema.isKeyed() || !TruncateStatement.fits(schema, earlier.version())) {
      return false;
    }
    String version = Sql.name(schema.versionColumn().orElseThrow().name());
    String deleted = Sql.name(schema.deleteColumn().orElseThrow().name());
    String tombstones = literal(TruncateStatement.tombstoneVersion(earlier.version()));
    return (hasRow("WHERE %s = %s AND %s".formatted(version, tombstones, deleted))
            || sharesOtherRows.test(version, tombstones))
        && !hasRow("FINAL WHERE " + version + " < " + literal(earlier.version().toBigInteger()));
  }

  /** Returns the highest version of the earlier table, if it was kept and can be read. */
  private Optional<BigInteger> highestIn(String identity, String version) {
    String database = schema.storage().name().database();
    String kept =
        "SELECT name, engine FROM system.tables WHERE database = %s AND (toString(uuid) = %s OR position(engine_full, %s))"
            .formatted(Sql.text(database), Sql.text(identity), Sql.text(Sql.text(identity)));
    for (Row table : server.select(Statement.of("state", kept))) {
      TableName name = new TableName(database, table.text(0));
      String sql = "SELECT toString(toInt256(max(%s))) FROM %s".formatted(version, name.sql());
      try {
        ConsistentReads reads = new ConsistentReads(server, name, table.text(1));
        return Optional.of(new BigInteger(reads.select(Statement.of("state", sql)).get(0).text(0)));
      } catch (ServerFault fault) {
        fault.throwIfMayPass();
      }
    }
    return Optional.empty();
  }

  private String literal(BigInteger version) {
    return TruncateStatement.literal(schema, version);
  }

  private boolean hasRow(String clauses) {
    // A user who only inserts has never truncated, and must not be stopped by another table's past.
    return Grants.ifAllowed(() -> ConsistentReads.hasRow(server, schema, "state", clauses))
        .orElse(false);
  }
}
