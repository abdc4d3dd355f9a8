package io.cdcwriter.bench;

import com.clickhouse.client.api.Client;
import io.cdcwriter.cli.ClickHouse;
import io.cdcwriter.testkit.ClickHouseServer;
import java.time.temporal.ChronoUnit;

/** Gives the contenders their way into the testkit's server. */
final class Logins {
  private Logins() {}

  static ClickHouse of(ClickHouseServer server) {
    return new ClickHouse(server.url(), server.user(), server.password());
  }

  static Client.Builder client(ClickHouse server) {
    return new Client.Builder()
        .addEndpoint(server.url())
        .setUsername(server.user())
        .setPassword(server.password())
        .setConnectTimeout(10, ChronoUnit.SECONDS);
  }
}
