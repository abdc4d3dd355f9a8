package io.cdcwriter.internal.resolve;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.buffer.FieldVector;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.codec.value.ValueCopier;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the stored rows that a range's changes build on, in one query. */
public record ReadBack(Server server) {
  /** The objects that resolving makes for each change: its edit, positions, history and images. */
  private static final int CHANGE_BYTES = 1024;

  /** What a column takes in those images. */
  private static final int CELL_BYTES = 16;

  /** What a patch's value takes once it is an object again. */
  private static final int VALUE_BYTES = 48;

  private static final Pattern HAS_ELEMENTS = Pattern.compile("Array|Map|Nested|JSON|Dynamic");

  private static final int TOO_MANY_ROWS_OR_BYTES = 396;
  private static final int SETTING_CONSTRAINT_VIOLATION = 452;

  static final Map<String, String> NULLS_MATCH = Map.of("transform_null_in", "1");

  /** Whether any change may be more than its own row. It is quick, and errs towards yes. */
  public static boolean mayApply(Binding binding, ChangeRange range) {
    ChangeBuffer buffer = range.buffer();
    if (!binding.schema().isKeyed() || binding.keys().mayMove()) {
      return binding.schema().isKeyed();
    }
    return !buffer.operations().equals(Set.of(Operation.UPSERT))
        && (binding.hasHiddenKey() || range.first(change -> !standsAlone(binding, change)) >= 0);
  }

  /** Whether stored values may end up in a row that is visible. */
  public static boolean carriesValues(ChangeBuffer buffer) {
    return buffer.operations().contains(Operation.PATCH)
        || buffer.operations().contains(Operation.VACATE);
  }

  private static boolean standsAlone(Binding binding, int change) {
    List<Slot> position = binding.keys().position();
    return switch (binding.buffer().operation(change)) {
      case UPSERT, TRUNCATE -> true;
      case UPDATE -> position.stream().allMatch(slot -> isUnmoved(slot, change));
      case DELETE ->
          !binding.keys().tombstonesNeedValues()
              && position.stream().allMatch(slot -> slot.inRow(change));
      case PATCH, VACATE -> false;
    };
  }

  private static boolean isUnmoved(Slot slot, int change) {
    return !slot.inOldRow(change)
        || !slot.inRow(change)
        || (slot.before() instanceof FieldVector before
            && slot.after() instanceof FieldVector after
            && before.same(change, after, change));
  }

  /**
   * Holds the work on a range to this much heap for its objects, and at most as much each for the
   * stored rows and the inserts.
   *
   * @throws RowEncoder.TooLarge the objects would take more
   */
  public static void limit(RowEncoder encoder, long bytes) {
    ChangeBuffer buffer = encoder.range().buffer();
    long values = carriesValues(buffer) ? buffer.after().all().size() : 0;
    long cells = encoder.binding().slots().size();
    long each = CHANGE_BYTES + CELL_BYTES * cells + VALUE_BYTES * values;
    int changes = encoder.range().size();
    if (changes > 1 && changes * each > bytes) {
      throw new RowEncoder.TooLarge();
    }
    encoder.limitTo(bytes);
  }

  StoredRows read(RowEncoder encoder, List<Edit> edits, PatchMemory memory) {
    Binding binding = encoder.binding();
    if (binding.hasHiddenKey() && !edits.isEmpty()) {
      throw new Stop(
          "a change needs the stored row, but the server hides which columns the table's keys are"
              + " computed from. Send only upserts, or send the key's columns.");
    }
    Rows keys = keys(binding, edits);
    if (keys.size() == 0) {
      return StoredRows.NONE;
    }
    List<String> columns = columns(binding);
    NativeBlock block = encoder.encode(keys, binding.keys().key());
    try {
      return read(binding, block, columns, encoder.maxBytes(), memory);
    } catch (Stop | ServerFault failure) {
      ServerFault fault = Stop.faultOf(failure).orElseThrow(() -> failure);
      if (fault.isDenied() && onlyLooksForTwins(binding, edits)) {
        memory.lacksGrant(
            "The user may not read where a key's row is. If a sorting or partition column changes"
                + " without an old image, the old row stays in its place.",
            ("GRANT SELECT%s ON %s TO <user>;\n"
                    + "-- Or name those columns in the table option immutable, if they never change.")
                .formatted(
                    binding.schema().hasReplicas() ? ", SYSTEM SYNC REPLICA" : "",
                    binding.schema().name().sql()));
        return StoredRows.NONE;
      }
      boolean halves = fault.code() == TOO_MANY_ROWS_OR_BYTES && encoder.range().size() > 1;
      throw halves ? new RowEncoder.TooLarge() : failure;
    } finally {
      block.release();
    }
  }

  /** A caller who opens a table with a key that it sorts by more than has asked for the read. */
  private static boolean onlyLooksForTwins(Binding binding, List<Edit> edits) {
    Keys keys = binding.keys();
    List<String> named =
        binding.plan().config().withKeyOfChanges(List.of()).keyColumns(binding.schema());
    List<Slot> place =
        keys.position().stream().filter(slot -> !binding.isOnlyCopied(slot)).toList();
    return (named.isEmpty() || !keys.isWide())
        && edits.stream().noneMatch(edit -> edit.needsStoredValues(keys, edit.from().knows(place)));
  }

