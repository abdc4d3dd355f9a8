package io.cdcwriter.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The small parts of a Native stream: counts, names and markers. */
public final class Wire {
  /** The only layout of LowCardinality. */
  public static final long DICTIONARY_VERSION = 1;

  /** The keys come with the block, and replace any earlier ones. The low byte is the index size. */
  public static final long DICTIONARY_FLAGS = 0x600;

  /** One discriminator for each row of a Variant. */
  public static final long VARIANT_BASIC = 0;

  public static final int VARIANT_NULL = 255;

  /** A Dynamic column as a list of types, an index for each row, and a column for each type. */
  public static final long DYNAMIC_FLATTENED = 3;

  public static final long JSON_AS_TEXT = 1;

  private Wire() {}

  /** Returns the bytes that an index takes when it has this many possible values. */
  public static int indexWidth(int values) {
    return values <= 1 << 8 ? 1 : values <= 1 << 16 ? 2 : 4;
  }

  /** Writes the sink's ints, each cut to the width, with a stand-in for those that are negative. */
  public static void writeIndexes(OutputStream out, ByteSink indexes, int width, int none)
      throws IOException {
    int count = indexes.size() / 4;
    ByteBuffer chunk =
        ByteBuffer.allocate(4 * Math.min(count, 2048)).order(ByteOrder.LITTLE_ENDIAN);
    for (int next = 0; next < count; ) {
      int at = 0;
      for (; at + 4 <= chunk.capacity() && next < count; next++, at += width) {
        // The next one overwrites the bytes past the width.
        chunk.putInt(at, indexes.intAt(next) < 0 ? none : indexes.intAt(next));
      }
      out.write(chunk.array(), 0, at);
    }
  }

  public static void writeLong(OutputStream out, long value) throws IOException {
    for (int shift = 0; shift < 64; shift += 8) {
      out.write((int) (value >>> shift));
    }
  }

  public static void writeVarInt(OutputStream out, int value) throws IOException {
    int rest = value;
    for (; rest >= 0x80; rest >>>= 7) {
      out.write(rest | 0x80);
    }
    out.write(rest);
  }

  public static int varIntSize(int value) {
    return (38 - Integer.numberOfLeadingZeros(value | 1)) / 7;
  }

  public static void writeString(OutputStream out, String text) throws IOException {
    byte[] bytes = text.getBytes(UTF_8);
    writeVarInt(out, bytes.length);
    out.write(bytes);
  }

  public static int stringSize(String text) {
    int length = text.getBytes(UTF_8).length;
    return varIntSize(length) + length;
  }
}
