package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.resolve.History.Known;
import io.cdcwriter.internal.schema.Engine;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Row;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The history of each key, starting from its stored rows. */
final class Histories {
  private final RowEncoder encoder;
  private final Binding binding;
  private final Keys keys;
  private final Map<Key, History> histories;
  private final IdentityHashMap<@Nullable Object, Slot> inexact = new IdentityHashMap<>();

  Histories(RowEncoder encoder, StoredRows stored, int expectedKeys) {
    this.encoder = encoder;
    binding = encoder.binding();
    keys = binding.keys();
    histories = new HashMap<>(2 * expectedKeys);
    List<Slot> slots = stored.columns().stream().map(this::storedSlot).toList();
    stored.rows().forEach(row -> addStored(stored, slots, row));
  }

  private Slot storedSlot(String column) {
    Slot slot = binding.slot(column);
    if (slot == null) {
      throw Stop.inDoubt(
          encoder.range().toString(),
          "column " + Sql.name(column) + " went away while patches kept its values",
          null);
    }
    return slot;
  }

  private void addStored(StoredRows stored, List<Slot> slots, Row row) {
    DerivedRow values = new DerivedRow(binding.slots().size(), DerivedRow.Kind.ROW, new Object());
    Map<?, ?> pathTypes = stored.pathTypes(row);
    for (int i = 0; i < slots.size(); i++) {
      Slot slot = slots.get(i);
      Object value = row.values().get(i);
      values.set(slot, value);
      if (pathTypes.get(slot.name()) instanceof Map<?, ?> types
          && !JsonCopies.textIsExact(slot.column(), value, types)) {
        inexact.put(value, slot);
      }
    }
    Position position = new Position(keys);
    for (int i = 0; i < keys.position().size(); i++) {
      position.set(i, values.get(keys.position().get(i)));
    }
    Slot version = binding.version();
    Slot deleted = binding.deleted();
    boolean live = deleted == null || !Engine.isDeleted(values.get(deleted));
    of(position)
        .addStored(
            new Known(position, version == null ? null : values.get(version), live, () -> values));
  }

  History of(Position position) {
    return histories.computeIfAbsent(position.key(), key -> new History());
  }

  /** Whether this stored value would change if it were written again. */
  boolean isInexact(Slot slot, @Nullable Object value) {
    return inexact.get(value) == slot;
  }
}
