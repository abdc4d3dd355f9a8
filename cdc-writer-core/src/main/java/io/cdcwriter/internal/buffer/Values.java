package io.cdcwriter.internal.buffer;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.ShortText;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.codec.value.ValueHashes;
import io.cdcwriter.internal.memory.ArrayPool;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive values of one field. Common values are kept without their objects, under a tag that
 * restores the type. The objects can then die young, and encoding reads memory in order.
 */
final class Values {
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

  /** Tested as bits, since a branch between the two would often be mispredicted. */
  private static final int TEXT_OR_NULL = 1 << SHORT_TEXT | 1 << NULL;

  /** After each bad value, the end of its run is sought again. */
  private static final int MAX_RUN = 512;

  private static final int DECIMAL_DIGITS = 16;
  private static final long MAX_SECONDS = Long.MAX_VALUE / 1_000_000;

  private static final byte[] NO_BYTES = {};
  private static final long[] NO_NUMBERS = {};
  private static final @Nullable Object[] NO_OBJECTS = {};

  private final ChangeBuffer buffer;
  private byte[] tags = NO_BYTES;
  private long[] numbers = NO_NUMBERS;
  private @Nullable Object[] objects = NO_OBJECTS;

  /**
   * The short texts, and the NULLs after the first of them, as a {@link ShortText.Run} has them.
   */
  private byte[] texts = NO_BYTES;

  private int textsSize;
  private int length;
  private boolean hasHadText;

  Values(ChangeBuffer buffer) {
    this.buffer = buffer;
  }

  Values emptyWithSameRoom() {
    Values empty = new Values(buffer);
    empty.tags = length == 0 ? NO_BYTES : buffer.grow(NO_BYTES, length - 1);
    empty.numbers = numbers.length == 0 ? NO_NUMBERS : buffer.grow(NO_NUMBERS, length - 1);
    empty.objects = objects.length == 0 ? NO_OBJECTS : buffer.grow(NO_OBJECTS, length - 1);
    empty.texts = textsSize == 0 ? NO_BYTES : buffer.grow(NO_BYTES, textsSize + ValueHashes.STEP);
    return empty;
  }

  boolean isEmpty() {
    return length == 0;
  }

  /** Has the next value be added at this place. Those that are passed over are absent. */
  void resize(int next) {
    if (next != length || next >= tags.length) {
      // An identity map can name a field twice.
      undo(next);
      tags = next < tags.length ? tags : buffer.grow(tags, next);
      Arrays.fill(tags, length, next, ABSENT);
      length = next;
    }
  }

  void addNumber(byte tag, long number) {
    if (length >= numbers.length) {
      numbers = buffer.grow(numbers, length);
    }
    numbers[length] = number;
    tags[length++] = tag;
  }

  /** Returns false, and adds nothing, if the value needs its object. */
  boolean addUnboxed(@Nullable Object value) {
    byte tag;
    long number;
    if (value instanceof String text) {
      if (text.length() > ShortText.MAX_LENGTH
          || !ShortText.write(text, textRoom(text.length()), textsSize)) {
        return false;
      }
      tag = SHORT_TEXT;
      number = textsSize;
      textsSize += text.length() + 1;
      hasHadText = true;
    } else if (value == null && hasHadText) {
      textRoom(0)[textsSize] = 0;
      tag = NULL;
      number = ~textsSize++;
    } else if (value instanceof Long whole) {
      tag = LONG;
      number = whole;
    } else if (value instanceof Integer whole) {
      tag = INT;
      number = whole;
    } else if (value instanceof Double real) {
      tag = DOUBLE;
      number = Double.doubleToRawLongBits(real);
    } else if (value instanceof Instant time
        && time.getNano() % 1000 == 0
        && Math.abs(time.getEpochSecond()) < MAX_SECONDS) {
      tag = MICROS;
      number = time.getEpochSecond() * 1_000_000 + time.getNano() / 1000;
    } else if (value instanceof BigDecimal decimal
        && decimal.scale() == (byte) decimal.scale()
        && decimal.precision() <= DECIMAL_DIGITS) {
      tag = DECIMAL;
      number =
          (decimal.scaleByPowerOfTen(decimal.scale()).longValue() << 8) | (decimal.scale() & 0xFF);
    } else {
      return false;
    }
    addNumber(tag, number);
    return true;
  }

