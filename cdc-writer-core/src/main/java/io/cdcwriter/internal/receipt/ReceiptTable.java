package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.codec.column.Blocks;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.memory.ArrayPool;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.state.AllStateTables;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A database's table of receipts. Users store it, so its form must not change. Rows are only added,
 * and a repeated one does no harm. Each call is one attempt. Thread-safe.
 */
public final class ReceiptTable {
  /** Its inserts show whether a query log has kept a writer's queries. */
  static final String LOG_COMMENT = "cdc-writer receipts";

  private static final List<Map.Entry<String, String>> COLUMNS =
      List.of(
          Map.entry("table_id", "String"),
          Map.entry("table_name", "String"),
          Map.entry("stream", "Int64"),
          Map.entry("first_position", "UInt128"),
          Map.entry("last_position", "UInt128"),
          Map.entry("id", "UUID"),
          Map.entry("run", "UUID"),
          Map.entry("state", "String"),
          Map.entry("gapless", "Bool"),
          Map.entry("changes", "Int64"),
          Map.entry("rows_after", "Int64"),
          Map.entry("hashes", "Array(Int64)"));

  /**
   * Hashes do not compress. Small granules keep a read or a merge of them from taking gigabytes.
   */
  private static final String DEFINITION =
      """
      (%s CODEC(NONE), at DateTime64(6, 'UTC') DEFAULT now64(6)) ENGINE = %s PARTITION BY toDate(at) \
      ORDER BY (table_id, stream, last_position) TTL toDate(at) + INTERVAL 30 DAY \
      SETTINGS index_granularity = 256, merge_max_block_size = 256, ttl_only_drop_parts = 1\
      """;

  private static final long PAUSE_IN_WAITING = TimeUnit.MINUTES.toNanos(1);

  private final TableName name;
  private final Clock clock;
  private final Ddl ddl;
  private final ArrayPool pool;
  private final Queue<Write> waiting = new ConcurrentLinkedQueue<>();
  private final ReentrantLock writing = new ReentrantLock();
  private volatile @Nullable String engine;
  private volatile long waitsAgainAt;

  private record Write(
      List<Receipt.Entry> entries, CompletableFuture<@Nullable RuntimeException> failure) {}

  public ReceiptTable(Services services, String database) {
    name = new TableName(database, "_cdc_writer_receipts");
    ddl = services.ddl(services.events(name.toString())::ranDdl);
    pool = services.pool();
    clock = services.clock();
    waitsAgainAt = clock.nanos();
  }

  TableName name() {
    return name;
  }

  /** Returns those of other databases that have receipts of this table. */
  List<TableName> othersWith(String table) {
    return AllStateTables.list(ddl.server(), List.of(name.table()))
        .databasesOutside(name.database(), "table_id = " + Sql.text(table))
        .stream()
        .map(database -> new TableName(database, name.table()))
        .toList();
  }

  /** Returns the engine, and creates the table if it is missing. */
  private String engine() {
    String known = engine;
    if (known == null) {
      known = Catalog.engine(ddl.server(), name).orElseGet(this::create);
      if (known.equals("MergeTree") && ddl.topology().reachesSeveralServers()) {
        throw new Stop(
            "the URLs lead to several servers, and it has no replicas. Drop it, and the writer creates one that has");
      }
      engine = known;
    }
    return known;
  }

  private String create() {
    String columns = Blocks.definitions(COLUMNS);
    UUID id = UUID.randomUUID();
    ddl.create(
        name,
        name.database(),
        placement -> DEFINITION.formatted(columns, placement.engineForAllShards("MergeTree", id)),
        "create the table " + name);
    return Catalog.engine(ddl.server(), name).orElseThrow(() -> ddl.topology().onlyElsewhere(name));
  }

  private void attempt(Consumer<String> withEngine) {
    try {
      withEngine.accept(engine());
    } catch (ServerFault fault) {
      if (fault.isUnknownTable()) {
        engine = null;
      }
      throw fault.passingIfUnknownTable();
    }
  }

  /**
   * Waits for what other replicas have stored.
   *
   * @param insist whether to fail if that does not come. A writer that is under way does not, or it
   *     would stand still for as long as a replica is down with the only copy of a receipt.
   */
  void select(Statement query, boolean insist, Consumer<Row> rows) {
    attempt(
        engine -> {
          ConsistentReads reads = new ConsistentReads(ddl.server(), name, engine);
          if (insist || !engine.startsWith("Replicated")) {
            reads.select(query, rows);
          } else if (clock.nanos() - waitsAgainAt < 0) {
            ddl.server().select(query, rows);
          } else {
            try {
              reads.select(query).forEach(rows);
            } catch (ServerFault behind) {
              ddl.server().select(query, rows);
              waitsAgainAt = clock.nanos() + PAUSE_IN_WAITING;
            }
          }
        });
  }

  void execute(String sql) {
    attempt(
        engine ->
            new ConsistentReads(ddl.server(), name, engine).execute(Statement.of("receipts", sql)));
  }

  /** The entries of tables that wait meanwhile go together, since each insert makes a part. */
  void write(List<Receipt.Entry> entries) {
    Write own = new Write(entries, new CompletableFuture<>());
    waiting.add(own);
    writing.lock();
    try {
      if (!own.failure.isDone()) {
        writeWaiting();
      }
    } finally {
      writing.unlock();
    }
    RuntimeException failure = own.failure.join();
    if (failure != null) {
      throw failure;
    }
  }

  private void writeWaiting() {
    List<Write> writes = Stream.generate(waiting::poll).takeWhile(Objects::nonNull).toList();
    RuntimeException failure = ServerFault.notYet("an insert of receipts was broken off");
    try {
      insert(writes.stream().flatMap(write -> write.entries.stream()).toList());
      failure = null;
    } catch (RuntimeException e) {
      failure = e;
    } finally {
      for (Write write : writes) {
        write.failure.complete(failure);
      }
    }
  }

  private void insert(List<Receipt.Entry> entries) {
    NativeBlock block = Blocks.of(COLUMNS, entries.stream().map(ReceiptTable::row).toList(), pool);
    Map<String, String> settings = Map.of("log_comment", LOG_COMMENT, "optimize_on_insert", "0");
    attempt(engine -> ddl.server().insert(name, block, settings));
    block.release();
  }

  private static List<@Nullable Object> row(Receipt.Entry entry) {
    Receipt receipt = entry.receipt();
    return List.of(
        receipt.table(),
        receipt.name(),
        receipt.span().stream(),
        receipt.span().first(),
        receipt.span().last(),
        receipt.id(),
        receipt.run(),
        receipt.state().name(),
        receipt.gapless(),
        receipt.changes(),
        receipt.rowsAfter(),
        entry.hashes());
  }
}
