package io.cdcwriter.writer;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Gives each new TCP connection to the next of the test's servers, whatever it carries. */
final class ConnectionBalancer implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();

  ConnectionBalancer(List<String> urls) throws IOException {
    threads.execute(
        () -> {
          try {
            for (int turn = 0; ; turn++) {
              Socket client = listener.accept();
              int port = URI.create(urls.get(turn % urls.size())).getPort();
              Socket server = new Socket(InetAddress.getLoopbackAddress(), port);
              threads.execute(() -> copy(client, server));
              threads.execute(() -> copy(server, client));
            }
          } catch (IOException closed) {
            threads.shutdown();
          }
        });
  }

  private static void copy(Socket from, Socket to) {
    try (from;
        to) {
      to.setTcpNoDelay(true);
      from.getInputStream().transferTo(to.getOutputStream());
    } catch (IOException closed) {
      // The other side learns it from its own socket.
    }
  }

  String url() {
    return "http://127.0.0.1:" + listener.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
