package io.cdcwriter.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.examples.bench.Bench;
import io.cdcwriter.examples.bench.Jmh;
import java.io.PrintWriter;
import java.util.Objects;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;

/** The command line behind the {@code run} script. */
public final class Main {
  /** The exit code of a command that could not do its work. 1 means that it found something. */
  private static final int FAILED = 2;

  private Main() {}

  public static void main(String[] args) {
    PrintWriter out = new PrintWriter(System.out, true, UTF_8);
    PrintWriter err = new PrintWriter(System.err, true, UTF_8);
    Shell shell = new Shell(System.getenv(), System.in, out, err, Boolean.getBoolean("terminal"));
    System.exit(run(shell, args));
  }

  private static CommandLine commands(Shell shell) {
    CommandLine commands = new CommandLine(new Demo(shell));
    commands.addSubcommand(new Load(shell));
    commands.addSubcommand(new Replay(shell));
    commands.addSubcommand(new Postgres(shell));
    commands.addSubcommand(new Inspect(shell));
    commands.addSubcommand(new Verify(shell));
    commands.addSubcommand(new Explain(shell));
    commands.addSubcommand(new Migrate(shell));
    commands.addSubcommand(new Bench(shell));
    commands.addSubcommand(new Jmh());
    commands.addSubcommand(new Server(shell));
    return commands;
  }

  static int run(Shell shell, String... args) {
    int exitCode =
        commands(shell)
            .setOut(shell.out())
            .setErr(shell.err())
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setParameterExceptionHandler(
                (e, given) -> {
                  String command = e.getCommandLine().getCommandSpec().qualifiedName();
                  return fail(shell, e.getMessage() + ". Try: " + command + " --help");
                })
            .setExecutionExceptionHandler(
                (e, command, parsed) -> {
                  LoggerFactory.getLogger(Main.class).error("The command failed", e);
                  return fail(shell, Objects.requireNonNullElse(e.getMessage(), e.toString()));
                })
            .execute(args);
    shell.out().flush();
    return exitCode;
  }

  private static int fail(Shell shell, String message) {
    shell.tell("run: " + message);
    return FAILED;
  }
}
