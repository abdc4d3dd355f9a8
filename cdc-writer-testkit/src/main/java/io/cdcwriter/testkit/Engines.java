package io.cdcwriter.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;

/** Chooses how to run ClickHouse on this machine. */
final class Engines {
  private Engines() {}

  /** Returns a started engine: Docker's if one answers, or else chDB. */
  static Engine launch() {
    if (mayHaveDocker() && DockerEngine.isAvailable()) {
      try {
        return started(new DockerEngine());
      } catch (IOException | RuntimeException e) {
        throw new IllegalStateException(
            "Docker answers but could not start ClickHouse. Set CLICKHOUSE_IMAGE to an image that"
                + " it can pull, or CLICKHOUSE_URL to a running server.",
            e);
      }
    }
    return launchChdb("python3");
  }

  static Engine launchChdb(String python) {
    try {
      return started(new ChdbEngine(python));
    } catch (IOException | RuntimeException e) {
      throw new IllegalStateException(
          "No ClickHouse could be started. Install Docker, or Python 3.9 or later with pip (Linux"
              + " or macOS), or set CLICKHOUSE_URL to a running server. "
              + e.getMessage(),
          e);
    }
  }

  private static Engine started(Engine engine) {
    try {
      engine.start();
      return engine;
    } catch (RuntimeException e) {
      engine.close();
      throw e;
    }
  }

  /** Testcontainers logs a page of errors where there is no Docker, so look for a sign first. */
  private static boolean mayHaveDocker() {
    String home = System.getProperty("user.home");
    String runtime = Objects.requireNonNullElse(System.getenv("XDG_RUNTIME_DIR"), "/run");
    return System.getenv("DOCKER_HOST") != null
        || System.getProperty("os.name").startsWith("Windows")
        || Stream.of(
                Path.of("/var/run/docker.sock"),
                Path.of(runtime, "docker.sock"),
                Path.of(home, ".docker", "run", "docker.sock"),
                Path.of(home, ".docker", "desktop", "docker.sock"),
                Path.of(home, ".testcontainers.properties"))
            .anyMatch(Files::exists);
  }
}
