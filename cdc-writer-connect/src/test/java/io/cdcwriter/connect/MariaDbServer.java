package io.cdcwriter.connect;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;

/** The machine's MariaDB, started on a loopback port with a binary log. It ends with this JVM. */
final class MariaDbServer {
  /** The end of the input, which also comes when the JVM is killed, ends the server. */
  private static final String SCRIPT =
      """
      PATH=$PATH:/usr/sbin
      trap 'rm -rf "$DIRECTORY"' EXIT
      set -- --no-defaults --datadir="$DIRECTORY/data" --user="$(id -un)" --innodb-log-file-size=16M \\
        --innodb-flush-method=nosync --innodb-file-per-table=0 --innodb-stats-persistent=0 --debug-no-sync
      mariadb-install-db "$@" --auth-root-authentication-method=normal --skip-test-db || exit
      mariadbd "$@" --bind-address=127.0.0.1 --port="$PORT" --socket="$DIRECTORY/socket" --server-id=1 \\
        --log-bin=binlog --binlog-format=ROW --character-set-server=utf8mb4 --default-time-zone=+00:00 &
      server=$!
      exec 3<&0
      (read -r _ <&3; kill -9 $server) &
      wait $server
      """;

  private final Process process;
  final int port;

  MariaDbServer() {
    Path log = Path.of("target", "mariadb.log");
    try {
      try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
        port = free.getLocalPort();
      }
      ProcessBuilder shell = new ProcessBuilder("sh", "-c", SCRIPT);
      shell.environment().put("PORT", String.valueOf(port));
      shell.environment().put("DIRECTORY", Files.createTempDirectory("mariadb").toString());
      process = shell.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Await.until(
        "MariaDB answers",
        () -> {
          if (!process.isAlive()) {
            throw new AssertionError(
                "MariaDB did not start. Install it, as with `apt-get install mariadb-server`, or see "
                    + log);
          }
          DriverManager.getConnection(url("")).close();
          return true;
        });
  }

  String url(String database) {
    return "jdbc:mariadb://127.0.0.1:" + port + "/" + database + "?user=root";
  }
}
