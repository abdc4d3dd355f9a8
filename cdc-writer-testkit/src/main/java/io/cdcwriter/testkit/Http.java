package io.cdcwriter.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * The little of HTTP/1.1 that the proxy needs. It works on bare sockets, because HTTP libraries
 * exist to prevent the faults that it must cause.
 */
final class Http {
  private static final List<String> FRAMING =
      List.of("Content-Length", "Transfer-Encoding", "Expect", "Connection", "Keep-Alive");

  private Http() {}

  static Map<String, String> headers(Map<String, String> entries) {
    Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    headers.putAll(entries);
    return headers;
  }

  static String readLine(InputStream in) throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int b = in.read(); b != '\n'; b = in.read()) {
      if (b < 0) {
        throw new EOFException("The peer closed the connection");
      }
      line.write(b);
    }
    return line.toString(ISO_8859_1).stripTrailing();
  }

  static Map<String, String> readHeaders(InputStream in) throws IOException {
    Map<String, String> headers = headers(Map.of());
    for (String line = readLine(in); !line.isEmpty(); line = readLine(in)) {
      String[] parts = line.split(":", 2);
      if (parts.length != 2) {
        throw new IOException("A header has no colon");
      }
      headers.put(parts[0], parts[1].strip());
    }
    return headers;
  }

  /** Renders a message's head, for a body of this length whatever its framing was. */
  static byte[] head(String startLine, Map<String, String> headers, int length, boolean last) {
    Map<String, String> sent = headers(headers);
    FRAMING.forEach(sent::remove);
    sent.put("Content-Length", Integer.toString(length));
    sent.put("Connection", last ? "close" : "keep-alive");
    StringBuilder head = new StringBuilder(startLine).append("\r\n");
    sent.forEach((name, value) -> head.append(name).append(": ").append(value).append("\r\n"));
    return head.append("\r\n").toString().getBytes(ISO_8859_1);
  }

  static Map<String, String> decodeQuery(String query) {
    Map<String, String> parameters = new LinkedHashMap<>();
    for (String pair : query.split("&", -1)) {
      if (!pair.isEmpty()) {
        String[] parts = pair.split("=", 2);
        parameters.put(
            URLDecoder.decode(parts[0], UTF_8),
            parts.length == 1 ? "" : URLDecoder.decode(parts[1], UTF_8));
      }
    }
    return parameters;
  }

  static String encodeQuery(Map<String, String> parameters) {
    StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");
    parameters.forEach(
        (name, value) ->
            query.add(URLEncoder.encode(name, UTF_8) + "=" + URLEncoder.encode(value, UTF_8)));
    return query.toString();
  }
}
