package io.cdcwriter.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** UTF-8 that never puts a stand-in for what it cannot convert, as {@link String} does. */
public final class Utf8 {
  private Utf8() {}

  /** Returns the encoded length, and refuses text that has no encoding. */
  public static long length(String text) throws BadValueException {
    long length = text.length();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c >= 0x80) {
        length += c < 0x800 ? 1 : 2;
        if (Character.isSurrogate(c) && Character.isBmpCodePoint(text.codePointAt(i++))) {
          throw new BadValueException(
              "the text has half of a surrogate pair, which UTF-8 cannot hold; send whole"
                  + " characters, or bytes");
        }
      }
    }
    return length;
  }

  /** Writes text whose {@link #length} is known. */
  public static void put(String text, long length, ByteSink sink) throws BadValueException {
    byte[] array = sink.reserve(length);
    int at = sink.size();
    for (int i = 0; i < text.length(); i++) {
      int c = text.charAt(i);
      if (c < 0x80) {
        array[at++] = (byte) c;
        continue;
      }
      if (c < 0x800) {
        array[at++] = (byte) (0xC0 | (c >> 6));
      } else {
        if (Character.isSurrogate((char) c)) {
          c = text.codePointAt(i++);
          array[at++] = (byte) (0xF0 | (c >> 18));
          array[at++] = (byte) (0x80 | ((c >> 12) & 0x3F));
        } else {
          array[at++] = (byte) (0xE0 | (c >> 12));
        }
        array[at++] = (byte) (0x80 | ((c >> 6) & 0x3F));
      }
      array[at++] = (byte) (0x80 | (c & 0x3F));
    }
    sink.resize(at);
  }

  /** Returns null if the bytes are not UTF-8. */
  public static @Nullable String decode(byte[] bytes) {
    String text = new String(bytes, UTF_8);
    return text.indexOf('\uFFFD') < 0 || Arrays.equals(text.getBytes(UTF_8), bytes) ? text : null;
  }

  /** Returns the bytes of a byte[] or what remains in a ByteBuffer, and null for anything else. */
  public static byte @Nullable [] bytesOf(@Nullable Object value) {
    if (value instanceof ByteBuffer buffer) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.get(buffer.position(), bytes);
      return bytes;
    }
    return value instanceof byte[] bytes ? bytes : null;
  }
}
