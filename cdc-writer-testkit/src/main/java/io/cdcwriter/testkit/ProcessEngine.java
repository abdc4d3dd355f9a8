package io.cdcwriter.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A server process, run by a Python supervisor that watches this JVM. */
final class ProcessEngine implements Engine {
  private static final int LOG_TAIL_BYTES = 3000;

  private final int port;
  private final Path log;
  private final Process supervisor;
  private final BufferedReader answers;

  /**
   * Starts the supervisor only.
   *
   * @param program the arguments of supervisor.py that follow the port
   * @param config the text of each file in the server's working directory, by name
   */
  ProcessEngine(String python, int port, List<String> program, Map<String, String> config)
      throws IOException {
    this.port = port;
    Path directory = Files.createTempDirectory("cdc-writer-clickhouse").toAbsolutePath();
    Path script = directory.resolve("supervisor.py");
    Files.writeString(script, ServerConfig.resource("supervisor.py"));
    for (Map.Entry<String, String> file : config.entrySet()) {
      String text = file.getValue().replace("@DIRECTORY@", directory.toString());
      Files.writeString(directory.resolve(file.getKey()), text);
    }
    log = directory.resolve("server.log");
    List<String> command =
        new ArrayList<>(
            List.of(python, script.toString(), directory.toString(), Integer.toString(port)));
    command.addAll(program);
    try {
      supervisor = new ProcessBuilder(command).redirectError(log.toFile()).start();
    } catch (IOException e) {
      try (Stream<Path> files = Files.list(directory)) {
        for (Path file : files.toList()) {
          Files.delete(file);
        }
      }
      Files.delete(directory);
      throw e;
    }
    answers = supervisor.inputReader(UTF_8);
  }

  @Override
  public int port() {
    return port;
  }

  @Override
  public void start() {
    send("start");
  }

  @Override
  public void kill() {
    send("kill");
  }

  private synchronized void send(String command) {
    try {
      supervisor.getOutputStream().write((command + "\n").getBytes(UTF_8));
      supervisor.getOutputStream().flush();
      if ("ok".equals(answers.readLine())) {
        return;
      }
    } catch (IOException e) {
      throw new IllegalStateException("The server failed to " + command + ": " + logTail(), e);
    }
    throw new IllegalStateException("The server failed to " + command + ": " + logTail());
  }

  private String logTail() {
    try {
      byte[] bytes = Files.readAllBytes(log);
      int from = Math.max(0, bytes.length - LOG_TAIL_BYTES);
      return new String(bytes, from, bytes.length - from, UTF_8).strip();
    } catch (IOException e) {
      return "its log is gone";
    }
  }

  @Override
  public void close() {
    try {
      supervisor.getOutputStream().close();
      supervisor.waitFor(1, TimeUnit.MINUTES);
    } catch (IOException e) {
      supervisor.destroy();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
