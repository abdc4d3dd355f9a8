package io.cdcwriter.testkit;

import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Ports;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.utility.DockerImageName;

/** The official ClickHouse image. Testcontainers' reaper removes it when this JVM ends. */
final class DockerEngine implements Engine {
  private static final int HTTP_PORT = 8123;

  private final int port;
  private final GenericContainer<?> container;

  DockerEngine(String image, String role) throws IOException {
    port = ServerConfig.freePorts(1).get(0);
    // A fixed host port, because Docker would pick another at each restart.
    PortBinding binding =
        new PortBinding(
            Ports.Binding.bindIpAndPort(ServerConfig.LOOPBACK, port), ExposedPort.tcp(HTTP_PORT));
    container = new GenericContainer<>(DockerImageName.parse(image));
    container.addExposedPort(HTTP_PORT);
    container.addEnv("CLICKHOUSE_SKIP_USER_SETUP", "1");
    container.withCopyToContainer(
        Transferable.of(
            "<clickhouse>" + ServerConfig.resource("full.xml") + role + "</clickhouse>"),
        "/etc/clickhouse-server/config.d/testkit.xml");
    // Requests come from the bridge's gateway; the port binding is what keeps other hosts out.
    container.withCopyToContainer(
        Transferable.of(ServerConfig.users("::/0")), "/etc/clickhouse-server/users.d/testkit.xml");
    container.withCreateContainerCmdModifier(
        create -> Objects.requireNonNull(create.getHostConfig()).withPortBindings(binding));
    container.setWaitStrategy(Wait.forHttp("/ping").withStartupTimeout(Duration.ofMinutes(2)));
  }

  /** Lets other containers of this JVM reach this one by a host name. */
  DockerEngine named(String host) {
    container.withNetwork(Network.SHARED).withNetworkAliases(host);
    container.withCreateContainerCmdModifier(create -> create.withHostName(host));
    return this;
  }

  @Override
  public int port() {
    return port;
  }

  @Override
  public void start() {
    if (container.getContainerId() == null) {
      container.start();
    } else if (!container.isRunning()) {
      container.getDockerClient().startContainerCmd(container.getContainerId()).exec();
    }
  }

  @Override
  public void kill() {
    if (container.isRunning()) {
      String id = container.getContainerId();
      container.getDockerClient().killContainerCmd(id).exec();
      container.getDockerClient().waitContainerCmd(id).start().awaitStatusCode();
    }
  }

  @Override
  public void close() {
    container.stop();
  }
}
