package io.cdcwriter.internal.resolve;

import io.cdcwriter.Change;
import io.cdcwriter.Change.Operation;
import io.cdcwriter.Version;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Limits;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.codec.column.NativeReader;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.value.ValueCopier;
import io.cdcwriter.internal.schema.Schema;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A change that its key's stored row lacks, without its values.
 *
 * @param columns those that it would have set, or else {@link #ALL}
 * @param wholeRow it was an upsert or an update, which comes before a patch of the same version
 * @param parts marks what the table held at the time; empty if that is not known
 */
public record SetAsideChange(
    KeyDigest key, BigDecimal version, List<String> columns, boolean wholeRow, String parts) {
  public static final List<String> ALL = List.of("*");

  /**
   * Returns one for each key that a bad change names. It is read as the source sent it, since a
   * buffer may have refused to copy it.
   */
  public static List<SetAsideChange> of(Binding binding, int index) {
    Change change = binding.buffer().change(index);
    Optional<BigDecimal> version = version(binding, change);
    if (version.isEmpty()) {
      return List.of();
    }
    Operation operation = change.operation();
    boolean wholeRow = operation == Operation.UPSERT || operation == Operation.UPDATE;
    KeyLayout layout = KeyLayout.of(binding);
    List<Slot> slots = Key.inTableOrder(binding.keys());
    List<KeyDigest> keys =
        Stream.concat(Stream.ofNullable(change.before()), Stream.of(change.row()))
            .map(row -> layout.digest(slots.stream().map(slot -> stored(binding, slot, row))))
            .distinct()
            .toList();
    List<String> columns =
        operation == Operation.PATCH && keys.size() == 1 ? columns(binding, change) : ALL;
    // The good columns of a bad key may yet become the whole key.
    return keys.stream()
        .filter(key -> key.knownColumns() > 0 || slots.isEmpty())
        .map(key -> new SetAsideChange(key, version.get(), columns, wholeRow, ""))
        .toList();
  }

  public SetAsideChange withParts(String others) {
    return new SetAsideChange(key, version, columns, wholeRow, others);
  }

  private static Optional<BigDecimal> version(Binding binding, Change change) {
    Slot slot = binding.version();
    Version own = change.version();
    if (slot == null || own != null) {
      return Optional.of(History.rank(slot == null ? null : own));
    }
    return stored(binding, slot, change.row()).stream().map(History::rank).findFirst();
  }

  private static List<String> columns(Binding binding, Change patch) {
    Set<String> columns = new TreeSet<>();
    for (String field : patch.row().keySet()) {
      Slot slot = slotOf(binding, field);
      if (slot == null) {
        return ALL;
      }
      columns.add(slot.name());
    }
    return List.copyOf(columns);
  }

  private static @Nullable Slot slotOf(Binding binding, @Nullable String field) {
    List<String> names = field == null ? List.of() : binding.fields().match(field);
    return names.size() == 1 ? binding.slot(names.get(0)) : null;
  }

  /** Returns the one value that the column would hold for the row, or none if it is bad. */
  private static List<?> stored(
      Binding binding, Slot slot, Map<String, ? extends @Nullable Object> row) {
    for (String field : row.keySet()) {
      if (slotOf(binding, field) == slot) {
        return stored(row.get(field), slot.column().type(), slot.rules(), binding.schema());
      }
    }
    return List.of();
  }

  static List<?> stored(@Nullable Object value, ColumnType type, ValueRules rules, Schema schema) {
    if (!type.supported()) {
      return List.of();
    }
    ColumnEncoder data = ColumnEncoder.create(type, rules, 1);
    try {
      data.append(new ValueCopier(Limits.COLUMN_BYTES).copy(value));
    } catch (BadValueException e) {
      return List.of();
    }
    return NativeReader.decode(new NativeBlock.Column("key", type, data), 1, schema.serverZone());
  }

  /** Whether the patch sets all that this change would have. */
  boolean isOverwrittenBy(Edit patch, Binding binding) {
    // A column that has gone may live on under any other name.
    boolean all =
        columns.equals(ALL) || columns.stream().anyMatch(name -> binding.slot(name) == null);
    return binding.slots().stream()
        .filter(slot -> slot != binding.version() && slot != binding.deleted())
        .filter(slot -> all ? slot.column().isWritable() : columns.contains(slot.name()))
        .allMatch(slot -> slot.inRow(patch.change()));
  }
}
