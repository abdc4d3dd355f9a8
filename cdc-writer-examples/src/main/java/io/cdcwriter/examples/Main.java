package io.cdcwriter.examples;

import io.cdcwriter.bench.Bench;
import io.cdcwriter.bench.Jmh;
import io.cdcwriter.cli.Cli;
import io.cdcwriter.cli.Shell;
import picocli.CommandLine;

/** What the {@code run} script starts: the command line, the demos and the benchmarks. */
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    System.exit(run(Shell.system(), args));
  }

  static int run(Shell shell, String... args) {
    return Cli.execute(commands(shell), shell, args);
  }

  static CommandLine commands(Shell shell) {
    return Cli.commands(new Demo(shell), shell, Servers::any)
        .addSubcommand(new Postgres(shell))
        .addSubcommand(new Bench(shell, () -> Servers.scratch(shell)))
        .addSubcommand(new Jmh())
        .addSubcommand(new Server(shell));
  }
}
