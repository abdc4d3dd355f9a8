package io.cdcwriter.testkit;

import io.cdcwriter.testkit.ServerConfig.Address;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.testcontainers.DockerClientFactory;

/** Runs ClickHouse's official image, with ClickHouse Keeper as the coordinator. */
final class DockerHost implements Host {
  private static final int TCP_PORT = 9000;
  private static final int KEEPER_PORT = 9181;

  /** Whether an engine answers on this host. A remote one's loopback is out of our reach. */
  static boolean isAvailable() {
    DockerClientFactory docker = DockerClientFactory.instance();
    return docker.isDockerAvailable()
        && List.of("localhost", ServerConfig.LOOPBACK).contains(docker.dockerHostIpAddress());
  }

  @Override
  public boolean hasFullServer(String version) {
    return true;
  }

  @Override
  public Engine single(String version) throws IOException {
    String role =
        "<interserver_http_host>127.0.0.1</interserver_http_host>"
            + ServerConfig.resource("keeper.xml")
            + ServerConfig.single(TCP_PORT);
    return new DockerEngine(image(version), role);
  }

  @Override
  public void cluster(String version, int replicas, List<Engine> engines) throws IOException {
    // All clusters of this JVM share a network.
    String suffix = "-" + Long.toHexString(UUID.randomUUID().getLeastSignificantBits());
    Address keeper = new Address("keeper" + suffix, KEEPER_PORT);
    List<Address> members =
        IntStream.range(0, replicas)
            .mapToObj(n -> new Address("r" + n + suffix, TCP_PORT))
            .toList();
    engines.add(
        new DockerEngine(image(version), ServerConfig.resource("keeper.xml")).named(keeper.host()));
    for (int n = 0; n < replicas; n++) {
      String role = ServerConfig.replica(n, members, keeper);
      engines.add(new DockerEngine(image(version), role).named(members.get(n).host()));
    }
  }

  @Override
  public String advice() {
    return "Docker answers but could not start ClickHouse. Set CLICKHOUSE_IMAGE to an image that"
        + " it can pull, or CLICKHOUSE_URL to a running server.";
  }

  private static String image(String version) {
    String chosen = System.getenv("CLICKHOUSE_IMAGE");
    return chosen != null && version.equals(Engines.DEFAULT_VERSION)
        ? chosen
        : "clickhouse/clickhouse-server:" + version;
  }
}
