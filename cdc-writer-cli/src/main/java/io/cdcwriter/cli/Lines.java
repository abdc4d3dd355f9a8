package io.cdcwriter.cli;

import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a file's lines one at a time, skipping blank ones. Each is decoded by itself, so that one
 * damaged line does not hide the others.
 */
final class Lines implements Closeable {
  /** A line takes several times its size in heap on its way to the server. */
  private static final long MAX_BYTES = Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 32);

  private final InputStream in;
  private final byte[] buffer = new byte[1 << 16];
  private int position;
  private int end;
  private boolean afterCarriageReturn;
  private long number;

  Lines(InputStream in) {
    this.in = in;
  }

  /** Opens the file, or standard input for {@code -}. */
  static Lines open(String file, Shell shell) throws IOException {
    return new Lines(file.equals("-") ? shell.in() : new FileInputStream(file));
  }

  /** Returns the next line that is not blank, or null at the end. */
  @Nullable JsonLine next() throws IOException {
    while (hasMore()) {
      number++;
      JsonLine line = readLine();
      if (!line.isBlank()) {
        return line;
      }
    }
    return null;
  }

  private JsonLine readLine() throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    while (hasMore()) {
      int start = position;
      while (position < end && buffer[position] != '\n' && buffer[position] != '\r') {
        position++;
      }
      line.write(buffer, start, position - start);
      if (line.size() > MAX_BYTES) {
        throw new IOException(
            "Line " + number + " has more than " + MAX_BYTES + " bytes. Is it JSON lines?");
      }
      if (position < end) {
        afterCarriageReturn = buffer[position++] == '\r';
        break;
      }
    }
    return new JsonLine(number, line.toByteArray());
  }

  /** Fills the buffer if it is empty, and steps over the second half of a CRLF. */
  private boolean hasMore() throws IOException {
    if (position == end) {
      position = 0;
      end = in.read(buffer);
    }
    boolean skip = afterCarriageReturn && position < end && buffer[position] == '\n';
    afterCarriageReturn = false;
    if (skip) {
      position++;
      return hasMore();
    }
    return position < end;
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
