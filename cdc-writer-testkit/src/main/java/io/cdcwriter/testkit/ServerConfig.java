package io.cdcwriter.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The files and ports of a server that we start. */
final class ServerConfig {
  static final String LOOPBACK = "127.0.0.1";

  private ServerConfig() {}

  /** Where one server of a cluster reaches another. */
  record Address(String host, int port) {
    String xml() {
      return "<host>" + host + "</host><port>" + port + "</port>";
    }
  }

  /** Returns the macros and clusters of a server that stands alone. */
  static String single(int tcpPort) {
    return resource("single.xml").replace("@TCP_PORT@", Integer.toString(tcpPort));
  }

  /** Returns the macros, clusters and coordinator of one of the members. */
  static String replica(int index, List<Address> members, Address coordinator) {
    List<String> replicas =
        members.stream().map(member -> "<replica>" + member.xml() + "</replica>").toList();
    return resource("replica.xml")
        .replace("@HOST@", members.get(index).host())
        .replace("@REPLICA@", "r" + index)
        .replace("@COORDINATOR@", coordinator.xml())
        .replace("@REPLICAS@", String.join("", replicas))
        .replace("@SHARDS@", "<shard>" + String.join("</shard><shard>", replicas) + "</shard>");
  }

  static String users(String clientNetwork) {
    return resource("users.xml").replace("@CLIENTS@", clientNetwork);
  }

  static String resource(String name) {
    try (InputStream in = Objects.requireNonNull(ServerConfig.class.getResourceAsStream(name))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static List<Integer> freePorts(int count) throws IOException {
    List<ServerSocket> sockets = new ArrayList<>();
    try {
      while (sockets.size() < count) {
        sockets.add(listen());
      }
      return sockets.stream().map(ServerSocket::getLocalPort).toList();
    } finally {
      sockets.forEach(FaultProxy::closeQuietly);
    }
  }

  /** Binds a free loopback port. */
  static ServerSocket listen() throws IOException {
    return new ServerSocket(0, 128, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
  }
}
