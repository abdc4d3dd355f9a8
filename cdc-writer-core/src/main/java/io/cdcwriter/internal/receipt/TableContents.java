package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.buffer.FieldVector;
import io.cdcwriter.internal.codec.column.Blocks;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Engine;
import io.cdcwriter.internal.schema.RowHash;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.TableLocation;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Asks what a table still holds. A receipt proves that changes were stored, but whoever has since
 * removed their rows means to load them again. Each call is one attempt.
 */
record TableContents(Services services, Schema schema) {
  private static final long MAX_SECONDS = 20;

  /**
   * The changes whose rows the table lacks.
   *
   * @param exact whether it holds the others' rows no more often than they were sought
   */
  record Missing(BitSet changes, boolean exact) {}

  /** Returns the server's time. */
  Instant now() {
    return Instant.parse(services.server().select(query("SELECT now64(6, 'UTC')")).get(0).text(0));
  }

  boolean showsAnyRow() {
    List<Row> rows = new ArrayList<>();
    Statement any = query("SELECT 1 FROM " + schema.name().sql() + " LIMIT 1");
    Catalog.isDenied(() -> new ConsistentReads(services.server(), schema).select(any, rows::add));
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
    String cluster = table.place().cluster();
    if (consistent && engine.hasReplicas() && !cluster.isEmpty()) {
      return -1;
    }
    String sql =
        "SELECT ifNull(toInt64(sumOrNull(total_rows)), -1)"
            + Catalog.tablesNamed(
                TableLocation.systemTable(cluster, "tables"), List.of(table.place().name()));
    try {
      return new ConsistentReads(
              services.server(), table.place().name(), consistent ? engine.name() : "")
          .select(query(sql))
          .get(0)
          .number(0);
    } catch (Stop mayNotWaitForReplicas) {
      return -1;
    }
  }

  /** Returns nothing if the rows cannot be sought, or if that is denied or slow. */
  Optional<Missing> seek(RowEncoder encoder, BitSet changes) {
    Rows rows = new Rows(changes.cardinality());
    changes.stream().forEach(change -> rows.add(change, null));
    Binding binding = encoder.binding();
    List<Slot> compared =
        (schema.isKeyed() ? binding.keys().key() : binding.slots())
            .stream()
                .filter(
                    slot ->
                        schema.storesAsSent(slot.column())
                            && changes.stream().allMatch(change -> isPlain(slot, change)))
                .toList();
    Slot version = binding.version();
    if (compared.isEmpty()
        || stores(schema.root().withShards()).isEmpty()
        || (schema.isKeyed() && (version == null || !compared.equals(binding.keys().key())))) {
      return Optional.empty();
    }
    Set<Slot> sent = new LinkedHashSet<>(compared);
    Stream.ofNullable(version).forEach(sent::add);
    List<NativeBlock.Column> columns = new ArrayList<>(encoder.encode(rows, sent).columns());
    columns.add(Blocks.column("_change", "Int32", rows.size(), rows::change, services.pool()));
    NativeBlock block = new NativeBlock(rows.size(), columns);
    try {
      return Optional.of(missing(sql(compared, version), block));
    } catch (ServerFault fault) {
      if (fault.isBadLogin() || (fault.mayPass() && !fault.isTimeout())) {
        throw fault;
      }
      return Optional.empty();
    } catch (Stop mayNotWaitForReplicas) {
      return Optional.empty();
    } finally {
      block.release();
    }
  }

  /** The elements of a map or a set may come in another order each time. */
  private static boolean isPlain(Slot slot, int change) {
    return slot.after() instanceof FieldVector field
        && field.has(change)
        && !(field.get(change) instanceof Map || field.get(change) instanceof Collection);
  }

  /** A versioned table holds a change if it has the key at that version or a later one. */
  private String sql(List<Slot> compared, @Nullable Slot version) {
    List<Column> columns = compared.stream().map(Slot::column).toList();
    String lacking =
        version == null
            ? "arraySlice(sought, found + 1)"
            : "arrayFilter((change, own) -> found = 0 OR own > newest, sought, versions)";
    return """
        SELECT %1$s AS lacking FROM (
          SELECT groupArrayIf(_change, _change >= 0) AS sought, countIf(_change < 0) AS found,
            groupArrayIf(_rank, _change >= 0) AS versions, maxIf(_rank, _change < 0) AS newest
          FROM (SELECT %2$s AS _row_hash, %3$s AS _rank, _change FROM %4$s
            UNION ALL SELECT %2$s, %3$s, toInt32(-1) FROM %5$s WHERE %6$s)
          GROUP BY _row_hash)
        WHERE notEmpty(lacking) OR %7$s\
        """
        .formatted(
            lacking,
            RowHash.ignoringSignOfZero(columns),
            version == null ? "0" : Sql.name(version.name()),
            Statement.BATCH,
            schema.name().sql(),
            RowHash.isInBatch(schema, columns),
            version == null ? "found > length(sought)" : "0");
  }

  private Missing missing(String sql, NativeBlock block) {
    long seconds = services.settings().connection().requestTimeout().toSeconds() / 2;
    Map<String, String> settings =
        Map.of(
            "transform_null_in", "1",
            "aggregate_functions_null_for_empty", "0",
            "max_execution_time", Long.toString(Math.max(1, Math.min(MAX_SECONDS, seconds))));
    BitSet lacking = new BitSet();
    AtomicBoolean exact = new AtomicBoolean(true);
    new ConsistentReads(services.server(), schema)
        .select(
            query(sql).with(settings).withBatch(block),
            row -> {
              exact.set(false);
              row.texts(0).forEach(change -> lacking.set(Integer.parseInt(change)));
            });
    return new Missing(lacking, exact.get());
  }

  private static Statement query(String sql) {
    return Statement.of("receipts", sql);
  }
}
