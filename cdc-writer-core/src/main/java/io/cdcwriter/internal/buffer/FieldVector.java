package io.cdcwriter.internal.buffer;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.ShortText;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.memory.ArrayPool;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One field's values in a buffer. Common values are kept without their objects, under a tag that
 * restores the type. The objects can then die young, and encoding reads memory in order.
 */
public final class FieldVector implements Cells {
  static final byte ABSENT = 0;
  static final byte NULL = 1;
  static final byte OBJECT = 2;
  static final byte LONG = 3;
  static final byte INT = 4;
  static final byte DOUBLE = 5;
  static final byte MICROS = 6;

  /** The number holds the digits, above a byte for the scale. */
  private static final byte DECIMAL = 7;

  /** The number is a place in {@link #texts}. */
  private static final byte SHORT_TEXT = 8;

  private static final int DECIMAL_DIGITS = 16;
  private static final long MAX_SECONDS = Long.MAX_VALUE / 1_000_000;

  private static final byte[] NO_BYTES = {};
  private static final long[] NO_NUMBERS = {};
  private static final @Nullable Object[] NO_OBJECTS = {};

  private final String name;
  private final ChangeBuffer buffer;
  private byte[] tags = NO_BYTES;
  private long[] numbers = NO_NUMBERS;
  private @Nullable Object[] objects = NO_OBJECTS;
  private byte[] texts = NO_BYTES;
  private int textsSize;
  private int length;
  private boolean hasGaps;

  /** The field that followed this one in the last row, which spares the next row a lookup. */
  @Nullable FieldVector next;

  FieldVector(String name, ChangeBuffer buffer) {
    this.name = name;
    this.buffer = buffer;
  }

  public String name() {
    return name;
  }

  void setNumber(int change, byte tag, long number) {
    if (change >= numbers.length) {
      numbers = buffer.grow(numbers, change);
    }
    numbers[change] = number;
    setTag(change, tag);
  }

  /** Returns false, and sets nothing, if the value needs its object. */
  boolean setUnboxed(int change, Object value) {
    if (value instanceof String text) {
      return text.length() <= ShortText.MAX_LENGTH && setText(change, text);
    } else if (value instanceof Long number) {
      setNumber(change, LONG, number);
    } else if (value instanceof Integer number) {
      setNumber(change, INT, number);
    } else if (value instanceof Double number) {
      setNumber(change, DOUBLE, Double.doubleToRawLongBits(number));
    } else if (value instanceof Instant time
        && time.getNano() % 1000 == 0
        && Math.abs(time.getEpochSecond()) < MAX_SECONDS) {
      setNumber(change, MICROS, time.getEpochSecond() * 1_000_000 + time.getNano() / 1000);
    } else if (value instanceof BigDecimal number
        && number.scale() == (byte) number.scale()
        && number.precision() <= DECIMAL_DIGITS) {
      setNumber(
          change,
          DECIMAL,
          (number.scaleByPowerOfTen(number.scale()).longValue() << 8) | (number.scale() & 0xFF));
    } else {
      return false;
    }
    return true;
  }

  private boolean setText(int change, String text) {
    int last = textsSize + text.length();
    if (last >= texts.length) {
      texts = buffer.grow(texts, last);
    }
    if (!ShortText.write(text, texts, textsSize)) {
      return false;
    }
    setNumber(change, SHORT_TEXT, textsSize);
    textsSize = last + 1;
    return true;
  }

  void setObject(int change, @Nullable Object value) {
    if (value != null) {
      if (change >= objects.length) {
        objects = buffer.grow(objects, change);
      }
      objects[change] = value;
    }
    setTag(change, value == null ? NULL : OBJECT);
  }

