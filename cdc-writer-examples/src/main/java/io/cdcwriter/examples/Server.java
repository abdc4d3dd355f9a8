package io.cdcwriter.examples;

import io.cdcwriter.cli.ClickHouse;
import io.cdcwriter.cli.Shell;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.Command;

/** Keeps a scratch ClickHouse running, for the commands that need tables to be there. */
@Command(
    name = "server",
    description = "Start a ClickHouse to try things on. Its data ends with it.")
final class Server implements Callable<Integer> {
  private final Shell shell;

  Server(Shell shell) {
    this.shell = shell;
  }

  @Override
  public Integer call() throws InterruptedException {
    if (ClickHouse.isGiven(shell)) {
      throw new IllegalStateException("CLICKHOUSE_URL names a server. Unset it to start another.");
    }
    shell.out().println("export CLICKHOUSE_URL=" + Servers.any(shell).url());
    shell.tell("Run that line in another terminal. Ctrl-C ends the server and deletes its data.");
    new CountDownLatch(1).await();
    return 0;
  }
}
