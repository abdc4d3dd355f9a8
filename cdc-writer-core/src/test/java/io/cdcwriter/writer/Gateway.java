package io.cdcwriter.writer;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;

/** Serves ClickHouse under {@code /click/house}, to clients that have the gateway's own login. */
final class Gateway implements AutoCloseable {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final TestDatabase db;
  private final String authorization;
  private final HttpServer server;

  Gateway(TestDatabase db, String authorization) throws IOException {
    this.db = db;
    this.authorization = authorization;
    server =
        HttpServer.create(new InetSocketAddress(InetAddress.getAllByName(Relay.HOST)[0], 0), 0);
    server.createContext("/click/house", this::serve);
    server.start();
  }

  static String basic(String user, String password) {
    byte[] login = (user + ":" + password).getBytes(StandardCharsets.UTF_8);
    return "Basic " + Base64.getEncoder().encodeToString(login);
  }

  String url(String path) {
    return "http://" + Relay.HOST + ":" + server.getAddress().getPort() + path;
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      byte[] body = exchange.getRequestBody().readAllBytes();
      if (!List.of(authorization).equals(exchange.getRequestHeaders().get("Authorization"))) {
        exchange.sendResponseHeaders(401, -1);
        return;
      }
      HttpRequest.Builder request =
          HttpRequest.newBuilder(
                  URI.create(db.url() + "?" + exchange.getRequestURI().getRawQuery()))
              .header("Authorization", basic(db.user(), db.password()))
              .POST(HttpRequest.BodyPublishers.ofByteArray(body));
      exchange
          .getRequestHeaders()
          .forEach(
              (name, values) -> {
                if (passes(name)) {
                  request.header(name, values.get(0));
                }
              });
      HttpResponse<byte[]> reply =
          HTTP.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
      reply.headers().map().entrySet().stream()
          .filter(header -> passes(header.getKey()))
          .forEach(header -> exchange.getResponseHeaders().put(header.getKey(), header.getValue()));
      exchange.sendResponseHeaders(reply.statusCode(), 0);
      exchange.getResponseBody().write(reply.body());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static boolean passes(String header) {
    return header.matches("(?i)X-ClickHouse-.*|Content-Type");
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
