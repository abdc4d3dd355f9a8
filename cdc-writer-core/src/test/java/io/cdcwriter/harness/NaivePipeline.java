package io.cdcwriter.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.cdcwriter.Change;
import io.cdcwriter.testkit.harness.Pipeline;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;

/** What most people write first: a plain insert for each change, repeated if it fails. */
final class NaivePipeline implements Pipeline {
  private static final int ATTEMPTS = 5;

  private final HttpClient http;
  private final Target target;
  private long stored;

  NaivePipeline(HttpClient http, Target target) {
    this.http = http;
    this.target = target;
  }

  @Override
  public void accept(long offset, Change change) throws IOException, InterruptedException {
    Map<String, Object> row = new LinkedHashMap<>(change.row());
    row.put("_version", change.version().low());
    row.put("_deleted", change.operation() == Change.Operation.DELETE);
    String sql =
        "INSERT INTO %s (%s) VALUES (%s)"
            .formatted(
                target.table(),
                String.join(", ", row.keySet()),
                row.values().stream().map(NaivePipeline::literal).collect(joining(", ")));
    HttpRequest insert =
        HttpRequest.newBuilder(URI.create(target.url() + "/?async_insert=0"))
            .version(HttpClient.Version.HTTP_1_1)
            .header("X-ClickHouse-User", target.user())
            .header("X-ClickHouse-Key", target.password())
            .POST(HttpRequest.BodyPublishers.ofString(sql))
            .build();
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      if (succeeds(insert)) {
        stored = offset;
        return;
      }
    }
    throw new IOException("The insert keeps failing");
  }

  private boolean succeeds(HttpRequest insert) throws InterruptedException {
    try {
      return http.send(insert, HttpResponse.BodyHandlers.discarding()).statusCode() == 200;
    } catch (IOException e) {
      return false;
    }
  }

  private static String literal(Object value) {
    return value instanceof String text
        ? "unhex('" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "')"
        : String.valueOf(value);
  }

  @Override
  public void flush() {}

  @Override
  public long safeOffset() {
    return stored;
  }

  @Override
  public void close() {}
}
