package io.cdcwriter.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Objects;

/** The files and ports of a server that we start. */
final class ServerConfig {
  static final String LOOPBACK = "127.0.0.1";

  private ServerConfig() {}

  static String server(String template, int httpPort, int tcpPort) {
    return resource(template)
        .replace("@COMMON@", resource("common.xml"))
        .replace("@HTTP_PORT@", Integer.toString(httpPort))
        .replace("@TCP_PORT@", Integer.toString(tcpPort));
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

  /** Binds a free loopback port. */
  static ServerSocket listen() throws IOException {
    return new ServerSocket(0, 128, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
  }
}
