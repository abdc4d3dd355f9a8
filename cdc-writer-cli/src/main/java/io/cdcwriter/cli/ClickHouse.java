package io.cdcwriter.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.clickhouse.client.api.ClickHouseException;
import com.clickhouse.client.api.Client;
import com.clickhouse.client.api.ConnectionInitiationException;
import com.clickhouse.client.api.query.QuerySettings;
import com.clickhouse.data.ClickHouseFormat;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;

/** The server that a command works on. */
public record ClickHouse(String url, String user, String password) {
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

  /** Returns a builder of ClickHouse's own clients for this server. */
  public Client.Builder client() {
    return new Client.Builder()
        .addEndpoint(url)
        .setUsername(user)
        .setPassword(password)
        .setConnectTimeout(10, ChronoUnit.SECONDS);
  }

  /** Runs a statement, and returns its result's lines, tab-separated and escaped. */
  public List<String> rows(String sql) {
    QuerySettings settings =
        new QuerySettings().setFormat(ClickHouseFormat.TabSeparated).waitEndOfQuery(true);
    try (Client client = client().retryOnFailures().build();
        InputStream result = client.query(sql, settings).join().getInputStream()) {
      return new String(result.readAllBytes(), UTF_8).lines().toList();
    } catch (IOException e) {
      throw new UncheckedIOException("No answer from ClickHouse at " + url, e);
    }
  }

  /** A writer would outwait a server that is down, but at the start a typo is more likely. */
  private void check() {
    try {
      writer(); // Refuses a malformed URL without printing it, as it may hold a password.
      rows("SELECT 1");
    } catch (ConnectionInitiationException e) {
      throw new IllegalStateException("Nothing answers at " + url + ". Check CLICKHOUSE_URL.", e);
    } catch (ClickHouseException | IllegalArgumentException e) {
      throw new IllegalStateException(
          "Check CLICKHOUSE_URL, CLICKHOUSE_USER and CLICKHOUSE_PASSWORD: "
              + String.valueOf(e.getMessage()).lines().findFirst().orElse(""),
          e);
    }
  }

  /** Leaves out the password. */
  @Override
  public String toString() {
    return url;
  }
}
