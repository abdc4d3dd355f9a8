package io.cdcwriter.internal.resolve;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.NativeBlock;
import io.cdcwriter.internal.codec.Snapshot;
import io.cdcwriter.internal.encode.Image;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.stage.Chunk;
import io.cdcwriter.internal.stage.FieldVector;
import io.cdcwriter.internal.stage.Slice;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the stored rows that a slice's changes build on, in one query. */
public record ReadBack(Server server) {
  /** What a decoded value or an image's cell takes at least. */
  private static final int CELL_BYTES = 8;

  /** Whether any change may be more than its own row. It is quick, and errs towards yes. */
  public static boolean mayApply(Binding binding, Slice slice) {
    Chunk chunk = slice.chunk();
    if (!binding.schema().isKeyed() || binding.keys().isWide()) {
      return binding.schema().isKeyed();
    }
    return !chunk.operations().equals(Set.of(Operation.UPSERT))
        && (binding.hasHiddenKey() || slice.first(change -> !standsAlone(binding, change)) >= 0);
  }

  /** Whether stored values may end up in a row that is visible. */
  public static boolean carriesValues(Chunk chunk) {
    return chunk.operations().contains(Operation.PATCH)
        || chunk.operations().contains(Operation.VACATE);
  }

  private static boolean standsAlone(Binding binding, int change) {
    List<Slot> position = binding.keys().position();
    return switch (binding.chunk().operation(change)) {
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

  /** Throws {@link RowEncoder.TooLarge} if resolving the slice would take too much memory. */
  static void requireRoom(RowEncoder encoder) {
    if ((long) CELL_BYTES * encoder.slice().size() * encoder.binding().slots().size()
        > encoder.maxBytes()) {
      throw new RowEncoder.TooLarge();
    }
  }

  StoredRows read(RowEncoder encoder, List<Edit> edits) {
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
      Statement query =
          Statement.of("read-back", sql(binding, columns))
              .with(Map.of("transform_null_in", "1"))
              .withBatch(block);
      ConsistentReads reads = new ConsistentReads(server, binding.schema());
      return fetch(reads, query, columns, encoder.maxBytes());
    } finally {
      block.release();
    }
  }

  private static Rows keys(Binding binding, List<Edit> edits) {
    Rows keys = new Rows(0);
    Set<List<@Nullable Object>> seen = new HashSet<>();
    for (Edit edit : edits) {
      for (Position position : List.of(edit.from(), edit.to())) {
        if (edit.needsReadBack(binding.keys()) && seen.add(position.key())) {
          Image key = new Image(binding.slots().size(), Image.Kind.ROW, edit);
          position.copyTo(key);
          keys.add(edit.change(), key);
        }
      }
    }
    return keys;
  }

  private static List<String> columns(Binding binding) {
    boolean all = carriesValues(binding.chunk());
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
  private static String sql(Binding binding, List<String> columns) {
    Definition storage = binding.schema().storage();
    String key = Sql.names(binding.keys().key().stream().map(Slot::name).toList());
    return """
        SELECT %s FROM %s WHERE (%s) %s (SELECT %s FROM %s)
        ORDER BY %s DESC LIMIT 1 BY %s\
        """
        .formatted(
            Sql.names(columns),
            binding.schema().name().sql(),
            key,
            binding.schema().in(),
            key,
            Statement.BATCH,
            String.join(" DESC, ", binding.schema().precedence()),
            String.join(", ", storage.sortingKey()));
  }

  private static StoredRows fetch(
      ConsistentReads reads, Statement query, List<String> columns, long maxBytes) {
    List<Row> rows = new ArrayList<>();
    Snapshot meter = new Snapshot(maxBytes);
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