  private byte[] textRoom(int characters) {
    // Hashing reads past the end of a text.
    int last = textsSize + characters + ValueHashes.STEP;
    if (last >= texts.length) {
      texts = buffer.grow(texts, last);
    }
    return texts;
  }

  void addObject(@Nullable Object value) {
    if (value != null) {
      if (length >= objects.length) {
        objects = buffer.grow(objects, length);
      }
      objects[length] = value;
    }
    tags[length++] = value == null ? NULL : OBJECT;
  }

  /** Forgets the last value, if it is at this place. */
  void undo(int cell) {
    if (cell >= length) {
      return;
    }
    length = cell;
    if (hasHadText && isTextOrNull(cell)) {
      textsSize = ShortText.place(numbers[cell]);
    } else if (tags[cell] == OBJECT) {
      objects[cell] = null;
    }
  }

  private boolean isTextOrNull(int cell) {
    return (TEXT_OR_NULL >>> tags[cell] & 1) != 0;
  }

  /** Moves all of the other's values to this place and on. */
  void take(int start, Values other) {
    int count = other.length;
    int last = start + count - 1;
    resize(start);
    tags = last < tags.length ? tags : buffer.grow(tags, last);
    System.arraycopy(other.tags, 0, tags, start, count);
    if (other.numbers.length > 0) {
      numbers = last < numbers.length ? numbers : buffer.grow(numbers, last);
      System.arraycopy(other.numbers, 0, numbers, start, Math.min(count, other.numbers.length));
    }
    if (other.objects.length > 0) {
      objects = last < objects.length ? objects : buffer.grow(objects, last);
      System.arraycopy(other.objects, 0, objects, start, Math.min(count, other.objects.length));
      Arrays.fill(other.objects, null);
    }
    if (other.textsSize > 0) {
      for (int i = start; i <= last; i++) {
        if (isTextOrNull(i)) {
          numbers[i] = ShortText.moved(numbers[i], textsSize);
        }
      }
      System.arraycopy(other.texts, 0, textRoom(other.textsSize - 1), textsSize, other.textsSize);
      textsSize += other.textsSize;
    }
    length = last + 1;
    other.length = 0;
    other.textsSize = 0;
  }

  byte tag(int cell) {
    return cell < length ? tags[cell] : ABSENT;
  }

