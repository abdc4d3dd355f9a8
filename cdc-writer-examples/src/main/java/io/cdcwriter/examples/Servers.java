package io.cdcwriter.examples;

import io.cdcwriter.cli.ClickHouse;
import io.cdcwriter.cli.Shell;
import io.cdcwriter.testkit.ClickHouseServer;

/** Finds a server for the commands that need no table of the user's. */
final class Servers {
  private Servers() {}

  /** Returns the server at CLICKHOUSE_URL if that is set, or else one that ends with this JVM. */
  static ClickHouse any(Shell shell) {
    return ClickHouse.isGiven(shell) ? ClickHouse.existing(shell) : login(scratch(shell));
  }

  /** Returns the same server as {@link #any}, as the testkit's, which makes scratch databases. */
  static ClickHouseServer scratch(Shell shell) {
    if (!ClickHouse.isGiven(shell)) {
      shell.tell("Starting ClickHouse. The first start downloads it.");
    }
    return ClickHouseServer.shared();
  }

  static ClickHouse login(ClickHouseServer server) {
    return new ClickHouse(server.url(), server.user(), server.password());
  }
}
