package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Fields;
import io.cdcwriter.internal.codec.Names;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.codec.value.Containers;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tuple: a column for each element. */
final class TupleEncoder extends Encoder {
  /** Bounds the names that are remembered, for each element. */
  private static final int SPELLINGS = 4;

  private final ColumnType type;
  private final List<String> names;
  private final Encoder[] elements;
  private final Map<String, Integer> indexes = new HashMap<>();

  TupleEncoder(ColumnType type, StorageType.Tuple shape, EncodeContext context, int expectedRows) {
    this.type = type;
    this.names = shape.names();
    this.elements =
        shape.elements().stream()
            .map(element -> Encoders.create(element, context, expectedRows))
            .toArray(Encoder[]::new);
  }

  @Override
  void append(@Nullable Object given) throws BadValueException {
    if (given instanceof Map.Entry<?, ?> pair && elements.length == 2) {
      appendElement(0, pair.getKey());
      appendElement(1, pair.getValue());
      return;
    }
    Object value = Containers.spelled(given, type);
    Map<?, ?> fields = Containers.fields(value);
    if (fields != null && !names.isEmpty()) {
      appendByName(fields);
    } else if (fields instanceof Fields components && components.isOrdered()) {
      appendInOrder(components.values());
    } else if (fields != null || value instanceof Set) {
      throw BadValueException.wrongClass(value, "the elements in order: a list, array or record");
    } else {
      appendInOrder(Containers.elements(value, "a list, an array, a record or a Map"));
    }
  }

  private void appendInOrder(Collection<?> values) throws BadValueException {
    Object[] ordered = values.toArray();
    if (ordered.length != elements.length) {
      throw new BadValueException(
          "the value has " + ordered.length + " elements and the tuple " + elements.length);
    }
    for (int i = 0; i < elements.length; i++) {
      appendElement(i, ordered[i]);
    }
  }

  private void appendByName(Map<?, ?> fields) throws BadValueException {
    boolean[] given = new boolean[elements.length];
    for (Map.Entry<?, ?> field : fields.entrySet()) {
      int index = field.getKey() instanceof String name ? indexOf(name) : -1;
      if (index < 0 || given[index]) {
        throw new BadValueException(
            "the value has a field with no element of its own in the tuple; add one to the type");
      }
      given[index] = true;
      appendElement(index, field.getValue());
    }
    // As in JSON, a field that is absent has no value. It never gets a default.
    for (int i = 0; i < elements.length; i++) {
      if (!given[i]) {
        appendElement(i, null);
      }
    }
  }

  /** Returns -1 unless the name matches one element. */
  private int indexOf(String name) {
    Integer known = indexes.get(name);
    if (known != null) {
      return known;
    }
    List<String> matches = Names.match(name, names);
    int index = matches.size() == 1 ? names.indexOf(matches.get(0)) : -1;
    if (index >= 0 && indexes.size() < SPELLINGS * elements.length) {
      indexes.put(name, index);
    }
    return index;
  }

  private void appendElement(int index, @Nullable Object value) throws BadValueException {
    try {
      elements[index].append(value);
    } catch (BadValueException e) {
      throw e.within(names.isEmpty() ? "element " + (index + 1) : names.get(index));
    }
  }

  @Override
  void appendDefault() throws BadValueException {
    for (Encoder element : elements) {
      element.appendDefault();
    }
  }

  @Override
  void truncate(int rows) {
    for (Encoder element : elements) {
      element.truncate(rows);
    }
  }

  @Override
  long size() {
    long size = 0;
    for (Encoder element : elements) {
      size += element.size();
    }
    return size;
  }

  @Override
  void writePrefix(OutputStream out) throws IOException {
    for (Encoder element : elements) {
      element.writePrefix(out);
    }
  }

  @Override
  void writeData(OutputStream out) throws IOException {
    for (Encoder element : elements) {
      element.writeData(out);
    }
  }

  @Override
  void release() {
    for (Encoder element : elements) {
      element.release();
    }
  }
}
