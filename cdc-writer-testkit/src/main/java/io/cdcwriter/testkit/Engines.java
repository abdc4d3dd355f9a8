package io.cdcwriter.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Chooses how to run ClickHouse on this machine. */
final class Engines {
  static final String DEFAULT_VERSION = "26.11";
  private static final String DEFAULT_FULL_VERSION = "25.8";

  private Engines() {}

  /** Returns the system property {@code clickhouse.version}, if it is set. */
  static Optional<String> askedVersion() {
    return Optional.ofNullable(System.getProperty("clickhouse.version")).filter(v -> !v.isEmpty());
  }

  static String version() {
    return askedVersion().orElse(DEFAULT_VERSION);
  }

  /** Returns the version for tests that need a full server. */
  static String fullVersion() {
    return askedVersion().filter(host()::hasFullServer).orElse(DEFAULT_FULL_VERSION);
  }

  /** Returns Docker if it answers, or else chDB. */
  static Host host() {
    return mayHaveDocker() && DockerHost.isAvailable() ? new DockerHost() : new ChdbHost("python3");
  }

  static Engine startSingle(Host host, String version) {
    return start(host, engines -> engines.add(host.single(version))).get(0);
  }

  /** Returns the coordinator and then the replicas. */
  static List<Engine> startCluster(Host host, String version, int replicas) {
    return start(host, engines -> host.cluster(version, replicas, engines));
  }

  private interface Creation {
    void addTo(List<Engine> engines) throws IOException;
  }

  private static List<Engine> start(Host host, Creation creation) {
    List<Engine> engines = new ArrayList<>();
    try {
      creation.addTo(engines);
      engines.forEach(Engine::start);
      return engines;
    } catch (IOException | RuntimeException e) {
      engines.forEach(Engine::close);
      throw new IllegalStateException(host.advice() + " " + e.getMessage(), e);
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
