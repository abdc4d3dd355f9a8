package io.cdcwriter.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Runs {@link EncoderBenchmark}. */
@Command(name = "jmh", description = "Measure the encoder alone, type by type, with JMH.")
public final class Jmh implements Callable<Integer> {
  @Parameters(
      paramLabel = "OPTION",
      description = "JMH's own, after --, such as: -- -p values=DECIMAL -prof gc")
  List<String> options = new ArrayList<>();

  public Jmh() {}

  @Override
  public Integer call() throws CommandLineOptionException, RunnerException {
    CommandLineOptions given = new CommandLineOptions(options.toArray(String[]::new));
    new Runner(new OptionsBuilder().parent(given).shouldFailOnError(true).build()).run();
    return 0;
  }
}
