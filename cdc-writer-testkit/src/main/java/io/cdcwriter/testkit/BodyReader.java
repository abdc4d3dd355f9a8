package io.cdcwriter.testkit;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;

/** Reads a body of known length or in chunks, and can pause part of the way through. */
final class BodyReader {
  private final InputStream in;
  private final ByteArrayOutputStream body = new ByteArrayOutputStream();
  private boolean moreChunks;
  private int remaining;

  BodyReader(InputStream in, Map<String, String> headers) {
    this.in = in;
    moreChunks = "chunked".equalsIgnoreCase(headers.get("Transfer-Encoding"));
    remaining = moreChunks ? 0 : Integer.parseInt(headers.getOrDefault("Content-Length", "0"));
  }

  static boolean isFramed(Map<String, String> headers) {
    return headers.containsKey("Transfer-Encoding") || headers.containsKey("Content-Length");
  }

  byte[] readAll() throws IOException {
    return readUpTo(Integer.MAX_VALUE);
  }

  /** Returns the body from its start, up to this many bytes. */
  byte[] readUpTo(int limit) throws IOException {
    while (body.size() < limit && (remaining > 0 || nextChunk())) {
      byte[] bytes = in.readNBytes(Math.min(remaining, limit - body.size()));
      if (bytes.length == 0) {
        throw new EOFException("The body was cut");
      }
      body.writeBytes(bytes);
      remaining -= bytes.length;
    }
    return body.toByteArray();
  }

  private boolean nextChunk() throws IOException {
    if (!moreChunks) {
      return false;
    }
    if (body.size() > 0) {
      Http.readLine(in); // The end of the chunk before.
    }
    try {
      remaining = Integer.parseInt(Http.readLine(in).split(";", 2)[0], 16);
    } catch (NumberFormatException e) {
      throw new IOException("The chunk stream is broken", e);
    }
    if (remaining == 0) {
      Http.readHeaders(in);
      moreChunks = false;
    }
    return moreChunks;
  }
}
