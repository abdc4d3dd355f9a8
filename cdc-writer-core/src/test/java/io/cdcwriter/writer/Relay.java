package io.cdcwriter.writer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ServerSocketFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLServerSocket;

/** Passes bytes on to one loopback port, and knows which clients are connected. */
final class Relay implements AutoCloseable {
  static final String HOST = "127.0.0.1";

  /** The first lines of the CONNECT requests. */
  final List<String> tunnels = new CopyOnWriteArrayList<>();

  private final ServerSocket listener;
  private final int target;
  private final boolean tunnel;
  private final Set<Socket> clients = ConcurrentHashMap.newKeySet();
  private final AtomicLong replyBytesLeft = new AtomicLong(Long.MAX_VALUE);

  private Relay(ServerSocket listener, String target, boolean tunnel) {
    this.listener = listener;
    this.target = URI.create(target).getPort();
    this.tunnel = tunnel;
    start(this::accept);
  }

  static Relay plain(String target) throws IOException {
    return new Relay(listen(ServerSocketFactory.getDefault()), target, false);
  }

  /** An HTTP proxy that answers every CONNECT with a tunnel to the target. */
  static Relay tunnel(String target) throws IOException {
    return new Relay(listen(ServerSocketFactory.getDefault()), target, true);
  }

  static Relay tls(String target, SSLContext context, boolean needsClientCertificate)
      throws IOException {
    SSLServerSocket listener = (SSLServerSocket) listen(context.getServerSocketFactory());
    listener.setNeedClientAuth(needsClientCertificate);
    return new Relay(listener, target, false);
  }

  private static ServerSocket listen(ServerSocketFactory factory) throws IOException {
    return factory.createServerSocket(0, 100, InetAddress.getAllByName(HOST)[0]);
  }

  int port() {
    return listener.getLocalPort();
  }

  String url() {
    return (listener instanceof SSLServerSocket ? "https://" : "http://") + HOST + ":" + port();
  }

  int connections() {
    return clients.size();
  }

  /** Drops what the server sends past this many bytes, and keeps the connections open. */
  void fallSilentAfter(long bytes) {
    replyBytesLeft.set(bytes);
  }

  boolean hasDropped() {
    return replyBytesLeft.get() < 0;
  }

  private void accept() throws IOException {
    while (true) {
      Socket client = listener.accept();
      clients.add(client);
      start(() -> serve(client));
    }
  }

  private void serve(Socket client) throws IOException {
    try (client;
        Socket server = new Socket(InetAddress.getAllByName(HOST)[0], target)) {
      client.setTcpNoDelay(true);
      server.setTcpNoDelay(true);
      if (tunnel) {
        tunnels.add(readHead(client.getInputStream()).lines().findFirst().orElseThrow());
        client.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(ISO_8859_1));
      }
      start(() -> passReplies(server, client));
      client.getInputStream().transferTo(server.getOutputStream());
    } finally {
      clients.remove(client);
    }
  }

  private void passReplies(Socket server, Socket client) throws IOException {
    byte[] bytes = new byte[8192];
    for (int n; (n = server.getInputStream().read(bytes)) > 0; ) {
      long allowed = Math.max(0, Math.min(n, replyBytesLeft.getAndAdd(-n)));
      client.getOutputStream().write(bytes, 0, (int) allowed);
    }
    if (!hasDropped()) {
      client.close();
    }
  }

  private static String readHead(InputStream in) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.indexOf("\r\n\r\n") < 0) {
      int next = in.read();
      if (next < 0) {
        throw new EOFException();
      }
      head.append((char) next);
    }
    return head.toString();
  }

  private interface Task {
    void run() throws IOException;
  }

  private static void start(Task task) {
    Thread thread =
        new Thread(
            () -> {
              try {
                task.run();
              } catch (IOException e) {
                // One side went away, and the other learns it as on a real network.
              }
            },
            "relay");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket client : clients) {
      client.close();
    }
  }
}
