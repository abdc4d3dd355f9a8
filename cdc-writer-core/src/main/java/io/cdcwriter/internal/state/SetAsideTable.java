package io.cdcwriter.internal.state;

import io.cdcwriter.CdcException;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.codec.column.Blocks;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.memory.ArrayPool;
import io.cdcwriter.internal.resolve.KeyDigest;
import io.cdcwriter.internal.resolve.KeyLayout;
import io.cdcwriter.internal.resolve.SetAsideChange;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A database's record of which changes were set aside, since a dead-letter sink cannot be asked. It
 * is a table of its own, because each row of the state table has every table read its truncates
 * again. Users store it, so its form must not change. Each call is one attempt.
 *
 * <p>An entry's {@code version} may go on with a space and its {@link PartMarks}. An entry with an
 * empty {@code key} is no change. Its {@code columns} give a {@link KeyLayout}, or are empty where
 * a new table shows that it has started clean.
 *
 * <p>Entries are never pruned. One stops holding patches back once all the parts that it marks are
 * gone. That does not show if the table had no part, is in an Ordinary database, or numbers its
 * parts anew.
 */
public final class SetAsideTable {
  private static final String NAME = Catalog.STATE_TABLE + "_set_aside";

  private static final String PURPOSE = "set-aside";

  private final TableName name;
  private final Ddl ddl;
  private boolean seen;

  /** Those of the databases that the table has left, if they have entries for it. */
  private List<SetAsideTable> elsewhere = List.of();

  public SetAsideTable(String database, Ddl ddl) {
    name = new TableName(database, NAME);
    this.ddl = ddl;
  }

  public TableName name() {
    return name;
  }

  public boolean exists() {
    return engine().isPresent();
  }

  private Optional<String> engine() {
    String sql = "SELECT engine" + Catalog.tablesNamed("system.tables", List.of(name));
    Statement query = Statement.of(PURPOSE, sql);
    List<Row> found = ddl.server().select(query);
    if (found.isEmpty() && seen) {
      // This replica may be behind with the others' DDL.
      found = ddl.topology().fromEachServer(query);
    }
    seen = !found.isEmpty();
    return found.stream().map(row -> row.text(0)).findFirst();
  }

  public void create() {
    UUID id = UUID.randomUUID();
    ddl.create(
        name,
        name.database(),
        placement ->
            "(owner String, key Array(String), version String, columns Array(String), whole_row UInt8,"
                + " table_name String, stored_at DateTime64(6) DEFAULT now64(6)) ENGINE = "
                + placement.engineForAllShards("ReplacingMergeTree", id)
                + " ORDER BY (owner, key, version, columns, whole_row, table_name)",
        "create the table " + name);
    seen = true;
  }

  public void add(Schema schema, KeyLayout layout, Collection<SetAsideChange> changes) {
    Stream<String> entries = changes.stream().map(change -> values(schema, change));
    insert(
        Stream.concat(Stream.of(keyless(schema, layout.texts())), entries)
            .collect(Collectors.joining(", ")));
  }

  private static String keyless(Schema schema, List<String> columns) {
    return values(
        schema, new SetAsideChange(new KeyDigest(List.of()), BigDecimal.ZERO, columns, false, ""));
  }

  private static String values(Schema schema, SetAsideChange change) {
    return "(%s, [%s], %s, [%s], %s, %s)"
        .formatted(
            Sql.text(schema.stateId()),
            Sql.texts(change.key().parts()),
            Sql.text((change.version().toPlainString() + " " + change.parts()).strip()),
            Sql.texts(change.columns()),
            change.wholeRow() ? "1" : "0",
            Sql.text(schema.name().table()));
  }

  private void insert(String values) {
    Statement insert = Statement.of(PURPOSE, insertInto() + " VALUES " + values);
    attempt("write", () -> ddl.server().execute(insert));
  }

  private String insertInto() {
    return "INSERT INTO " + name.sql() + " (owner, key, version, columns, whole_row, table_name)";
  }

