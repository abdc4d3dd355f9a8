package io.cdcwriter.bench;

import io.cdcwriter.cli.ClickHouse;
import io.cdcwriter.testkit.ClickHouseServer;

/** Gives the contenders their way into the testkit's server. */
final class Logins {
  private Logins() {}

  static ClickHouse of(ClickHouseServer server) {
    return new ClickHouse(server.url(), server.user(), server.password());
  }
}
