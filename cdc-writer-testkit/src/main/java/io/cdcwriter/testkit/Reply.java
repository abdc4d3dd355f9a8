package io.cdcwriter.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Collections;
import java.util.Map;

/** An HTTP reply, from the server or made up. Immutable. */
public final class Reply {
  private final int status;
  private final Map<String, String> headers;
  final byte[] body;

  Reply(int status, Map<String, String> headers, byte[] body) {
    this.status = status;
    this.headers = Collections.unmodifiableMap(Http.headers(headers));
    this.body = body;
  }

  /** A page such as a load balancer sends, with none of ClickHouse's headers. */
  public static Reply page(int status) {
    String html = "<html><body><h1>" + status + "</h1></body></html>\n";
    return new Reply(status, Map.of("Content-Type", "text/html"), html.getBytes(UTF_8));
  }

  /** An error as ClickHouse sends it, with HTTP status 500. */
  public static Reply error(int code, String message) {
    return new Reply(
        500,
        Map.of(
            "Content-Type", "text/plain; charset=UTF-8",
            "X-ClickHouse-Exception-Code", Integer.toString(code),
            "X-ClickHouse-Query-Id", "made-up",
            "X-ClickHouse-Server-Display-Name", "fault-proxy"),
        ("Code: " + code + ". DB::Exception: " + message + "\n").getBytes(UTF_8));
  }

  public int status() {
    return status;
  }

  /** Returns the headers, whose names match in any case. */
  public Map<String, String> headers() {
    return headers;
  }

  /** Returns the body, without chunk framing but still compressed if it was sent so. */
  public byte[] body() {
    return body.clone();
  }

  public Reply withStatus(int status) {
    return new Reply(status, headers, body);
  }

  public Reply withHeader(String name, String value) {
    Map<String, String> changed = Http.headers(headers);
    changed.put(name, value);
    return new Reply(status, changed, body);
  }

  public Reply withBody(byte[] body) {
    return new Reply(status, headers, body.clone());
  }
}