  /**
   * Comes before the first write to a table. If another had its name before, this one takes over
   * that one's entries if it {@linkplain #continues continues} it.
   */
  public void claim(Schema schema) {
    AllStateTables all = AllStateTables.list(ddl.server(), List.of(NAME));
    elsewhere =
        all.databasesOutside(name.database(), "owner = " + Sql.text(schema.stateId())).stream()
            .map(database -> new SetAsideTable(database, ddl))
            .toList();
    Optional<String> engine = seen || all.hasOneIn(name.database()) ? engine() : Optional.empty();
    if (engine.isEmpty()) {
      return;
    }
    ConsistentReads reads = new ConsistentReads(ddl.server(), name, engine.get());
    String table = Sql.text(schema.name().table());
    String latest = "SELECT owner FROM %s WHERE table_name = %s ORDER BY stored_at DESC LIMIT 1";
    List<Row> last = reads.select(Statement.of(PURPOSE, latest.formatted(name.sql(), table)));
    if (last.isEmpty() || last.get(0).text(0).equals(schema.stateId())) {
      return;
    }
    if (continues(schema)) {
      String copy =
          "%s SELECT %s, key, concat(splitByChar(' ', version)[1], %s), columns, whole_row, %s FROM %s WHERE owner = %s"
              .formatted(
                  insertInto(),
                  Sql.text(schema.stateId()),
                  Sql.text(" " + parts(schema)),
                  table,
                  name.sql(),
                  Sql.text(last.get(0).text(0)));
      reads.execute(Statement.of(PURPOSE, copy));
    } else {
      insert(keyless(schema, List.of()));
    }
  }

  /** Whether a table that has just taken a name has rows, as a rebuilt one does, or may have. */
  public boolean continues(Schema schema) {
    try {
      return ConsistentReads.hasRow(ddl.server(), schema, PURPOSE, "");
    } catch (Stop | ServerFault failure) {
      requireLasting(failure);
      return true;
    }
  }

  /**
   * Marks what the table holds now. Returns an empty text if the user may not see that, or if a
   * rebuilt table, whose parts are others, would pass for this one.
   */
  public String parts(Schema schema) {
    try {
      return schema.sharesIdentity() ? "" : PartMarks.latest(ddl.server(), schema).text();
    } catch (Stop | ServerFault failure) {
      requireLasting(failure);
      return "";
    }
  }

  /** Throws the failure if it may pass, or if no other request would fare better. */
  public static void requireLasting(CdcException failure) {
    if (Stop.faultOf(failure).filter(fault -> fault.mayPass() || fault.isBadLogin()).isPresent()) {
      throw failure;
    }
  }

  public boolean wasEmptiedOf(Schema schema, String parts) {
    try {
      return !PartMarks.parse(parts).orOlderAreIn(ddl.server(), schema);
    } catch (ServerFault fault) {
      requireLasting(fault);
      return false;
    }
  }

  public Set<KeyLayout> keyLayouts(Schema schema) {
    String sql =
        "SELECT DISTINCT columns FROM %s WHERE owner = %s AND key = [] AND notEmpty(columns)";
    Set<KeyLayout> layouts = new HashSet<>();
    select(
        table -> Statement.of(PURPOSE, sql.formatted(table, Sql.text(schema.stateId()))),
        row -> layouts.add(KeyLayout.parse(row.texts(0))));
    return layouts;
  }

  /** Hands over, latest first, the entries that have these keys but for the unknown parts. */
  public void read(
      Schema schema, Set<KeyDigest> keys, List<Integer> unknown, Consumer<SetAsideChange> changes) {
    // Only the bare column can use the index.
    String key =
        unknown.isEmpty()
            ? "key"
            : "arrayMap((part, i) -> if(has(%s, i - 1), '', part), key, arrayEnumerate(key))"
                .formatted(unknown);
    String sql =
        "SELECT key, version, columns, whole_row FROM %s WHERE owner = %s AND %s IN (SELECT key FROM %s) ORDER BY stored_at DESC";
    String owner = Sql.text(schema.stateId());
    select(
        table ->
            Statement.of(PURPOSE, sql.formatted(table, owner, key, Statement.BATCH))
                .withBatch(block(keys)),
        row -> changes.accept(parse(row)));
  }

  private void select(Function<String, Statement> query, Consumer<Row> rows) {
    engine()
        .map(engine -> new ConsistentReads(ddl.server(), name, engine))
        .ifPresent(reads -> attempt("read", () -> reads.select(query.apply(name.sql()), rows)));
    elsewhere.forEach(other -> other.select(query, rows));
  }

  private static SetAsideChange parse(Row row) {
    String[] version = row.text(1).split(" ", 2);
    return new SetAsideChange(
        new KeyDigest(row.texts(0)),
        new BigDecimal(version[0]),
        row.texts(2),
        row.number(3) == 1,
        version.length > 1 ? version[1] : "");
  }

  private static NativeBlock block(Set<KeyDigest> keys) {
    List<List<String>> all = keys.stream().map(KeyDigest::parts).toList();
    return new NativeBlock(
        all.size(),
        List.of(Blocks.column("key", "Array(String)", all.size(), all::get, new ArrayPool(0))));
  }

  private void attempt(String verb, Runnable request) {
    try {
      request.run();
    } catch (ServerFault fault) {
      throw fault.in("Cannot " + verb + " " + name).passingIfUnknownTable();
    }
  }
}
