package io.cdcwriter.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** ClickHouse from the chdb-core wheel, run by a Python supervisor that watches this JVM. */
final class ChdbEngine implements Engine {
  private static final String VERSION = "26.11.1";
  private static final int LOG_TAIL_BYTES = 3000;

  private final int port;
  private final Path log;
  private final Process supervisor;
  private final BufferedReader answers;

  ChdbEngine(String python) throws IOException {
    int tcpPort;
    try (ServerSocket http = ServerConfig.listen();
        ServerSocket tcp = ServerConfig.listen()) {
      port = http.getLocalPort();
      tcpPort = tcp.getLocalPort();
    }
    Path directory = Files.createTempDirectory("cdc-writer-clickhouse").toAbsolutePath();
    Path script = directory.resolve("supervisor.py");
    Files.writeString(script, ServerConfig.resource("supervisor.py"));
    Files.writeString(
        directory.resolve("config.xml"), ServerConfig.server("chdb.xml", port, tcpPort));
    Files.writeString(directory.resolve("users.xml"), ServerConfig.users(ServerConfig.LOOPBACK));
    log = directory.resolve("server.log");
    List<String> command =
        List.of(python, script.toString(), directory.toString(), Integer.toString(port), VERSION);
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
      throw new IllegalStateException("chDB failed to " + command + ": " + logTail(), e);
    }
    throw new IllegalStateException("chDB failed to " + command + ": " + logTail());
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
