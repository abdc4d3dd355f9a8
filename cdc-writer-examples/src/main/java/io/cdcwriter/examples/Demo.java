package io.cdcwriter.examples;

import io.cdcwriter.cli.Shell;
import io.cdcwriter.testkit.ClickHouseServer;
import io.cdcwriter.testkit.TestDatabase;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** What {@code run} does without a command: plays each story in a scratch database. */
@Command(
    name = "run",
    description = {
      "Examples of cdc-writer. Without a command, it writes a change stream and shows three ways"
          + " in which plain inserts go wrong, in scratch databases.",
      ""
    },
    footer = {
      "",
      "The server is the one at CLICKHOUSE_URL, with CLICKHOUSE_USER and CLICKHOUSE_PASSWORD."
          + " Without it, a command that needs no table of yours starts one, with Docker or Python."
          + " JAVA_OPTS goes to the JVM."
    })
final class Demo implements Callable<Integer> {
  private final Shell shell;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  Demo(Shell shell) {
    this.shell = shell;
  }

  private static List<Story> stories() {
    return List.of(
        new ChangeStream(), new StaleOverwrite(), new MetadataStorm(), new NanDeadlock());
  }

  @Override
  public Integer call() {
    ClickHouseServer server = Servers.scratch(shell);
    for (Story story : stories()) {
      try (TestDatabase db = server.createDatabase()) {
        story.play(db, new Narrator(shell.out()));
      }
    }
    return 0;
  }
}
