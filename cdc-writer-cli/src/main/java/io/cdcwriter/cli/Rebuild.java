package io.cdcwriter.cli;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.connect.DebeziumWriter;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The way out for a mirror that has stopped at a change of its source. */
@Command(
    name = "rebuild",
    description = {
      "Let a Debezium mirror go on that has stopped at a change of its source's key or columns.",
      "Its writer rebuilds it on resuming, and keeps what it replaces under another name."
    })
final class Rebuild implements Callable<Integer> {
  private final Shell shell;

  @Parameters(paramLabel = "MIRROR", description = "The table, without its database.")
  String mirror = "";

  @Option(names = "--database", required = true, paramLabel = "DB", description = "Where it is.")
  String database = "";

  Rebuild(Shell shell) {
    this.shell = shell;
  }

  @Override
  public Integer call() throws IOException {
    try (CdcWriter cdc = ClickHouse.existing(shell).writer().build();
        DebeziumWriter debezium = DebeziumWriter.builder(cdc, database).build()) {
      debezium.rebuild(mirror);
    }
    shell
        .out()
        .printf(
            "%s will be rebuilt when its writer resumes. Then take a snapshot, if the stop asked for one.%n",
            mirror);
    return 0;
  }
}
