package io.cdcwriter.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;

/** The real servers. Each request has a new connection, so none is stale after a restart. */
final class Upstream {
  private static final Pattern DATA_FOLLOWS = Pattern.compile("(?is).*?\\bFORMAT\\s+\\w+\\s");
  private static final long START_WAIT_NANOS = TimeUnit.SECONDS.toNanos(2);

  private final List<URI> servers;
  private final AtomicInteger turn = new AtomicInteger();
  private final Set<Socket> open = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  Upstream(List<URI> servers) {
    this.servers = servers;
  }

  /** Returns the servers in the order in which the next request tries them. */
  List<URI> nextRoute() {
    List<URI> route = new ArrayList<>(servers);
    Collections.rotate(route, -turn.getAndIncrement());
    return route;
  }

  List<URI> routeTo(int server) {
    return List.of(servers.get(server));
  }

  private Call connect(List<URI> route) throws IOException {
    for (URI server : route.subList(0, route.size() - 1)) {
      try {
        return new Call(server);
      } catch (ConnectException e) {
        // It is down, so the next one gets the request.
      }
    }
    return new Call(route.get(route.size() - 1));
  }

  Reply send(List<URI> route, Request request) throws IOException {
    try (Call call = connect(route)) {
      call.start(request, request.body.length);
      return call.reply();
    }
  }

  /** Sends half of the body and hangs up. */
  void sendCut(List<URI> route, Request request) throws IOException {
    try (Call call = connect(route)) {
      call.start(request, request.body.length / 2);
    }
  }

  Reply sendAround(List<URI> route, Request request, Runnable action) throws IOException {
    int sqlBytes = sqlBytesBeforeData(request);
    try (Call call = connect(route)) {
      if (sqlBytes < 0) {
        call.start(request, request.body.length);
        action.run();
        return call.reply();
      }
      String id = request.headers().get("X-ClickHouse-Query-Id");
      if (id == null) {
        id = request.parameters().getOrDefault("query_id", UUID.randomUUID().toString());
      }
      // The server buffers max_query_size bytes before it starts, which a small insert never fills.
      Request eager =
          request
              .withParameter("query_id", id)
              .withParameter("max_query_size", Integer.toString(sqlBytes + 2));
      int last = request.body.length - 1;
      call.start(eager, last);
      awaitRunning(request, id, call);
      action.run();
      call.socket.getOutputStream().write(request.body[last]);
      return call.reply();
    }
  }

  /** Returns the length of an insert's SQL, or -1 if no data follows that could be held back. */
  private static int sqlBytesBeforeData(Request request) {
    if (!request.isInsert() || request.body.length == 0) {
      return -1;
    }
    if (request.parameter("query") != null) {
      return request.sql().getBytes(UTF_8).length;
    }
    Matcher sql = DATA_FOLLOWS.matcher(new String(request.body, ISO_8859_1));
    return sql.lookingAt() ? sql.end() : -1;
  }

  /** The wait is limited, since a compressed insert cannot start without its last byte. */
  private void awaitRunning(Request insert, String id, Call call) throws IOException {
    Map<String, String> parameters = new LinkedHashMap<>(insert.parameters());
    parameters.keySet().retainAll(Set.of("user", "password"));
    parameters.put("param_id", id);
    Map<String, String> login = Http.headers(Map.of());
    for (String name : Set.of("Authorization", "X-ClickHouse-User", "X-ClickHouse-Key")) {
      login.computeIfAbsent(name, insert.headers()::get);
    }
    byte[] sql = "SELECT 1 FROM system.processes WHERE query_id = {id:String}".getBytes(UTF_8);
    Request probe = new Request("POST", insert.path(), parameters, login, sql);
    long deadline = System.nanoTime() + START_WAIT_NANOS;
    while (!call.hasAnswered() && System.nanoTime() - deadline < 0) {
      try (Call check = new Call(call.server)) {
        check.start(probe, sql.length);
        if (check.reply().body.length > 0) {
          return;
        }
      }
    }
  }

  void close() {
    closed = true;
    open.forEach(FaultProxy::closeQuietly);
  }

  private final class Call implements AutoCloseable {
    private final Socket plain = new Socket(Proxy.NO_PROXY);
    private Socket socket = plain;
    private final URI server;

    Call(URI server) throws IOException {
      this.server = server;
      try {
        open();
      } catch (IOException e) {
        close();
        throw e;
      }
    }

    void start(Request request, int bodyBytes) throws IOException {
      Map<String, String> headers = Http.headers(request.headers());
      headers.put("Host", server.getRawAuthority());
      String target =
          server.getRawPath().replaceFirst("/$", "")
              + request.path()
              + Http.encodeQuery(request.parameters());
      String line = request.method() + " " + target + " HTTP/1.1";
      socket.getOutputStream().write(Http.head(line, headers, request.body.length, true));
      socket.getOutputStream().write(request.body, 0, bodyBytes);
    }

    private void open() throws IOException {
      open.add(plain);
      if (closed) {
        throw new IOException("The proxy is closed");
      }
      boolean tls = server.getScheme().equals("https");
      int port = server.getPort() >= 0 ? server.getPort() : tls ? 443 : 80;
      plain.setTcpNoDelay(true);
      plain.connect(new InetSocketAddress(server.getHost(), port));
      if (tls) {
        SSLSocketFactory factory = (SSLSocketFactory) SSLSocketFactory.getDefault();
        SSLSocket secure = (SSLSocket) factory.createSocket(plain, server.getHost(), port, true);
        SSLParameters parameters = secure.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        secure.setSSLParameters(parameters);
        socket = secure;
      }
    }

    boolean hasAnswered() throws IOException {
      return socket.getInputStream().available() > 0;
    }

    Reply reply() throws IOException {
      InputStream in = new BufferedInputStream(socket.getInputStream());
      int status = Integer.parseInt(Http.readLine(in).split(" ", 3)[1]);
      Map<String, String> headers = Http.readHeaders(in);
      byte[] body =
          BodyReader.isFramed(headers) ? new BodyReader(in, headers).readAll() : in.readAllBytes();
      return new Reply(status, headers, body);
    }

    @Override
    public void close() {
      FaultProxy.closeQuietly(plain);
      open.remove(plain);
    }
  }
}
