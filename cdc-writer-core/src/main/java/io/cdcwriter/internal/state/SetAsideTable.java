package io.cdcwriter.internal.state;

import io.cdcwriter.internal.memory.ArrayPool;
import io.cdcwriter.internal.codec.BadValueException;
import java.math.BigDecimal;
import io.cdcwriter.internal.schema.Catalog;
import java.util.Collection;
import java.util.stream.Collectors;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.schema.ConsistentReads;
import java.util.function.Consumer;
import io.cdcwriter.internal.bind.Ddl;
import java.util.List;
import io.cdcwriter.internal.codec.column.NativeBlock;
import java.util.Optional;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.Set;
import io.cdcwriter.internal.resolve.SetAsideChange;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Statement;
import io.cdcwriter.internal.sql.TableName;
import java.util.UUID;
import io.cdcwriter.internal.codec.text.ValueRules;

/**
 * A database's record of which changes were set aside, since a dead-letter sink cannot be asked. It
 * is a table of its own, because each row of the state table has every table read its truncates
 * again. Users store it, so its form must not change. Each call is one attempt.
 */
public final class SetAsideTable {
  public static final String NAME = Catalog.STATE_TABLE + "_set_aside";

  private static final String PURPOSE = "set-aside";
  private static final ColumnType KEY = ColumnType.parse("UUID");

  private final TableName name;
  private final Ddl ddl;

  public SetAsideTable(String database, Ddl ddl) {
    name = new TableName(database, NAME);
    this.ddl = ddl;
  }

  /** Tables of an Ordinary database have no uuid. */
  public static String owner(Schema schema) {
    String identity = schema.identity();
    return identity.matches("[0-]*") ? schema.storage().name().toString() : identity;
  }

  public boolean exists() {
    return engine().isPresent();
  }

  private Optional<String> engine() {
    String sql = "SELECT engine" + Catalog.tablesNamed("system.tables", List.of(name));
    return ddl.topology().fromEachServer(Statement.of(PURPOSE, sql)).stream()
        .map(row -> row.text(0))
        .findFirst();
  }

  public void create() {
    UUID id = UUID.randomUUID();
    ddl.create(
        name,
        name.database(),
        placement ->
            "(owner String, key UUID, version String, columns Array(String), whole_row UInt8,"
                + " stored_at DateTime DEFAULT now()) ENGINE = "
                + placement.engineForAllShards("ReplacingMergeTree", id)
                + " ORDER BY (owner, key, version, columns, whole_row)",
        "create the table " + name);
  }

  public void add(Schema schema, Collection<SetAsideChange> changes) {
    String owner = owner(schema);
    String values =
        changes.stream()
            .map(
                change ->
                    "(%s, [%s], %s)"
                        .formatted(
                            Sql.texts(
                                List.of(owner, change.key().toString(), change.version().toPlainString())),
                            Sql.texts(change.columns()),
                            change.wholeRow() ? "1" : "0"))
            .collect(Collectors.joining(", "));
    String sql = "INSERT INTO %s (owner, key, version, columns, whole_row) VALUES %s";
    attempt("write", () -> ddl.server().execute(Statement.of(PURPOSE, sql.formatted(name.sql(), values))));
  }

  public void read(Schema schema, Set<UUID> keys, Consumer<SetAsideChange> changes) {
    Optional<String> engine = engine();
    if (engine.isEmpty()) {
      return;
    }
    String sql =
        "SELECT key, version, columns, whole_row FROM %s WHERE owner = %s AND key IN (SELECT key FROM %s)"
            .formatted(name.sql(), Sql.text(owner(schema)), Statement.BATCH);
    Statement query = Statement.of(PURPOSE, sql).withBatch(block(schema, keys));
    ConsistentReads reads = new ConsistentReads(ddl.server(), name, engine.get());
    attempt("read", () -> reads.select(query, row -> changes.accept(parse(row))));
  }

  private static SetAsideChange parse(Row row) {
    return new SetAsideChange(
        UUID.fromString(row.text(0)), new BigDecimal(row.text(1)), row.texts(2), row.number(3) == 1);
  }

  private static NativeBlock block(Schema schema, Set<UUID> keys) {
    ValueRules rules = ValueRules.strict(schema.serverZone(), schema.serverVersion());
    ColumnEncoder data = ColumnEncoder.create(KEY, rules, keys.size(), new ArrayPool(0));
    try {
      for (UUID key : keys) {
        data.append(key);
      }
    } catch (BadValueException e) {
      throw new IllegalStateException(e);
    }
    return new NativeBlock(keys.size(), List.of(new NativeBlock.Column("key", KEY, data)));
  }

  private void attempt(String verb, Runnable request) {
    try {
      request.run();
    } catch (ServerFault fault) {
      ServerFault named = fault.in("Cannot " + verb + " " + name);
      // It was there a moment ago, so it has been dropped or another replica answers.
      throw fault.isUnknownTable() ? named.passingFor(ServerFault.DDL_DELAY) : named;
    }
  }
}
