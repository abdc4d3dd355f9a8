package io.cdcwriter.internal.resolve;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.codec.value.ValueCopier;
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
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads the stored rows that a range's changes build on. */
public record ReadBack(Server server) {
  private static final Pattern HAS_ELEMENTS = Pattern.compile("Array|Map|Nested|JSON|Dynamic");

  private static final int TOO_MANY_ROWS_OR_BYTES = 396;

  static final Map<String, String> NULLS_MATCH = Map.of("transform_null_in", "1");

  /** Whether any change may be more than its own row. It is quick, and errs towards yes. */
  public static boolean mayApply(Binding binding, ChangeRange range) {
    ChangeBuffer buffer = range.buffer();
    if (!binding.schema().isKeyed() || binding.keys().mayMove()) {
      return binding.schema().isKeyed();
    }
    return !buffer.operations().equals(Set.of(Operation.UPSERT))
        && (binding.hasHiddenKey()
            || range.first(change -> !Selection.standsAlone(binding, change)) >= 0);
  }

  /** Whether stored values may end up in a row that is visible. */
  public static boolean carriesValues(ChangeBuffer buffer) {
    return buffer.operations().contains(Operation.PATCH)
        || buffer.operations().contains(Operation.VACATE);
  }

  /** Takes the changes that are resolved so far, and the rows of the others. */
  StoredRows read(RowEncoder encoder, List<Edit> edits, Rows others, PatchMemory memory) {
    Binding binding = encoder.binding();
    if (binding.hasHiddenKey() && !edits.isEmpty()) {
      throw new Stop(
          "a change needs the stored row, but the server hides which columns the table's keys are"
              + " computed from. Send only upserts, or send the key's columns.");
    }
    List<Edit> readers = edits.stream().filter(edit -> edit.needsReadBack(binding.keys())).toList();
    Rows mayMove = binding.keys().mayMove() ? others : new Rows(0);
    if (readers.isEmpty() && mayMove.size() == 0) {
      return StoredRows.NONE;
    }
    try {
      return (mayMove.size() == 0 ? Lookup.byPosition(binding, readers) : Optional.<Lookup>empty())
          .map(lookup -> read(encoder, lookup, memory))
          .filter(
              found ->
                  Lookup.confirms(
                      new Histories(encoder, found, readers.size()), readers, binding.keys()))
          .orElseGet(() -> read(encoder, Lookup.byKey(binding, readers, mayMove), memory));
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

  private StoredRows read(RowEncoder encoder, Lookup lookup, PatchMemory memory) {
    Binding binding = encoder.binding();
    List<String> columns = columns(binding);
    NativeBlock block = lookup.encode(encoder);
    try {
      return read(binding, lookup.sql(binding), block, columns, encoder.maxBytes(), memory);
    } finally {
      block.release();
    }
  }

  private StoredRows read(
      Binding binding,
      String rows,
      NativeBlock keys,
      List<String> columns,
      long maxBytes,
      PatchMemory memory) {
    Statement query =
        Statement.of("read-back", sql(binding, columns, rows))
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
    pending.requireNoneFor(reads, rows, keys);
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
      if (fault.isFixedSetting()) {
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
  private String sql(Binding binding, List<String> columns, String rows) {
    Definition storage = binding.schema().storage();
    return "SELECT %s%s %s ORDER BY %s DESC LIMIT 1 BY %s%s"
        .formatted(
            Sql.names(columns),
            JsonCopies.pathTypes(server, binding).map(types -> ", " + types).orElse(""),
            rows,
            String.join(" DESC, ", binding.schema().precedence()),
            String.join(", ", storage.sortingKey()),
            storage.partitionKey().isEmpty() ? "" : ", _partition_id");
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