  @Nullable Object get(int cell) {
    byte tag = tag(cell);
    if (tag == SHORT_TEXT) {
      return ShortText.read(texts, (int) numbers[cell]);
    }
    return tag > OBJECT ? box(tag, numbers[cell]) : tag == OBJECT ? objects[cell] : null;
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

  void encode(int cell, ColumnEncoder out) throws BadValueException {
    switch (tags[cell]) {
      case OBJECT -> out.append(objects[cell]);
      case LONG, INT -> out.appendLong(numbers[cell]);
      case DOUBLE -> out.appendDouble(Double.longBitsToDouble(numbers[cell]));
      case MICROS -> out.appendEpochMicros(numbers[cell]);
      case DECIMAL -> out.appendDecimal(numbers[cell] >> 8, (byte) numbers[cell]);
      case SHORT_TEXT -> out.appendShortText(texts, (int) numbers[cell]);
      default -> out.append(null);
    }
  }

  void encode(int from, int to, ColumnEncoder out) throws BadValueException {
    int last = Math.min(to, length);
    for (int cell = from; cell < last && tags[cell] != ABSENT; ) {
      if (tags[cell] == SHORT_TEXT) {
        int end = endOfTexts(cell, last);
        out.appendShortTexts(new ShortText.Run(texts, numbers, cell, end));
        cell = end;
      } else if (tags[cell] == LONG || tags[cell] == INT) {
        int end = endOfKind(cell, Math.min(last, cell + MAX_RUN));
        out.appendLongs(numbers, cell, end);
        cell = end;
      } else {
        encode(cell++, out);
      }
    }
  }

  private int endOfTexts(int start, int to) {
    int last = Math.min(to, start + MAX_RUN);
    int end = start + 1;
    while (end < last && isTextOrNull(end)) {
      end++;
    }
    return end;
  }

  boolean holdsOnlyFlags() {
    for (int cell = 0; cell < length; cell++) {
      boolean isFlag =
          switch (tags[cell]) {
            case ABSENT -> true;
            case LONG, INT -> numbers[cell] >>> 1 == 0;
            case OBJECT -> objects[cell] instanceof Boolean;
            default -> false;
          };
      if (!isFlag) {
        return false;
      }
    }
    return true;
  }

  long hash(int cell) {
    byte tag = tags[cell];
    if (tag == SHORT_TEXT) {
      int at = (int) numbers[cell];
      return ValueHashes.of(texts, at, ShortText.end(texts, at));
    }
    return tag > OBJECT ? numbers[cell] : tag == OBJECT ? Objects.hashCode(objects[cell]) : 0;
  }

  /**
   * Returns a field's seed for each tag, since values of different kinds may have the same bits.
   */
  static long[] seeds(String name) {
    long[] seeds = new long[SHORT_TEXT + 1];
    long ofName = ValueHashes.of(name);
    Arrays.setAll(
        seeds,
        tag ->
            ValueHashes.mix(
                ofName, tag == INT ? LONG : tag == SHORT_TEXT || tag == NULL ? OBJECT : tag));
    return seeds;
  }

  /** Takes the place of the first sum, which may lie before these values. */
  void addHashes(long[] seeds, int from, long[] sums) {
    int to = Math.min(length, from + sums.length);
    // Runs of one kind keep the loops plain.
    for (int start = Math.max(0, from), end; start < to; start = end) {
      byte tag = tags[start];
      end = tag == SHORT_TEXT ? endOfTexts(start, to) : endOfKind(start, to);
      if (tag == SHORT_TEXT) {
        addTextHashes(seeds[tag], start, end, sums, from);
      } else if (tag > OBJECT) {
        addNumberHashes(seeds[tag], start, end, sums, from);
      } else if (tag != ABSENT) {
        for (int cell = start; cell < end; cell++) {
          sums[cell - from] += ValueHashes.fold(seeds[tag], ValueHashes.of(get(cell)));
        }
      }
    }
  }

  private int endOfKind(int start, int to) {
    int run = Arrays.mismatch(tags, start, to - 1, tags, start + 1, to);
    return run < 0 ? to : start + run + 1;
  }

  private void addTextHashes(long seed, int start, int end, long[] sums, int first) {
    for (int cell = start; cell < end; cell++) {
      int at = ShortText.place(numbers[cell]);
      long hash = ValueHashes.ofPadded(texts, at + 1, texts[at]);
      // A NULL is kept as an empty text, and its hash is the complement of that one's.
      sums[cell - first] += ValueHashes.fold(seed, hash ^ (numbers[cell] >> 63));
    }
  }

  private void addNumberHashes(long seed, int start, int end, long[] sums, int first) {
    for (int cell = start; cell < end; cell++) {
      sums[cell - first] += ValueHashes.fold(seed, numbers[cell]);
    }
  }

  boolean same(int cell, Values other, int otherCell) {
    byte tag = tags[cell];
    if (tag == SHORT_TEXT && other.tags[otherCell] == SHORT_TEXT) {
      int at = (int) numbers[cell];
      int otherAt = (int) other.numbers[otherCell];
      return Arrays.equals(
          texts,
          at,
          ShortText.end(texts, at),
          other.texts,
          otherAt,
          ShortText.end(other.texts, otherAt));
    }
    return tag == other.tags[otherCell]
        && (tag > OBJECT
            ? numbers[cell] == other.numbers[otherCell]
            : tag == NULL || Objects.equals(objects[cell], other.objects[otherCell]));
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
