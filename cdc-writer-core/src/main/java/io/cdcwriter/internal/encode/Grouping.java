package io.cdcwriter.internal.encode;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.column.StoredJson;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Schema;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Divides rows into inserts. Native has no way to ask for one cell's default, so rows that leave
 * out different computed columns cannot share a block. Nor can stored JSON and the source's.
 */
public final class Grouping {
  private Grouping() {}

  /** Gives the values of columns whose DEFAULT is a literal. */
  public interface Literals {
    List<@Nullable Object> of(List<Column> columns);
  }

  /** Returns the rows of each insert, in the order to send them. */
  public static List<Rows> of(RowEncoder encoder, Rows rows, Literals defaults) {
    List<Slot> literal = new ArrayList<>();
    List<Slot> dividing = new ArrayList<>();
    for (Slot slot : encoder.listed(rows)) {
      if (slot.column().isComputed() && isLeftOutByAny(encoder, slot, rows)) {
        (Expressions.isLiteral(slot.column().expression()) ? literal : dividing).add(slot);
      }
    }
    if (!literal.isEmpty()) {
      List<@Nullable Object> values = defaults.of(literal.stream().map(Slot::column).toList());
      Map<Slot, @Nullable Object> literals = new HashMap<>();
      for (int i = 0; i < literal.size(); i++) {
        literals.put(literal.get(i), values.get(i));
      }
      encoder.padWith(literals);
    }
    for (Slot slot : encoder.binding().slots()) {
      if (!dividing.contains(slot) && mixesJsonForms(slot, rows)) {
        dividing.add(slot);
      }
    }
    Schema schema = encoder.binding().schema();
    // An insert is stored part by part, so it can be cut short between a row and its tombstone.
    boolean tombstonesApart =
        (schema.isDistributed() || !schema.storage().partitionKey().isEmpty())
            && rows.hasDerivedRows()
            && IntStream.range(0, rows.size()).anyMatch(row -> followsRow(rows, row));
    return dividing.isEmpty() && !tombstonesApart
        ? List.of(rows)
        : byShape(encoder, rows, dividing, tombstonesApart);
  }

  private static boolean mixesJsonForms(Slot slot, Rows rows) {
    return rows.hasDerivedRows()
        && StoredJson.fits(slot.column().type())
        && IntStream.range(0, rows.size())
                .mapToObj(row -> hasStoredJson(slot, rows, row))
                .distinct()
                .count()
            > 1;
  }

  private static boolean hasStoredJson(Slot slot, Rows rows, int row) {
    DerivedRow derived = rows.derived(row);
    return derived != null && derived.has(slot) && StoredJson.isIn(derived.get(slot));
  }

  /** Returns what rows have in common if they can share a block of these columns. */
  public static BitSet shape(RowEncoder encoder, List<Slot> slots, Rows rows, int row) {
    BitSet shape = new BitSet();
    for (int i = 0; i < slots.size(); i++) {
      shape.set(2 * i, encoder.gives(slots.get(i), rows, row));
      shape.set(2 * i + 1, hasStoredJson(slots.get(i), rows, row));
    }
    return shape;
  }

  private static boolean followsRow(Rows rows, int row) {
    DerivedRow derived = rows.derived(row);
    return derived != null && derived.followsRow();
  }

  private static boolean isLeftOutByAny(RowEncoder encoder, Slot slot, Rows rows) {
    for (int row = 0; row < rows.size(); row++) {
      if (!encoder.gives(slot, rows, row)) {
        return true;
      }
    }
    return false;
  }

  private static List<Rows> byShape(
      RowEncoder encoder, Rows rows, List<Slot> dividing, boolean tombstonesApart) {
    List<List<@Nullable Object>> tieColumns = new ArrayList<>();
    tieSlots(encoder.binding()).forEach(slot -> tieColumns.add(encoder.canonical(slot, rows)));
    List<Rows> groups = new ArrayList<>();
    Map<BitSet, Integer> latestOfShape = new HashMap<>();
    Map<List<@Nullable Object>, Integer> latestOfTie = new HashMap<>();
    int group = 0;
    for (int row = 0; row < rows.size(); row++) {
      BitSet shape = shape(encoder, dividing, rows, row);
      shape.set(2 * dividing.size(), tombstonesApart && followsRow(rows, row));
      List<@Nullable Object> tie = new ArrayList<>();
      for (List<@Nullable Object> column : tieColumns) {
        tie.add(column.get(row));
      }
      int earliest = Math.max(latestOfTie.getOrDefault(tie, 0), followsRow(rows, row) ? group : 0);
      group = latestOfShape.getOrDefault(shape, -1);
      if (group < earliest) {
        group = groups.size();
        groups.add(new Rows(0));
        latestOfShape.put(shape, group);
      }
      groups.get(group).addFrom(rows, row);
      if (encoder.binding().schema().isKeyed()) {
        latestOfTie.put(tie, group);
      }
    }
    return groups;
  }

  /** Of rows that agree in these columns the last insert may win, so they must keep their order. */
  private static List<Slot> tieSlots(Binding binding) {
    List<Slot> slots = new ArrayList<>();
    if (binding.schema().isKeyed()) {
      binding.keys().bare().stream().filter(binding.keys().sorting()::contains).forEach(slots::add);
      Slot version = binding.version();
      if (version != null) {
        slots.add(version);
      }
    }
    return slots;
  }
}
