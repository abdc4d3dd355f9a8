package io.cdcwriter.cli;

import java.util.Objects;
import java.util.function.Function;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The runnable jar's entry point. */
@Command(
    name = "cdc-writer",
    description = "Load, inspect, verify and mend ClickHouse tables.",
    footer = {
      "",
      "The server is the one at CLICKHOUSE_URL, with CLICKHOUSE_USER and CLICKHOUSE_PASSWORD."
    })
public final class Cli {
  /** The exit code of a command that could not do its work. 1 means that it found something. */
  static final int FAILED = 2;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  private Cli() {}

  public static void main(String[] args) {
    System.exit(run(Shell.system(), args));
  }

  static int run(Shell shell, String... args) {
    return execute(commands(new Cli(), shell, ClickHouse::existing), shell, args);
  }

  /**
   * Returns the commands under the given root.
   *
   * @param replayServer finds the server for {@code replay}, which needs no table to be there
   */
  public static CommandLine commands(
      Object root, Shell shell, Function<Shell, ClickHouse> replayServer) {
    return new CommandLine(root)
        .addSubcommand(new Load(shell))
        .addSubcommand(new Replay(shell, replayServer))
        .addSubcommand(new Rebuild(shell))
        .addSubcommand(new Inspect(shell))
        .addSubcommand(new Verify(shell))
        .addSubcommand(new Explain(shell))
        .addSubcommand(new Migrate(shell));
  }

  /** Runs one of the commands, and returns its exit code. A failure is told in one line. */
  public static int execute(CommandLine commands, Shell shell, String... args) {
    int exitCode =
        commands
            .setOut(shell.out())
            .setErr(shell.err())
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setParameterExceptionHandler(
                (e, given) -> {
                  String command = e.getCommandLine().getCommandSpec().qualifiedName();
                  return fail(commands, shell, e.getMessage() + ". Try: " + command + " --help");
                })
            .setExecutionExceptionHandler(
                (e, command, parsed) -> {
                  LoggerFactory.getLogger(Cli.class).error("The command failed", e);
                  return fail(
                      commands, shell, Objects.requireNonNullElse(e.getMessage(), e.toString()));
                })
            .execute(args);
    shell.out().flush();
    return exitCode;
  }

  private static int fail(CommandLine commands, Shell shell, String message) {
    shell.tell(commands.getCommandName() + ": " + message);
    return FAILED;
  }
}
