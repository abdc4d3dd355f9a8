package io.cdcwriter.cli;

import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Queue;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Reads a file's lines one at a time, skipping blank ones. Each is decoded by itself, so that one
 * damaged line does not hide the others.
 */
final class Lines implements Closeable {
  /** A line takes several times its size in heap on its way to the server. */
  private static final long MAX_BYTES = Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 32);

  private static final int MAX_AHEAD = 1 << 20;

  private final Queue<JsonLine> ahead = new ArrayDeque<>();
  private final InputStream in;
  private final byte[] buffer = new byte[1 << 16];
  private int position;
  private int end;
  private boolean afterCarriageReturn;
  private long number;
  private long bytesRead;

  Lines(InputStream in) {
    this.in = in;
  }

  /** Opens the file, or standard input for {@code -}. */
  static Lines open(String file, Shell shell) throws IOException {
    return new Lines(file.equals("-") ? shell.in() : new FileInputStream(file));
  }

  /** Returns the next line that is not blank, or null at the end. */
  @Nullable JsonLine next() throws IOException {
    return ahead.isEmpty() ? read() : ahead.remove();
  }

  /**
   * Whether the field names of a coming line pass the test, or there is no line to tell by. A pipe
   * can be read only once and need not end, so it also says so after a megabyte.
   */
  boolean anyAhead(Predicate<Collection<String>> test) throws IOException {
    boolean found = ahead.stream().map(JsonLine::fields).anyMatch(test);
    while (!found && bytesRead < MAX_AHEAD) {
      JsonLine line = read();
      if (line == null) {
        return ahead.isEmpty();
      }
      ahead.add(line);
      found = test.test(line.fields());
    }
    return true;
  }

  private @Nullable JsonLine read() throws IOException {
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
    bytesRead += line.size();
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
