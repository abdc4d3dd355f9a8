package io.cdcwriter.cli;

import java.util.Arrays;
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
    description = "Load, inspect, verify and repair ClickHouse tables.",
    synopsisSubcommandLabel = "COMMAND",
    footer = {
      "",
      "The server is the one at CLICKHOUSE_URL, with CLICKHOUSE_USER and CLICKHOUSE_PASSWORD.",
      "The source is the database at SOURCE_URL, with SOURCE_USER and SOURCE_PASSWORD.",
      "The exit code is 0 if all is fine, 1 if something was found, and 2 on failure."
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
        .addSubcommand(new RepairCommand(shell))
        .addSubcommand(new Explain(shell))
        .addSubcommand(new Migrate(shell))
        .addSubcommand(
            new CommandLine(new DeadLetters())
                .addSubcommand(new ListLetters(shell))
                .addSubcommand(new ReplayLetters(shell)));
  }

  /** Runs one of the commands, and returns its exit code. A failure is told in one line. */
  public static int execute(CommandLine commands, Shell shell, String... args) {
    if (Arrays.stream(args).anyMatch(Passwords::isInArgument)) {
      return fail(
          commands,
          shell,
          "An argument holds a password, which other users of this machine can see."
              + " Set SOURCE_PASSWORD or CLICKHOUSE_PASSWORD instead.");
    }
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
        .setExecutionExceptionHandler((e, command, parsed) -> fail(commands, shell, describe(e)));
    try {
      int exitCode = commands.execute(args);
      return shell.out().checkError()
          ? fail(commands, shell, "The result could not be written to standard output")
          : exitCode;
    } catch (Error e) {
      // The JVM would exit with 1, which says that the command did its work.
      return fail(commands, shell, e.getClass().getSimpleName() + ": " + describe(e));
    }
  }

  /** Returns a failure's message, and logs its stack trace for whoever has turned logs on. */
  static String describe(Throwable failure) {
    LoggerFactory.getLogger(Cli.class).error("The command failed", failure);
    return Objects.requireNonNullElse(failure.getMessage(), failure.toString());
  }

  private static int fail(CommandLine commands, Shell shell, String message) {
    shell.tell(commands.getCommandName() + ": " + message);
    return FAILED;
  }
}
