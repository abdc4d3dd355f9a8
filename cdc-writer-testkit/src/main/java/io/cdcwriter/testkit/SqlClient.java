package io.cdcwriter.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;

/** SQL over HTTP, sharing no code with the writer that it checks. */
final class SqlClient {
  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .connectTimeout(Duration.ofSeconds(10))
          // No worker threads, which a test for leaked threads would count.
          .executor(Runnable::run)
          .build();
  private final String url;
  private final String authorization;

  SqlClient(String url, String user, String password) {
    this.url = url;
    this.authorization =
        "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
  }

  String query(String sql) {
    return post(Map.of(), sql.getBytes(UTF_8));
  }

  String post(Map<String, String> parameters, byte[] body) {
    Map<String, String> all = new HashMap<>(parameters);
    all.putIfAbsent("wait_end_of_query", "1"); // Or a late error would come with status 200.
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(url + "/" + Http.encodeQuery(all)))
            .header("Authorization", authorization)
            .timeout(Duration.ofMinutes(5))
            .POST(HttpRequest.BodyPublishers.ofByteArray(body))
            .build();
    try {
      HttpResponse<String> reply = http.send(request, HttpResponse.BodyHandlers.ofString(UTF_8));
      if (reply.statusCode() != 200
          || reply.headers().firstValue("X-ClickHouse-Exception-Code").isPresent()) {
        throw new IllegalStateException(reply.body().strip());
      }
      return reply.body();
    } catch (IOException e) {
      throw new UncheckedIOException("No answer from ClickHouse at " + url, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while waiting for ClickHouse", e);
    }
  }
}