  private void setTag(int change, byte tag) {
    if (change >= tags.length) {
      tags = buffer.grow(tags, change);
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

  /** Whether every change of the buffer has this field. */
  public boolean isInEveryChange() {
    return !hasGaps && length == buffer.size();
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
    if (tag == SHORT_TEXT) {
      return ShortText.read(texts, (int) numbers[change]);
    }
    return tag > OBJECT ? box(tag, numbers[change]) : tag == OBJECT ? objects[change] : null;
  }

  static Object box(byte tag, long number) {
    return switch (tag) {
      case INT -> Integer.valueOf((int) number);
      case DOUBLE -> Double.valueOf(Double.longBitsToDouble(number));
      case MICROS -> Instant.EPOCH.plus(number, ChronoUnit.MICROS);
      case DECIMAL -> BigDecimal.valueOf(number >> 8, (byte) number);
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
      case DECIMAL -> out.appendDecimal(numbers[change] >> 8, (byte) numbers[change]);
      case SHORT_TEXT -> out.appendShortText(texts, (int) numbers[change]);
      default -> out.append(null);
    }
  }

  /** Appends a change's value if the column takes it, and returns whether it did. */
  public boolean fits(int change, ColumnEncoder trial) {
    try {
      encode(change, trial);
      return true;
    } catch (BadValueException e) {
      return false;
    }
  }

  /** Whether every value is plainly 0, 1 or a Boolean. */
  public boolean holdsOnlyFlags() {
    for (int change = 0; change < length; change++) {
      boolean isFlag =
          switch (tags[change]) {
            case ABSENT -> true;
            case LONG, INT -> numbers[change] >>> 1 == 0;
            case OBJECT -> objects[change] instanceof Boolean;
            default -> false;
          };
      if (!isFlag) {
        return false;
      }
    }
    return true;
  }

  /** Returns a hash that agrees with {@link #same}, for a change that has this field. */
  public long hash(int change) {
    byte tag = tags[change];
    if (tag == SHORT_TEXT) {
      int at = (int) numbers[change];
      return ShortText.hash(texts, at, ShortText.end(texts, at));
    }
    return tag > OBJECT ? numbers[change] : tag == OBJECT ? Objects.hashCode(objects[change]) : 0;
  }

  /** Adds a hash of the name and the value to the sum of each change that has this field. */
  void addHashes(int from, long[] sums) {
    // Values of different kinds may have the same bits.
    long[] seeds = new long[SHORT_TEXT + 1];
    long ofName = ValueHashes.of(name);
    Arrays.setAll(
        seeds,
        tag -> ValueHashes.mix(ofName, tag == INT ? LONG : tag == SHORT_TEXT ? OBJECT : tag));
    int to = Math.min(length, from + sums.length);
    // Runs of one kind keep the loops plain.
    for (int start = from, end; start < to; start = end) {
      byte tag = tags[start];
      int run = Arrays.mismatch(tags, start, to - 1, tags, start + 1, to);
      end = run < 0 ? to : start + run + 1;
      if (tag == SHORT_TEXT) {
        addTextHashes(seeds[tag], start, end, sums, from);
      } else if (tag > OBJECT) {
        addNumberHashes(seeds[tag], start, end, sums, from);
      } else if (tag != ABSENT) {
        for (int change = start; change < end; change++) {
          sums[change - from] += ValueHashes.fold(seeds[tag], ValueHashes.of(get(change)));
        }
      }
    }
  }

  private void addTextHashes(long seed, int start, int end, long[] sums, int first) {
    for (int change = start; change < end; change++) {
      int at = (int) numbers[change];
      sums[change - first] +=
          ValueHashes.fold(seed, ValueHashes.of(texts, at + 1, ShortText.end(texts, at)));
    }
  }

  private void addNumberHashes(long seed, int start, int end, long[] sums, int first) {
    for (int change = start; change < end; change++) {
      sums[change - first] += ValueHashes.fold(seed, numbers[change]);
    }
  }

  /** Whether two values are spelled alike. Other spellings may yet be stored alike. */
  public boolean same(int change, FieldVector other, int otherChange) {
    byte tag = tags[change];
    if (tag == SHORT_TEXT && other.tags[otherChange] == SHORT_TEXT) {
      int at = (int) numbers[change];
      int otherAt = (int) other.numbers[otherChange];
      return Arrays.equals(
          texts,
          at,
          ShortText.end(texts, at),
          other.texts,
          otherAt,
          ShortText.end(other.texts, otherAt));
    }
    return tag == other.tags[otherChange]
        && (tag > OBJECT
            ? numbers[change] == other.numbers[otherChange]
            : tag == NULL || Objects.equals(objects[change], other.objects[otherChange]));
  }

  void release(ArrayPool pool) {
    pool.recycle(tags);
    pool.recycle(numbers);
    pool.recycle(objects);
    pool.recycle(texts);
    tags = NO_BYTES;
    texts = NO_BYTES;
    textsSize = 0;
    numbers = NO_NUMBERS;
    objects = NO_OBJECTS;
    length = 0;
  }
}
