package io.cdcwriter.internal.stage;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.ColumnEncoder;
import io.cdcwriter.internal.memory.ArrayPool;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One field's values in a chunk. Numbers are kept unboxed, with a tag that restores their type. */
public final class FieldVector implements Cells {
  static final byte ABSENT = 0;
  static final byte NULL = 1;
  static final byte OBJECT = 2;
  static final byte LONG = 3;
  static final byte INT = 4;
  static final byte DOUBLE = 5;
  static final byte MICROS = 6;

  private static final byte[] NO_TAGS = {};
  private static final long[] NO_NUMBERS = {};
  private static final @Nullable Object[] NO_OBJECTS = {};

  private final String name;
  private final Chunk chunk;
  private byte[] tags = NO_TAGS;
  private long[] numbers = NO_NUMBERS;
  private @Nullable Object[] objects = NO_OBJECTS;
  private int length;
  private boolean hasGaps;

  /** The field that followed this one in the last row, which spares the next row a lookup. */
  @Nullable FieldVector next;

  FieldVector(String name, Chunk chunk) {
    this.name = name;
    this.chunk = chunk;
  }

  public String name() {
    return name;
  }

  void setNumber(int change, byte tag, long number) {
    if (change >= numbers.length) {
      numbers = chunk.grow(numbers, change);
    }
    numbers[change] = number;
    setTag(change, tag);
  }

  void setObject(int change, @Nullable Object value) {
    if (value != null) {
      if (change >= objects.length) {
        objects = chunk.grow(objects, change);
      }
      objects[change] = value;
    }
    setTag(change, value == null ? NULL : OBJECT);
  }

  private void setTag(int change, byte tag) {
    if (change >= tags.length) {
      tags = chunk.grow(tags, change);
    }
    if (change > length) {
      Arrays.fill(tags, length, change, ABSENT);
      hasGaps = true;
    }
    tags[change] = tag;
    length = change + 1;
  }

  /** Forgets what was set for a change that was not accepted after all. */
  void undo(int change) {
    length = Math.min(length, change);
    if (change < objects.length) {
      objects[change] = null;
    }
  }

  /** Whether every change of the chunk has this field. */
  public boolean isInEveryChange() {
    return !hasGaps && length == chunk.size();
  }

  @Override
  public boolean has(int change) {
    return change < length && tags[change] != ABSENT;
  }

  public boolean hasValue(int change) {
    return change < length && tags[change] > NULL;
  }

  @Override
  public @Nullable Object get(int change) {
    byte tag = tags[change];
    return tag > OBJECT ? box(tag, numbers[change]) : tag == OBJECT ? objects[change] : null;
  }

  static Object box(byte tag, long number) {
    return switch (tag) {
      case INT -> Integer.valueOf((int) number);
      case DOUBLE -> Double.valueOf(Double.longBitsToDouble(number));
      case MICROS -> Instant.EPOCH.plus(number, ChronoUnit.MICROS);
      default -> Long.valueOf(number);
    };
  }

  @Override
  public void encode(int change, ColumnEncoder out) throws BadValueException {
    switch (tags[change]) {
      case OBJECT -> out.append(objects[change]);
      case LONG, INT -> out.appendLong(numbers[change]);
      case DOUBLE -> out.appendDouble(Double.longBitsToDouble(numbers[change]));
      case MICROS -> out.appendEpochMicros(numbers[change]);
      default -> out.append(null);
    }
  }

  /** Returns a hash that agrees with {@link #same}, for a change that has this field. */
  public long hash(int change) {
    byte tag = tags[change];
    return tag > OBJECT ? numbers[change] : tag == OBJECT ? Objects.hashCode(objects[change]) : 0;
  }

  /** Whether two values are spelled alike. Other spellings may yet be stored alike. */
  public boolean same(int change, FieldVector other, int otherChange) {
    byte tag = tags[change];
    return tag == other.tags[otherChange]
        && (tag > OBJECT
            ? numbers[change] == other.numbers[otherChange]
            : tag == NULL || Objects.equals(objects[change], other.objects[otherChange]));
  }

  void release(ArrayPool pool) {
    pool.recycle(tags);
    pool.recycle(numbers);
    pool.recycle(objects);
    tags = NO_TAGS;
    numbers = NO_NUMBERS;
    objects = NO_OBJECTS;
    length = 0;
  }
}
