package io.cdcwriter.internal.buffer;

import io.cdcwriter.Change;
import io.cdcwriter.Change.Operation;
import io.cdcwriter.RowWriter;
import io.cdcwriter.Version;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Collects one row's values outside any lock, and hands the finished row to its table. */
public final class TypedRow implements RowWriter {
  private final List<String> names;
  private final Consumer<TypedRow> table;
  private final byte[] tags;
  private final long[] numbers;
  private final @Nullable Object[] objects;
  private final @Nullable FieldVector[] vectors;
  private @Nullable Fields vectorsOwner;

  Operation operation = Operation.UPSERT;
  boolean hasVersion;
  long high;
  long low;

  public TypedRow(List<String> names, Consumer<TypedRow> table) {
    if (new HashSet<>(names).size() < names.size()) {
      throw new IllegalArgumentException("A field is named twice");
    }
    this.names = names;
    this.table = table;
    tags = new byte[names.size()];
    numbers = new long[names.size()];
    objects = new Object[names.size()];
    vectors = new FieldVector[names.size()];
  }

  @Override
  public RowWriter setLong(int field, long value) {
    return setNumber(field, Values.LONG, value);
  }

  @Override
  public RowWriter setDouble(int field, double value) {
    return setNumber(field, Values.DOUBLE, Double.doubleToRawLongBits(value));
  }

  @Override
  public RowWriter setEpochMicros(int field, long micros) {
    return setNumber(field, Values.MICROS, micros);
  }

  private RowWriter setNumber(int field, byte tag, long number) {
    tags[field] = tag;
    numbers[field] = number;
    return this;
  }

  @Override
  public RowWriter set(int field, @Nullable Object value) {
    tags[field] = Values.OBJECT;
    objects[field] = value;
    return this;
  }

  @Override
  public void upsert() {
    end(Operation.UPSERT, false, 0, 0);
  }

  @Override
  public void upsert(long version) {
    end(Operation.UPSERT, true, 0, checked(version));
  }

  @Override
  public void upsert(Version version) {
    end(Operation.UPSERT, true, version.high(), version.low());
  }

  @Override
  public void delete(long version) {
    end(Operation.DELETE, true, 0, checked(version));
  }

  @Override
  public void delete(Version version) {
    end(Operation.DELETE, true, version.high(), version.low());
  }

  private static long checked(long version) {
    return version >= 0 ? version : Version.of(version).low();
  }

  private void end(Operation operation, boolean hasVersion, long high, long low) {
    this.operation = operation;
    this.hasVersion = hasVersion;
    this.high = high;
    this.low = low;
    table.accept(this);
    cancel();
  }

  @Override
  public void cancel() {
    Arrays.fill(tags, Values.ABSENT);
  }

  void copyTo(Fields fields) {
    if (fields != vectorsOwner) {
      Arrays.fill(vectors, null);
      vectorsOwner = fields;
    }
    for (int i = 0; i < tags.length; i++) {
      if (tags[i] == Values.ABSENT) {
        continue;
      }
      FieldVector vector = vectors[i];
      if (vector == null) {
        vector = fields.named(names.get(i));
        vectors[i] = vector;
      }
      if (tags[i] == Values.OBJECT) {
        fields.set(vector, objects[i]);
      } else {
        vector.next().addNumber(tags[i], numbers[i]);
      }
    }
  }

  Change toChange() {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    for (int i = 0; i < tags.length; i++) {
      if (tags[i] != Values.ABSENT) {
        row.put(
            names.get(i), tags[i] == Values.OBJECT ? objects[i] : Values.box(tags[i], numbers[i]));
      }
    }
    return Change.of(operation, hasVersion ? new Version(high, low) : null, null, row);
  }
}
