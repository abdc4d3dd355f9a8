package io.cdcwriter.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;

/**
 * One request in the hands of a {@link Fault}. If the fault returns without calling {@link #reply},
 * the client's connection is closed.
 */
public final class Exchange {
  /** How much of a body is read before the rules are tried, so that a fault can leave the rest. */
  static final int PREVIEW_BYTES = 64 * 1024;

  private final Socket client;
  private final Upstream upstream;
  private final CountDownLatch proxyClosed;
  private final BodyReader body;
  private volatile Request request;
  private List<URI> route;
  private boolean whole;
  private boolean replied;

  Exchange(Socket client, InputStream in, Upstream upstream, CountDownLatch proxyClosed)
      throws IOException {
    this.client = client;
    this.upstream = upstream;
    this.proxyClosed = proxyClosed;
    String[] line = Http.readLine(in).split(" ", 3);
    if (line.length != 3) {
      throw new IOException("Not an HTTP request");
    }
    Map<String, String> headers = Http.readHeaders(in);
    if (headers.containsKey("Expect")) {
      client.getOutputStream().write("HTTP/1.1 100 Continue\r\n\r\n".getBytes(ISO_8859_1));
    }
    // A client that takes this for its HTTP proxy names a host too, which is ignored.
    URI target = URI.create(line[1]);
    String path = Objects.requireNonNullElse(target.getRawPath(), "");
    body = new BodyReader(in, headers);
    request =
        new Request(
            line[0],
            path.isEmpty() ? "/" : path,
            Http.decodeQuery(Objects.requireNonNullElse(target.getRawQuery(), "")),
            headers,
            body.readUpTo(PREVIEW_BYTES));
    route = upstream.nextRoute();
  }

  /** Returns the request, having read all of its body. */
  public Request request() throws IOException {
    if (!whole) {
      Request head = request;
      request =
          new Request(
              head.method(), head.path(), head.parameters(), head.headers(), body.readAll());
      whole = true;
    }
    return request;
  }

  /** Chooses which of the proxy's servers, counted from 0, gets what is forwarded from now on. */
  public void routeTo(int server) {
    route = upstream.routeTo(server);
  }

  /** Sends a request to the server and returns its reply, which the client has not yet seen. */
  public Reply forward(Request request) throws IOException {
    return upstream.send(route, request);
  }

  /** Answers the client. */
  public void reply(Reply reply) throws IOException {
    write(reply, reply.body.length);
    replied = true;
  }

  Reply forward() throws IOException {
    return forward(request());
  }

  Reply forwardAround(Runnable action) throws IOException {
    return upstream.sendAround(route, request(), action);
  }

  void forwardCut() throws IOException {
    upstream.sendCut(route, request());
  }

  void replyCut(Reply reply) throws IOException {
    if (reply.body.length > 0) {
      write(reply, reply.body.length / 2);
    }
  }

  void reset() throws IOException {
    client.setSoLinger(true, 0);
  }

  void stall() throws InterruptedIOException {
    try {
      proxyClosed.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  Request readSoFar() {
    return request;
  }

  boolean keepsConnection() {
    return replied && !clientAskedToClose();
  }

  private boolean clientAskedToClose() {
    return "close".equalsIgnoreCase(request.headers().get("Connection"));
  }

  private void write(Reply reply, int bodyBytes) throws IOException {
    request(); // Unread bytes would be taken for the next request.
    String line = "HTTP/1.1 " + reply.status() + (reply.status() == 200 ? " OK" : " Error");
    client
        .getOutputStream()
        .write(Http.head(line, reply.headers(), reply.body.length, clientAskedToClose()));
    client.getOutputStream().write(reply.body, 0, bodyBytes);
  }
}
