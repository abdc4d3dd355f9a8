package io.cdcwriter.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.TestDatabase;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/** A program in a JVM of its own, with the jars that its project got outside the reactor. */
final class Program implements AutoCloseable {
  /** Where the build has put the projects. */
  static final Path PROJECTS = Path.of("target", "projects");

  static final Path RECIPES = PROJECTS.resolve("recipes");

  private static final long PATIENCE_MINUTES = 4;

  private final Path log;
  private final Process process;

  /** The command is what follows the class path: options, a main class and its arguments. */
  Program(Path classes, String jars, TestDatabase db, String... command) throws IOException {
    List<String> line = new ArrayList<>();
    line.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    line.addAll(List.of("-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"));
    line.add(classes + File.pathSeparator + jars);
    line.addAll(List.of(command));
    log = Files.createTempFile(Path.of("target"), "program", ".log");
    ProcessBuilder builder =
        new ProcessBuilder(line).redirectErrorStream(true).redirectOutput(log.toFile());
    builder.environment().put("CLICKHOUSE_USER", db.user());
    builder.environment().put("CLICKHOUSE_PASSWORD", db.password());
    process = builder.start();
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
  }

  static Program recipe(String name, TestDatabase db, String... command) throws IOException {
    Path target = RECIPES.resolve(name).resolve("target");
    String jars = target.resolve("dependency") + File.separator + "*";
    return new Program(target.resolve("classes"), jars, db, command);
  }

  /** Waits for the assertion to pass, for as long as the program runs. */
  void await(Callable<?> assertion) throws Exception {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(PATIENCE_MINUTES);
    while (true) {
      try {
        assertion.call();
        return;
      } catch (AssertionError e) {
        if (!process.isAlive() || System.nanoTime() - deadline > 0) {
          throw new AssertionError("See " + log, e);
        }
      }
      Thread.sleep(100);
    }
  }

  /** Waits for the program to end with this exit code, and returns what it printed. */
  String awaitExit(int code) throws IOException, InterruptedException {
    assertThat(process.waitFor(PATIENCE_MINUTES, TimeUnit.MINUTES))
        .as("ended; see " + log)
        .isTrue();
    assertThat(process.exitValue()).as("exit code; see " + log).isEqualTo(code);
    return output();
  }

  /** Waits for the program to fail, and returns the last line that it printed. */
  String awaitFailure() throws IOException, InterruptedException {
    List<String> lines = awaitExit(1).lines().toList();
    return lines.get(lines.size() - 1);
  }

  /**
   * Freezes the program with STOP, as a long pause of its JVM would, or lets it go on with CONT.
   */
  void signal(String name) throws IOException, InterruptedException {
    Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start();
    assertThat(kill.waitFor()).isZero();
  }

  String output() throws IOException {
    return Files.readString(log);
  }

  /** Kills the program. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
