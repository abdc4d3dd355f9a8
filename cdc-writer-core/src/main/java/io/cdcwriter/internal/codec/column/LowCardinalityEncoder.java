package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.ByteSink;
import io.cdcwriter.internal.codec.ShortText;
import io.cdcwriter.internal.codec.Wire;
import io.cdcwriter.internal.codec.value.ValueHashes;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * LowCardinality: the distinct values, then an index for each row. A value is encoded as a new key,
 * and taken back if an earlier key has the same bytes.
 */
final class LowCardinalityEncoder extends Encoder {
  private static final int RECENT = 256;

  private final EncodeContext context;
  private final ScalarEncoder keys;
  private final boolean nullable;
  private final ByteSink indexes;

  /** For each key, where its bytes end and which row brought it. */
  private final ByteSink keyEnds;

  private final ByteSink keyRows;

  /** Strings seen lately, by hash, so that a repeated one is not encoded again. */
  private final @Nullable Object[] recent;

  private final int[] recentIndexes;

  /** An open hash table of key numbers plus one. */
  private int[] slots = new int[16];

  private int keyCount;

  LowCardinalityEncoder(
      ScalarEncoder keys, boolean nullable, EncodeContext context, int expectedRows) {
    this.context = context;
    this.keys = keys;
    this.nullable = nullable;
    this.indexes = context.sink(4L * expectedRows);
    this.keyEnds = context.sink(64);
    this.keyRows = context.sink(64);
    int cached = expectedRows < RECENT ? 16 : RECENT;
    this.recent = new @Nullable Object[cached];
    this.recentIndexes = new int[cached];
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (value == null && nullable) {
      appendDefault();
      return;
    }
    if (!(value instanceof String text)) {
      reserveNull();
      keys.append(value);
      indexes.putInt(intern());
      return;
    }
    int hash = text.hashCode();
    int place = (hash ^ (hash >>> 8)) & (recent.length - 1);
    if (text.equals(recent[place])) {
      indexes.putInt(recentIndexes[place]);
      return;
    }
    long changes = context.changes;
    reserveNull();
    keys.append(text);
    int index = intern();
    indexes.putInt(index);
    // A value that a rule changed must be counted each time.
    if (changes == context.changes) {
      recent[place] = text;
      recentIndexes[place] = index;
    }
  }

  @Override
  void appendShortText(byte[] bytes, int at) throws BadValueException {
    int known =
        keys instanceof StringEncoder strings && strings.storesTextAsItIs()
            ? slots[find(bytes, at, ShortText.end(bytes, at))]
            : 0;
    if (known != 0) {
      indexes.putInt(known - 1);
    } else {
      super.appendShortText(bytes, at);
    }
  }

  @Override
  void appendLong(long value) throws BadValueException {
    reserveNull();
    keys.appendLong(value);
    indexes.putInt(intern());
  }

  @Override
  void appendDouble(double value) throws BadValueException {
    reserveNull();
    keys.appendDouble(value);
    indexes.putInt(intern());
  }

  @Override
  void appendInstant(long epochSecond, int nano) throws BadValueException {
    reserveNull();
    keys.appendInstant(epochSecond, nano);
    indexes.putInt(intern());
  }

  @Override
  void appendDefault() throws BadValueException {
    reserveNull();
    if (nullable) {
      indexes.putInt(0);
    } else {
      keys.appendDefault();
      indexes.putInt(intern());
    }
  }

  /** In a Nullable dictionary the first key stands for NULL. It is not in the hash table. */
  private void reserveNull() throws BadValueException {
    if (nullable && keyCount == 0) {
      keys.appendDefault();
      addKey();
    }
  }

  /** Returns the number of the key that was just encoded. */
  private int intern() throws BadValueException {
    if (keys instanceof FloatEncoder floats && floats.endsWithNegativeZero()) {
      throw new BadValueException(
          "the server's dictionary turns -0 into 0; use a plain Float type");
    }
    int slot = find(start(keyCount), keys.data.size());
    if (slots[slot] != 0) {
      keys.truncate(keyCount);
      return slots[slot] - 1;
    }
    addKey();
    slots[slot] = keyCount;
    if (2 * keyCount > slots.length) {
      slots = new int[2 * slots.length];
      for (int key = nullable ? 1 : 0; key < keyCount; key++) {
        slots[find(start(key), start(key + 1))] = key + 1;
      }
    }
    return keyCount - 1;
  }

  private void addKey() throws BadValueException {
    keyEnds.putInt(keys.data.size());
    keyRows.putInt(rows());
    keyCount++;
  }

  /** Returns the slot of the key with these bytes, or the free slot where it belongs. */
  private int find(int from, int to) {
    return find(keys.data.array(), from, to);
  }

  private int find(byte[] bytes, int from, int to) {
    for (int probe = (int) ValueHashes.of(bytes, from, to); ; probe++) {
      int slot = probe & (slots.length - 1);
      int key = slots[slot] - 1;
      if (key < 0
          || Arrays.equals(bytes, from, to, keys.data.array(), start(key), start(key + 1))) {
        return slot;
      }
    }
  }

  private int start(int key) {
    return key == 0 ? 0 : keyEnds.intAt(key - 1);
  }

  private int rows() {
    return indexes.size() / 4;
  }

  @Override
  void truncate(int rows) {
    // Removing the newest key first leaves no hole in another key's run of slots.
    for (; keyCount > 0 && keyRows.intAt(keyCount - 1) >= rows; keyCount--) {
      slots[find(start(keyCount - 1), start(keyCount))] = 0;
    }
    keys.truncate(keyCount);
    keyEnds.resize(4 * keyCount);
    keyRows.resize(4 * keyCount);
    indexes.resize(4 * rows);
    Arrays.fill(recent, null);
  }

  @Override
  long size() {
    return rows() == 0 ? 8 : 32 + keys.size() + (long) rows() * Wire.indexWidth(keyCount);
  }

  @Override
  void writePrefix(OutputStream out) throws IOException {
    Wire.writeLong(out, Wire.DICTIONARY_VERSION);
  }

  @Override
  void writeData(OutputStream out) throws IOException {
    if (rows() > 0) {
      int width = Wire.indexWidth(keyCount);
      Wire.writeLong(out, Wire.DICTIONARY_FLAGS | Integer.numberOfTrailingZeros(width));
      Wire.writeLong(out, keyCount);
      keys.writeData(out);
      Wire.writeLong(out, rows());
      Wire.writeIndexes(out, indexes, width, 0);
    }
  }

  @Override
  void release() {
    keys.release();
    indexes.release();
    keyEnds.release();
    keyRows.release();
  }
}
