package io.cdcwriter.cli;

import static java.net.HttpURLConnection.HTTP_OK;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.CdcException;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** The server that a command works on. */
public record ClickHouse(String url, String user, String password) {
  private static final int CONNECT_MILLIS = 10_000;
  private static final int READ_MILLIS = 600_000;

  /** Returns the server at CLICKHOUSE_URL, for a command that works on the user's own tables. */
  public static ClickHouse existing(Shell shell) {
    Map<String, String> env = shell.env();
    if (!isGiven(shell)) {
      throw new IllegalStateException(
          "Set CLICKHOUSE_URL to the server that holds your tables, such as http://localhost:8123.");
    }
    ClickHouse server =
        new ClickHouse(
            env.getOrDefault("CLICKHOUSE_URL", ""),
            env.getOrDefault("CLICKHOUSE_USER", "default"),
            env.getOrDefault("CLICKHOUSE_PASSWORD", ""));
    server.check();
    return server;
  }

  public static boolean isGiven(Shell shell) {
    return !shell.env().getOrDefault("CLICKHOUSE_URL", "").isEmpty();
  }

  /** Returns a builder of writers for this server. */
  public ClickHouseCdc.Builder writer() {
    return ClickHouseCdc.builder().url(url).credentials(user, password);
  }

  /** Runs a statement, and returns its result's lines, tab-separated and escaped. */
  public List<String> rows(String sql) {
    String login = Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    try {
      URL address =
          URI.create(
                  url.replaceFirst("^\\w+://[^/]*$", "$0/")
                      + "?wait_end_of_query=1&default_format=TabSeparated")
              .toURL();
      HttpURLConnection http = (HttpURLConnection) address.openConnection(Proxy.NO_PROXY);
      http.setConnectTimeout(CONNECT_MILLIS);
      http.setReadTimeout(READ_MILLIS);
      http.setInstanceFollowRedirects(false);
      http.setRequestProperty("Authorization", "Basic " + login);
      http.setDoOutput(true);
      try (OutputStream body = http.getOutputStream()) {
        body.write(sql.getBytes(UTF_8));
      }
      int status = http.getResponseCode();
      try (InputStream body = status == HTTP_OK ? http.getInputStream() : http.getErrorStream()) {
        String text = body == null ? "" : new String(body.readAllBytes(), UTF_8);
        if (status != HTTP_OK) {
          throw new CdcException(
              ("HTTP " + status + " " + text.lines().findFirst().orElse("")).strip());
        }
        return text.lines().toList();
      }
    } catch (IOException e) {
      throw new UncheckedIOException("No answer from ClickHouse at " + url + ": " + e, e);
    }
  }

  /** A writer would outwait a server that is down, but at the start a typo is more likely. */
  private void check() {
    try {
      writer(); // Refuses a malformed URL without printing it, as it may hold a password.
      rows("SELECT 1");
    } catch (UncheckedIOException e) {
      throw new IllegalStateException(e.getMessage() + ". Check CLICKHOUSE_URL.", e);
    } catch (CdcException | IllegalArgumentException e) {
      throw new IllegalStateException(
          "Check CLICKHOUSE_URL, CLICKHOUSE_USER and CLICKHOUSE_PASSWORD: " + e.getMessage(), e);
    }
  }

  /** Leaves out the password. */
  @Override
  public String toString() {
    return url;
  }
}
