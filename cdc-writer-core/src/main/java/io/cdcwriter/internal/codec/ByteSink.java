package io.cdcwriter.internal.codec;

import io.cdcwriter.internal.memory.ArrayPool;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A growing run of little-endian bytes in a pooled array. */
public final class ByteSink {
  private static final VarHandle SHORTS = view(short[].class);
  private static final VarHandle INTS = view(int[].class);
  private static final VarHandle LONGS = view(long[].class);
  private static final byte[] NONE = {};

  private final ArrayPool pool;
  private byte[] array;
  private int size;

  public ByteSink(ArrayPool pool, long expectedBytes) {
    this.pool = pool;
    // An estimate is no reason to take a huge array.
    this.array = pool.bytes((int) Math.min(expectedBytes, 1 << 24));
  }

  private static VarHandle view(Class<?> arrayClass) {
    return MethodHandles.byteArrayViewVarHandle(arrayClass, ByteOrder.LITTLE_ENDIAN);
  }

  public int size() {
    return size;
  }

  /** Returns the backing array, which is valid until more is written. */
  public byte[] array() {
    return array;
  }

  /** Drops the bytes past this size, or takes in those written straight into reserved room. */
  public void resize(int newSize) {
    size = newSize;
  }

  /** Makes room for more bytes, and returns the backing array. */
  public byte[] reserve(long more) throws BadValueException {
    if (more > array.length - size) {
      grow(more);
    }
    return array;
  }

  private void grow(long more) throws BadValueException {
    if (size + more > Limits.COLUMN_BYTES) {
      throw Limits.columnFull();
    }
    byte[] larger = pool.bytes((int) (size + more));
    System.arraycopy(array, 0, larger, 0, size);
    pool.recycle(array);
    array = larger;
  }

  public void putByte(int value) throws BadValueException {
    reserve(1)[size++] = (byte) value;
  }

  public void putInt(int value) throws BadValueException {
    INTS.set(reserve(4), size, value);
    size += 4;
  }

  public void putLong(long value) throws BadValueException {
    LONGS.set(reserve(8), size, value);
    size += 8;
  }

  /** Writes a signed number in 1, 2, 4, 8, 16 or 32 bytes. */
  public void put(long value, int width) throws BadValueException {
    if (width == 8) {
      putLong(value);
    } else if (width == 4) {
      putInt((int) value);
    } else if (width == 1) {
      putByte((int) value);
    } else if (width == 2) {
      SHORTS.set(reserve(2), size, (short) value);
      size += 2;
    } else {
      putLong(value);
      for (int written = 8; written < width; written += 8) {
        putLong(value >> 63);
      }
    }
  }

  /** Writes each number as {@link #put(long, int)} does. */
  public void putAll(long[] values, int from, int to, int width) throws BadValueException {
    byte[] room = reserve((long) width * (to - from));
    int at = size;
    if (width == 8) {
      ByteBuffer.wrap(room, at, 8 * (to - from))
          .order(ByteOrder.LITTLE_ENDIAN)
          .asLongBuffer()
          .put(values, from, to - from);
    } else if (width == 4) {
      for (int i = from; i < to; i++) {
        INTS.set(room, at + 4 * (i - from), (int) values[i]);
      }
    } else {
      for (int i = from; i < to; i++) {
        put(values[i], width);
      }
    }
    size = at + width * (to - from);
  }

  public void put(BigInteger value, int width) throws BadValueException {
    put(value.longValue(), Math.min(width, 8));
    for (int written = 8; written < width; written += 8) {
      putLong(value.shiftRight(8 * written).longValue());
    }
  }

  public void putVarInt(int value) throws BadValueException {
    int rest = value;
    for (; rest >= 0x80; rest >>>= 7) {
      putByte(rest | 0x80);
    }
    putByte(rest);
  }

  public void putBytes(byte[] bytes) throws BadValueException {
    putBytes(bytes, 0, bytes.length);
  }

  public void putBytes(byte[] bytes, int from, int to) throws BadValueException {
    System.arraycopy(bytes, from, reserve(to - from), size, to - from);
    size += to - from;
  }

  public void putZeros(int count) throws BadValueException {
    Arrays.fill(reserve(count), size, size + count, (byte) 0);
    size += count;
  }

  /** Returns the int at this position, counted in ints. */
  public int intAt(int index) {
    return (int) INTS.get(array, 4 * index);
  }

  /** Returns the long at this position, counted in longs. */
  public long longAt(int index) {
    return (long) LONGS.get(array, 8 * index);
  }

  public void writeTo(OutputStream out) throws IOException {
    out.write(array, 0, size);
  }

  public void release() {
    pool.recycle(array);
    array = NONE;
    size = 0;
  }
}
