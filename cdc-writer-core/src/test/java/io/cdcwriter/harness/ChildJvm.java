package io.cdcwriter.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A JVM with a small heap, which reports in lines of a word and a number. */
final class ChildJvm implements AutoCloseable {
  private static final long PATIENCE_SECONDS = 600;

  private final Path output;
  private final Process process;

  ChildJvm(Path directory, Class<?> main, Object... arguments) throws IOException {
    this(directory, List.of("-Xmx256m", "-XX:+UseSerialGC"), main, arguments);
  }

  ChildJvm(Path directory, List<String> heap, Class<?> main, Object... arguments)
      throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(heap);
    command.addAll(List.of("-XX:+ExitOnOutOfMemoryError", "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    for (Object argument : arguments) {
      command.add(argument.toString());
    }
    output = Files.createTempFile(directory, "child", ".log");
    process =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
  }

  /** Called in the child. */
  static void report(String word, long number) {
    System.out.print(word + " " + number + "\n");
  }

  /** Called in the child. It ends when the test's JVM does, or else runs the action on a signal. */
  static void onSignal(Runnable action) {
    Thread listener =
        new Thread(
            () -> {
              try {
                while (System.in.read() >= 0) {
                  action.run();
                }
              } catch (IOException e) {
                System.err.println(e);
              }
              Runtime.getRuntime().halt(1);
            });
    listener.setDaemon(true);
    listener.start();
  }

  void signal() throws IOException {
    process.getOutputStream().write('\n');
    process.getOutputStream().flush();
  }

  /** Returns the highest number reported with this word, or 0. */
  long highest(String word) throws IOException {
    return text()
        .lines()
        .filter(line -> line.matches(word + " \\d+"))
        .mapToLong(line -> Long.parseLong(line.substring(word.length() + 1)))
        .max()
        .orElse(0);
  }

  void awaitAbove(String word, long number) throws IOException, InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
    while (highest(word) <= number) {
      assertThat(process.isAlive() && System.nanoTime() - deadline < 0)
          .withFailMessage("No '%s' above %s came:%n%s", word, number, text())
          .isTrue();
      TimeUnit.MILLISECONDS.sleep(50);
    }
  }

  void awaitSuccess() throws IOException, InterruptedException {
    boolean ended = process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS);
    assertThat(ended && process.exitValue() == 0).withFailMessage("%s", text()).isTrue();
  }

  void kill() throws IOException {
    assertThat(process.isAlive()).withFailMessage("It had ended:%n%s", text()).isTrue();
    close();
  }

  private String text() throws IOException {
    return new String(Files.readAllBytes(output), UTF_8);
  }

  /** Sends SIGKILL. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
