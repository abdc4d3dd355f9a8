package io.cdcwriter.internal.buffer;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.value.ValueCopier;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The new images, or the old images, of a buffer's changes, field by field. */
public final class Fields {
  /** A field's objects, its entry in the map and its smallest arrays. */
  private static final int FIELD_BYTES = 320;

  private final ChangeBuffer buffer;
  private final ValueCopier snapshot;
  private final Map<String, FieldVector> byName = new LinkedHashMap<>();
  private final Copier copier = new Copier();

  /** For each field's index, the field that last followed it, which spares a row the lookups. */
  private @Nullable FieldVector[] following = new FieldVector[16];

  /** An index, since storing a reference for each value would cost a write barrier. 0 is none. */
  private int previous;

  Fields(ChangeBuffer buffer, ValueCopier snapshot) {
    this.buffer = buffer;
    this.snapshot = snapshot;
  }

  public Collection<FieldVector> all() {
    return byName.values();
  }

  void copy(Map<String, ? extends @Nullable Object> row) {
    previous = 0;
    row.forEach(copier);
  }

  /** Unlike a lambda, a final class lets the compiler skip the dispatch for each value. */
  private final class Copier implements BiConsumer<String, @Nullable Object> {
    // Rows mostly repeat the very same strings in the same order.
    @SuppressWarnings("ReferenceEquality")
    @Override
    public void accept(String name, @Nullable Object value) {
      FieldVector field = following[previous];
      if (field == null || (field.name() != name && !field.name().equals(name))) {
        field = named(name);
        following[previous] = field;
      }
      previous = field.index;
      set(field, value);
    }
  }

  FieldVector named(@Nullable String name) {
    if (name == null) {
      throw new ChangeBuffer.Refusal("a field's name is null");
    }
    FieldVector field = byName.get(name);
    if (field == null) {
      buffer.charge(FIELD_BYTES + 2L * name.length());
      field = new FieldVector(name, byName.size() + 1, snapshot.isConverted(name), buffer);
      byName.put(name, field);
      if (field.index == following.length) {
        following = Arrays.copyOf(following, 2 * following.length);
      }
    }
    return field;
  }

  @SuppressWarnings("ReferenceEquality")
  void set(FieldVector field, @Nullable Object value) {
    Values values = field.next();
    if (!values.addUnboxed(value)) {
      try {
        Object copy = field.isConverted ? snapshot.copyForConverter(value) : snapshot.copy(value);
        // What an Optional or a JSON node holds is kept, and hashed, as if it had been sent bare.
        if (copy == value || !values.addUnboxed(copy)) {
          values.addObject(copy);
        }
      } catch (BadValueException e) {
        throw new ChangeBuffer.Refusal(field.name(), e);
      }
    }
  }

  Map<String, @Nullable Object> row(int change) {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    for (FieldVector field : all()) {
      if (field.has(change)) {
        row.put(field.name(), field.get(change));
      }
    }
    return row;
  }
}
