package io.cdcwriter.internal.codec;

import static java.nio.charset.StandardCharsets.US_ASCII;

/** ASCII text in an array, as Native has it: one byte for the length, then the characters. */
public final class ShortText {
  public static final int MAX_LENGTH = 127;

  private ShortText() {}

  /**
   * Texts that follow one another in an array with nothing between them.
   *
   * @param places where each starts. A NULL is an empty text, and has the complement of its place
   */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  public record Run(byte[] bytes, long[] places, int from, int to) {
    public int start(int index) {
      return place(places[index]);
    }

    /** Returns 1 for a NULL, and otherwise 0. */
    public int nullBit(int index) {
      return (int) (places[index] >>> 63);
    }

    public boolean hasNull() {
      long all = 0;
      for (int i = from; i < to; i++) {
        all |= places[i];
      }
      return all < 0;
    }
  }

  /** Returns where a text or a NULL of a {@link Run} starts. */
  public static int place(long place) {
    return (int) (place ^ (place >> 63));
  }

  /** Returns the place of a text or a NULL that has moved on by so many bytes. */
  public static long moved(long place, int bytes) {
    return (place(place) + (long) bytes) ^ (place >> 63);
  }

  /** Writes short text, and returns false if it was not ASCII. */
  public static boolean write(String text, byte[] bytes, int at) {
    int length = text.length();
    int allBits = 0;
    bytes[at] = (byte) length;
    for (int i = 0; i < length; i++) {
      char c = text.charAt(i);
      allBits |= c;
      bytes[at + 1 + i] = (byte) c;
    }
    return allBits < 0x80;
  }

  public static String read(byte[] bytes, int at) {
    return new String(bytes, at + 1, bytes[at], US_ASCII);
  }

  public static int end(byte[] bytes, int at) {
    return at + 1 + bytes[at];
  }
}
