package io.cdcwriter.internal.codec;

import static java.nio.charset.StandardCharsets.US_ASCII;

/** ASCII text in an array, as Native has it: one byte for the length, then the characters. */
public final class ShortText {
  public static final int MAX_LENGTH = 127;

  private ShortText() {}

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

  public static long hash(byte[] bytes, int from, int to) {
    long hash = 0;
    for (int i = from; i < to; i++) {
      hash = (hash + bytes[i]) * 0x9E3779B97F4A7C15L;
    }
    return hash;
  }
}