  private StoredRows read(
      Binding binding, NativeBlock keys, List<String> columns, long maxBytes, PatchMemory memory) {
    Statement query =
        Statement.of("read-back", sql(binding, columns))
            .with(NULLS_MATCH)
            .with(JsonCopies.settings(server, binding))
            .withBatch(keys);
    ConsistentReads reads = new ConsistentReads(server, binding.schema());
    // Asked first, so that none can end unseen between the two queries.
    Mutations pending =
        carriesValues(binding.buffer())
            ? Mutations.pending(server, binding.schema(), memory)
            : Mutations.NONE;
    if (pending.mayBeApplied()) {
      try {
        return fetchWithin(reads, query.with(Mutations.APPLY), binding, columns, maxBytes);
      } catch (ServerFault fault) {
        if (fault.mayPass() || fault.code() == TOO_MANY_ROWS_OR_BYTES) {
          throw fault;
        }
        pending = pending.after(fault);
      }
    }
    pending.requireNoneFor(reads, rowsOfKeys(binding), keys);
    return fetchWithin(reads, query, binding, columns, maxBytes);
  }

  private static StoredRows fetchWithin(
      ConsistentReads reads,
      Statement query,
      Binding binding,
      List<String> columns,
      long maxBytes) {
    try {
      return fetch(reads, query.with(resultLimit(binding, columns, maxBytes)), columns, maxBytes);
    } catch (ServerFault fault) {
      if (fault.code() == SETTING_CONSTRAINT_VIOLATION) {
        // The user's profile keeps the limit to itself.
        return fetch(reads, query, columns, maxBytes);
      }
      throw fault;
    }
  }

  /**
   * A result is decoded a whole block at a time, before its rows can be counted, so the server has
   * to refuse one that is too large. The elements of an array grow most as they become objects.
   */
  private static Map<String, String> resultLimit(
      Binding binding, List<String> columns, long maxBytes) {
    if (maxBytes == Long.MAX_VALUE) {
      return Map.of();
    }
    boolean hasElements =
        binding.slots().stream()
            .filter(slot -> columns.contains(slot.name()))
            .anyMatch(slot -> HAS_ELEMENTS.matcher(slot.column().type().text()).find());
    long limit = Math.max(1, maxBytes / (hasElements ? 8 : 2));
    return Map.of("max_result_bytes", Long.toString(limit), "wait_end_of_query", "1");
  }

  private static Rows keys(Binding binding, List<Edit> edits) {
    Rows keys = new Rows(0);
    Set<List<@Nullable Object>> seen = new HashSet<>();
    for (Edit edit : edits) {
      for (Position position : List.of(edit.from(), edit.to())) {
        if (edit.needsReadBack(binding.keys()) && seen.add(position.key())) {
          DerivedRow key = new DerivedRow(binding.slots().size(), DerivedRow.Kind.ROW, edit);
          position.copyTo(key);
          keys.add(edit.change(), key);
        }
      }
    }
    return keys;
  }

  private static List<String> columns(Binding binding) {
    boolean all = carriesValues(binding.buffer());
    List<String> columns = new ArrayList<>();
    for (Slot slot : binding.slots()) {
      boolean needed = binding.keys().tombstoneNeeds().contains(slot);
      Column column = slot.column();
      if (needed
          || slot == binding.version()
          || slot == binding.deleted()
          || (all && column.isStored())) {
        if (!column.isStored() || !column.type().supported()) {
          throw new Stop(
              "a change needs the stored row, but %s cannot be read back. Send whole rows."
                  .formatted(slot));
        }
        columns.add(slot.name());
      }
    }
    return columns;
  }

  /**
   * FINAL would hide tombstones, so this picks winners as FINAL does: of equals, the last written.
   */
  private String sql(Binding binding, List<String> columns) {
    Definition storage = binding.schema().storage();
    return "SELECT %s%s %s ORDER BY %s DESC LIMIT 1 BY %s%s"
        .formatted(
            Sql.names(columns),
            JsonCopies.pathTypes(server, binding).map(types -> ", " + types).orElse(""),
            rowsOfKeys(binding),
            String.join(" DESC, ", binding.schema().precedence()),
            String.join(", ", storage.sortingKey()),
            storage.partitionKey().isEmpty() ? "" : ", _partition_id");
  }

  private static String rowsOfKeys(Binding binding) {
    String key = Sql.names(binding.keys().key().stream().map(Slot::name).toList());
    return "FROM %s WHERE (%s) %s (SELECT %s FROM %s)"
        .formatted(binding.schema().name().sql(), key, binding.schema().in(), key, Statement.BATCH);
  }

  private static StoredRows fetch(
      ConsistentReads reads, Statement query, List<String> columns, long maxBytes) {
    List<Row> rows = new ArrayList<>();
    ValueCopier meter = new ValueCopier(maxBytes);
    reads.select(
        query,
        row -> {
          try {
            meter.copy(row.values());
          } catch (BadValueException e) {
            throw new RowEncoder.TooLarge();
          }
          rows.add(row);
        });
    return new StoredRows(columns, rows, meter.bytes());
  }
}
