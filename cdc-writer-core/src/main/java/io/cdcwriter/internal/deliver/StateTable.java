package io.cdcwriter.internal.deliver;

import io.cdcwriter.CdcException;
import io.cdcwriter.SourceState;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.Set;
import java.util.stream.Collectors;

/** A database's set of durable facts. Rows are only added, so a repeated insert does no harm. */
public final class StateTable implements SourceState {
  private final TableName table;
  private final Ddl ddl;

  public StateTable(String database, Ddl ddl) {
    this.table = new TableName(database, Catalog.STATE_TABLE);
    this.ddl = ddl;
  }

  TableName name() {
    return table;
  }

  @Override
  public Set<String> values(String key) {
    Statement query =
        Statement.of(
            "state",
            "SELECT DISTINCT value FROM %s WHERE key = %s".formatted(table.sql(), Sql.text(key)));
    try {
      return ddl.retry().call(() -> ddl.server().select(query)).stream()
          .map(row -> row.text(0))
          .collect(Collectors.toUnmodifiableSet());
    } catch (ServerFault fault) {
      if (fault.isUnknownTable()) {
        return Set.of();
      }
      throw failure("read", fault);
    }
  }

  @Override
  public void add(String key, String value) {
    Statement insert =
        Statement.of(
            "state",
            "INSERT INTO %s (key, value) VALUES (%s, %s)"
                .formatted(table.sql(), Sql.text(key), Sql.text(value)));
    for (boolean created = false; ; created = true) {
      try {
        ddl.retry().run(() -> ddl.server().execute(insert));
        return;
      } catch (ServerFault fault) {
        if (created || !fault.isUnknownTable()) {
          throw failure("write", fault);
        }
        create();
      }
    }
  }

  private void create() {
    // One copy on every server of the cluster, whatever its shard.
    String engine =
        ddl.cluster().isEmpty()
            ? "MergeTree"
            : "ReplicatedMergeTree('/clickhouse/cdc-writer/{database}/state', '{shard}-{replica}')";
    ddl.create(
        table,
        "(key String, value String) ENGINE = " + engine + " ORDER BY key",
        "create the table " + table);
  }

  private CdcException failure(String verb, ServerFault fault) {
    return new CdcException("Cannot " + verb + " " + table + ": " + fault.getMessage(), fault);
  }
}
