package io.cdcwriter.internal.codec.column;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.internal.codec.type.ColumnType;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Reads the primitives of a Native stream. It allocates only for bytes that really arrive. */
final class NativeInput {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final InputStream in;
  private final byte[] buffer;
  private int at;
  private int end;

  NativeInput(InputStream in) {
    this.in = in;
    this.buffer = new byte[1 << 14];
  }

  NativeInput(byte[] bytes) {
    this.in = InputStream.nullInputStream();
    this.buffer = bytes;
    this.end = bytes.length;
  }

  boolean hasMore() throws IOException {
    if (at == end) {
      at = 0;
      end = Math.max(0, in.read(buffer));
    }
    return at < end;
  }

  int readByte() throws IOException {
    if (!hasMore()) {
      throw cut();
    }
    return buffer[at++] & 0xFF;
  }

  /** Reads a little-endian number of 1 to 8 bytes. */
  long readUnsigned(int width) throws IOException {
    if (end - at >= Long.BYTES) {
      at += width;
      return (long) LONGS.get(buffer, at - width) & (-1L >>> (64 - 8 * width));
    }
    long value = 0;
    for (int i = 0; i < width; i++) {
      value |= (long) readByte() << (8 * i);
    }
    return value;
  }

  long readSigned(int width) throws IOException {
    int unused = 64 - 8 * width;
    return (readUnsigned(width) << unused) >> unused;
  }

  /** Reads a number whose width is a multiple of 8. */
  BigInteger readBig(int width, boolean signed) throws IOException {
    long low = readUnsigned(Long.BYTES);
    if (width == Long.BYTES && (signed || low >= 0)) {
      return BigInteger.valueOf(low);
    }
    ByteBuffer bigEndian = ByteBuffer.allocate(width).putLong(width - Long.BYTES, low);
    for (int limb = width - 2 * Long.BYTES; limb >= 0; limb -= Long.BYTES) {
      bigEndian.putLong(limb, readUnsigned(Long.BYTES));
    }
    return signed ? new BigInteger(bigEndian.array()) : new BigInteger(1, bigEndian.array());
  }

  /** Reads a count that takes 8 bytes. */
  int readCount() throws IOException {
    return count(readUnsigned(8));
  }

  int readVarInt() throws IOException {
    long value = 0;
    for (int shift = 0; shift < 35; shift += 7) {
      int next = readByte();
      value |= (long) (next & 0x7F) << shift;
      if (next < 0x80) {
        return count(value);
      }
    }
    throw malformed("a count is too large");
  }

  private static int count(long value) throws IOException {
    if (value < 0 || value > Integer.MAX_VALUE) {
      throw malformed("a count is too large");
    }
    return (int) value;
  }

  byte[] readBytes(int length) throws IOException {
    int buffered = Math.min(length, end - at);
    byte[] rest = buffered == length ? null : in.readNBytes(length - buffered);
    if (rest != null && rest.length < length - buffered) {
      throw cut();
    }
    byte[] bytes = new byte[length];
    System.arraycopy(buffer, at, bytes, 0, buffered);
    at += buffered;
    if (rest != null) {
      System.arraycopy(rest, 0, bytes, buffered, rest.length);
    }
    return bytes;
  }

  String readString() throws IOException {
    return new String(readBytes(readVarInt()), UTF_8);
  }

  ColumnType readType() throws IOException {
    ColumnType type;
    try {
      type = ColumnType.parse(readString());
    } catch (IllegalArgumentException e) {
      throw malformed("a type is not well-formed");
    }
    if (!type.supported()) {
      throw new IOException("Values of type " + type + " cannot be read");
    }
    return type;
  }

  /** Reads the number by which a type says how it is laid out. */
  void expectLayout(long layout, String family) throws IOException {
    if (readUnsigned(8) != layout) {
      throw malformed(family + " has a layout that the query's settings should have ruled out");
    }
  }

  static IOException malformed(String cause) {
    return new IOException("The result is not in the Native format: " + cause);
  }

  private static EOFException cut() {
    return new EOFException("The result ends in the middle of a block");
  }
}
