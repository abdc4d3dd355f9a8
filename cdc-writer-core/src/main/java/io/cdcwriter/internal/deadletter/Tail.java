package io.cdcwriter.internal.deadletter;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.async.ByteArrayFeeder;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;

/**
 * What follows a file's last line break.
 *
 * @param start where it begins
 * @param end the file's size
 * @param torn whether it is a letter that a crash cut short, rather than a line that an editor left
 *     without a line break
 */
record Tail(long start, long end, boolean torn) {
  private static final int STEP = 8192;

  static Tail of(FileChannel file) throws IOException {
    long end = file.size();
    long start = lineStart(file, end);
    boolean torn =
        start < end
            && end - start <= LetterWriter.MAX_BYTES
            && isUnfinished(read(file, start, end));
    return new Tail(start, end, torn);
  }

  /** Returns the size of the file without a torn line. */
  long soundEnd() {
    return torn ? start : end;
  }

  private static long lineStart(FileChannel file, long end) throws IOException {
    for (long to = end; to > 0; to -= STEP) {
      long from = Math.max(0, to - STEP);
      byte[] bytes = read(file, from, to);
      for (int i = bytes.length - 1; i >= 0; i--) {
        if (bytes[i] == '\n') {
          return from + i + 1;
        }
      }
    }
    return 0;
  }

  private static boolean isUnfinished(byte[] line) throws IOException {
    // After a power cut, a file can have its new size and zeros in place of the data.
    int length = line.length;
    while (length > 0 && line[length - 1] == 0) {
      length--;
    }
    byte[] start = LetterWriter.START.getBytes(UTF_8);
    int shared = Math.min(length, start.length);
    if (!Arrays.equals(line, 0, shared, start, 0, shared)) {
      return false;
    }
    try (JsonParser json = LetterReader.JSON.createNonBlockingByteArrayParser()) {
      ((ByteArrayFeeder) json.getNonBlockingInputFeeder()).feedInput(line, 0, length);
      while (json.nextToken() != JsonToken.NOT_AVAILABLE) {
        if (json.getParsingContext().inRoot()) {
          return false;
        }
      }
      return true;
    } catch (JsonProcessingException e) {
      return false;
    }
  }

  private static byte[] read(FileChannel file, long from, long to) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(to - from));
    while (bytes.hasRemaining()) {
      if (file.read(bytes, from + bytes.position()) < 0) {
        throw new EOFException("The file became shorter while it was read");
      }
    }
    return bytes.array();
  }
}
