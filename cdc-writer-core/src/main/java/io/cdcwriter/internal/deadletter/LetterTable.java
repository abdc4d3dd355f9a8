package io.cdcwriter.internal.deadletter;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.CdcException;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.DeadLetterSink;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.codec.column.Blocks;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.memory.ArrayPool;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Topology;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.ServerFault;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Letters in a ClickHouse table. Each has its own key, so the engine removes what a repeated insert
 * doubles. Not thread-safe: each source table has its own instance.
 */
public final class LetterTable implements DeadLetterSink {
  private static final int REQUEST_BYTES = 8 << 20;

  private static final List<Map.Entry<String, String>> COLUMNS =
      List.of(
          Map.entry("stored_at", "DateTime64(6, 'UTC')"),
          Map.entry("id", "UUID"),
          Map.entry("table_name", "String"),
          Map.entry("operation", "String"),
          Map.entry("version", "Nullable(UInt128)"),
          Map.entry("reason", "String"),
          Map.entry("letter", "String"));

  private final UnstoredValues unstored;
  private final TableName table;
  private final String dataDatabase;
  private final Ddl ddl;
  private final Deque<NativeBlock> blocks = new ArrayDeque<>();
  private List<DeadLetter> pending = List.of();
  private Instant lastStored = Instant.EPOCH;

  /** The letters come from a table in {@code dataDatabase}. */
  public LetterTable(TableName table, String dataDatabase, Ddl ddl, UnstoredValues unstored) {
    this.unstored = unstored;
    this.table = table;
    this.dataDatabase = dataDatabase;
    this.ddl = ddl;
  }

  /** Makes one attempt. Another with the same list goes on with the same ids. */
  @Override
  public void store(List<DeadLetter> letters) {
    if (!letters.equals(pending)) {
      blocks.clear();
      encode(letters);
      pending = letters;
    }
    for (; !blocks.isEmpty(); blocks.removeFirst()) {
      insert(blocks.getFirst());
    }
    pending = List.of();
  }

  private void encode(List<DeadLetter> letters) {
    List<List<@Nullable Object>> rows = new ArrayList<>();
    long bytes = 0;
    for (DeadLetter letter : letters) {
      Instant storedAt = nextTime();
      byte[] line = LetterWriter.line(letter, storedAt, unstored);
      rows.add(
          Arrays.<@Nullable Object>asList(
              storedAt,
              UUID.randomUUID(),
              letter.table().getBytes(UTF_8),
              letter.change().operation(),
              letter.change().version(),
              letter.reason().getBytes(UTF_8),
              line));
      bytes += line.length;
      if (bytes >= REQUEST_BYTES) {
        blocks.add(Blocks.of(COLUMNS, rows, new ArrayPool(0)));
        rows.clear();
        bytes = 0;
      }
    }
    if (!rows.isEmpty()) {
      blocks.add(Blocks.of(COLUMNS, rows, new ArrayPool(0)));
    }
  }

  /** Always rises, because letters are read back in this order. */
  private Instant nextTime() {
    Instant now = Instant.now().truncatedTo(ChronoUnit.MICROS);
    lastStored = now.isAfter(lastStored) ? now : lastStored.plus(1, ChronoUnit.MICROS);
    return lastStored;
  }

  private void insert(NativeBlock block) {
    Map<String, String> settings = Map.of("log_comment", "cdc-writer dead-letters");
    try {
      // Asked first, because a proxy can turn the refusal of a large insert into a network fault.
      Optional<String> engine = Catalog.engine(ddl.server(), table);
      if (engine.isEmpty()) {
        create();
      } else {
        requireReplicas(ddl.topology(), table, engine.get());
      }
      send(block, settings);
    } catch (ServerFault fault) {
      throw fault.in("Cannot write dead letters to " + table);
    }
  }

  /** Another replica than the one that showed the table may not have it yet. */
  private void send(NativeBlock block, Map<String, String> settings) {
    try {
      ddl.server().insert(table, block, settings);
    } catch (ServerFault fault) {
      throw fault.isUnknownTable() && ddl.topology().reachesSeveralServers()
          ? fault.passingFor(ServerFault.DDL_DELAY)
          : fault;
    }
  }

  static void requireReplicas(Topology topology, TableName table, String engine) {
    if (engine.matches("(Replacing)?MergeTree") && topology.reachesSeveralServers()) {
      throw new CdcException(
          ("The dead-letter table %s has no replicas, and the URLs lead to several servers. Read it"
                  + " through each server's own URL, and name a new table for later letters")
              .formatted(table));
    }
  }

  private void create() {
    String columns = Blocks.definitions(COLUMNS);
    UUID id = UUID.randomUUID();
    ddl.create(
        table,
        dataDatabase,
        placement ->
            "(%s) ENGINE = %s ORDER BY (stored_at, id) SETTINGS fsync_after_insert = 1, fsync_part_directory = 1"
                .formatted(columns, placement.engineForAllShards("ReplacingMergeTree", id)),
        "create the dead-letter table " + table);
  }
}
