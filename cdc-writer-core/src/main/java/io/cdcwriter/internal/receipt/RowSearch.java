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
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.RowHash;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Seeks the rows of some changes in their table. Each call is one attempt, and returns the changes
 * whose rows are missing, or nothing if they cannot be sought or that is denied or slow.
 */
record RowSearch(Services services, RowEncoder encoder) {
  private static final long MAX_SECONDS = 20;

  private static final String TOO_FEW = "if(found < length(sought), sought, [])";

  /** The hash sorts maps outside a Variant, and the fields of these others have their places. */
  private static final Pattern ORDERS_MAPS =
      Pattern.compile("(?!.*Variant\\(.*Map).*\\b(Map|Tuple|Nested|JSON)\\b.*");

  private static final String SQL =
      """
      SELECT arrayJoin(%1$s) FROM (
        SELECT groupArrayIf(_change, _change >= 0) AS sought, countIf(_change < 0) AS found,
          groupArrayIf(_rank, _change >= 0) AS ranks, maxIf(_rank, _change < 0) AS newest
        FROM (SELECT %2$s AS _row_hash, %3$s AS _rank, _change FROM %4$s
          UNION ALL SELECT %2$s, %3$s, toInt32(-1) FROM %5$s WHERE %6$s)
        GROUP BY _row_hash)\
      """;

  /**
   * Seeks rows with the same values, version and delete flag. Of equal ones, all or none are found.
   */
  Optional<BitSet> byValues(BitSet changes) {
    Binding binding = encoder.binding();
    List<Slot> compared =
        binding.slots().stream()
            .filter(
                slot ->
                    slot == binding.version()
                        || slot == binding.deleted()
                        || isComparable(slot, changes))
            .toList();
    return seek(changes, compared, List.of(), TOO_FEW, "0");
  }

  /** Seeks rows by the only values that neither DDL nor an update can alter. */
  Optional<BitSet> bySortingKey(BitSet changes) {
    Set<String> sorting = encoder.binding().schema().storage().sortingColumns();
    List<Slot> compared =
        encoder.binding().slots().stream()
            .filter(slot -> sorting.contains(slot.name()) && isComparable(slot, changes))
            .toList();
    return seek(changes, compared, List.of(), TOO_FEW, "0");
  }

  /** Unlike the size that the server keeps, this leaves out the rows that DELETE has hidden. */
  Optional<Long> count() {
    String sql = "SELECT toInt64(count()) FROM " + encoder.binding().schema().name().sql();
    List<Long> count = new ArrayList<>();
    select(Statement.of("receipts", sql), row -> count.add(row.number(0)));
    return count.stream().findAny();
  }

  /**
   * Seeks each key at its change's version or a later one. A tombstone ranks below a row of its
   * version.
   */
  Optional<BitSet> byKeys(BitSet changes) {
    Binding binding = encoder.binding();
    List<Slot> key = binding.keys().key();
    if (!key.stream().allMatch(slot -> isComparable(slot, changes))) {
      return Optional.empty();
    }
    Slot version = binding.version();
    Slot deleted = binding.deleted();
    String rank =
        "(%s, %s = 0)"
            .formatted(
                version == null ? "0" : Sql.name(version.name()),
                deleted == null ? "0" : Sql.name(deleted.name()));
    List<Slot> ranking =
        Stream.concat(Stream.ofNullable(version), Stream.ofNullable(deleted)).toList();
    return seek(
        changes,
        key,
        ranking,
        "arrayFilter((change, own) -> found = 0 OR own > newest, sought, ranks)",
        rank);
  }

  /** Whether the table holds for each change just what it would be sent now. */
  private boolean isComparable(Slot slot, BitSet changes) {
    Schema schema = encoder.binding().schema();
    Column column = slot.column();
    if (!(slot.after() instanceof FieldVector field)
        || !schema.storesAsSent(column)
        || hasTtl(schema.storage(), column)) {
      return false;
    }
    boolean mayBeLeftOut = !column.isComputed() && !schema.isKeyed();
    boolean ordersMaps = ORDERS_MAPS.matcher(column.type().text()).matches();
    return changes.stream()
        .allMatch(
            change ->
                field.has(change) ? hasOneOrder(field.get(change), ordersMaps) : mayBeLeftOut);
  }

  /** A map or a set may come in another order each time. */
  private static boolean hasOneOrder(@Nullable Object value, boolean ordersMaps) {
    if (value instanceof Map<?, ?> map) {
      return (ordersMaps || map.size() < 2) && hasOneOrder(map.values(), ordersMaps);
    } else if (value instanceof Collection<?> list) {
      return !(list instanceof Set && list.size() > 1)
          && list.stream().allMatch(each -> hasOneOrder(each, ordersMaps));
    }
    return !(value instanceof Object[] array) || hasOneOrder(Arrays.asList(array), ordersMaps);
  }

  private static boolean hasTtl(Definition table, Column column) {
    Fragment create = Fragment.of(table.ttls().isEmpty() ? "()" : table.createQuery());
    return create.inside(create.find(0, Set.of("("))).split().stream()
        .anyMatch(
            element ->
                element.size() > 1
                    && element.value(0).equals(column.name())
                    && element.find(1, Set.of("TTL")) < element.size());
  }

  private Optional<BitSet> seek(
      BitSet changes, List<Slot> compared, List<Slot> ranking, String lacking, String rank) {
    Schema schema = encoder.binding().schema();
    if (compared.isEmpty() || !schema.storage().engine().name().endsWith("MergeTree")) {
      return Optional.empty();
    }
    List<Column> columns = compared.stream().map(Slot::column).toList();
    String sql =
        SQL.formatted(
            lacking,
            RowHash.ignoringSignOfZero(columns),
            rank,
            Statement.BATCH,
            schema.name().sql(),
            RowHash.isInBatch(schema, columns));
    NativeBlock block =
        block(changes, Stream.concat(compared.stream(), ranking.stream()).distinct().toList());
    BitSet missing = new BitSet();
    try {
      Statement query = Statement.of("receipts", sql).withBatch(block);
      return select(query, row -> missing.set((int) row.number(0)))
          ? Optional.of(missing)
          : Optional.empty();
    } finally {
      block.release();
    }
  }

  private boolean select(Statement query, Consumer<Row> rows) {
    try {
      new ConsistentReads(services.server(), encoder.binding().schema())
          .select(query.with(settings()), rows);
      return true;
    } catch (ServerFault fault) {
      if (fault.isBadLogin() || (fault.mayPass() && !fault.isTimeout())) {
        throw fault;
      }
      return false;
    } catch (Stop mayNotWaitForReplicas) {
      return false;
    }
  }

  private NativeBlock block(BitSet changes, List<Slot> slots) {
    Rows rows = new Rows(changes.cardinality());
    changes.stream().forEach(change -> rows.add(change, null));
    List<NativeBlock.Column> columns = new ArrayList<>(encoder.encode(rows, slots).columns());
    columns.add(Blocks.column("_change", "Int32", rows.size(), rows::change, services.pool()));
    return new NativeBlock(rows.size(), columns);
  }

  private Map<String, String> settings() {
    long seconds = services.settings().connection().requestTimeout().toSeconds() / 2;
    return Map.of(
        "transform_null_in", "1",
        "aggregate_functions_null_for_empty", "0",
        "max_execution_time", Long.toString(Math.max(1, Math.min(MAX_SECONDS, seconds))));
  }
}
