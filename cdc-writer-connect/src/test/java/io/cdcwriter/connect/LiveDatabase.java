package io.cdcwriter.connect;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/**
 * A new database on a real source server, which is started once and ends with the JVM. It has one
 * table, {@code marks}, whose rows show how far a stream has come.
 */
public record LiveDatabase(String name, int port, String url, Map<String, String> connector) {
  private static EmbeddedPostgres postgres;
  private static MariaDbServer mariadb;
  private static int databases;

  public static synchronized LiveDatabase postgres() throws IOException, SQLException {
    if (postgres == null) {
      postgres =
          EmbeddedPostgres.builder()
              .setOverrideWorkingDirectory(new File("target", "postgres").getAbsoluteFile())
              .setPGStartupWait(Duration.ofMinutes(2))
              .setServerConfig("listen_addresses", "127.0.0.1")
              .setServerConfig("unix_socket_directories", "")
              .setServerConfig("wal_level", "logical")
              .setServerConfig("synchronous_commit", "on")
              .setServerConfig("max_replication_slots", "50")
              .setServerConfig("deadlock_timeout", "20ms")
              .start();
    }
    String name = "live" + ++databases;
    Map<String, String> connector =
        Map.of(
            "connector.class", "io.debezium.connector.postgresql.PostgresConnector",
            "plugin.name", "pgoutput",
            "slot.name", name,
            "database.user", "postgres",
            "database.dbname", name);
    return new LiveDatabase(
            name, postgres.getPort(), postgres.getJdbcUrl("postgres", name), connector)
        .create(postgres.getJdbcUrl("postgres", "postgres"));
  }

  public static synchronized LiveDatabase mariadb() throws SQLException {
    if (mariadb == null) {
      mariadb = new MariaDbServer();
    }
    String name = "live" + ++databases;
    Map<String, String> connector =
        Map.of(
            "connector.class", "io.debezium.connector.mariadb.MariaDbConnector",
            "schema.history.internal", "io.debezium.storage.file.history.FileSchemaHistory",
            "database.server.id", String.valueOf(100 + databases),
            "database.user", "root",
            // The server knows no zone by name, so it would refuse the JVM's.
            "database.timezone", "+00:00",
            "database.include.list", name);
    return new LiveDatabase(name, mariadb.port, mariadb.url(name), connector)
        .create(mariadb.url(""));
  }

  private LiveDatabase create(String server) throws SQLException {
    execute(server, List.of("CREATE DATABASE " + name));
    execute("CREATE TABLE marks (id int PRIMARY KEY)");
    return this;
  }

  /** The settings of an embedded engine that keeps its files in this directory. */
  public Properties debezium(Path directory) {
    Properties settings = new Properties();
    settings.putAll(connector);
    settings.put("name", name);
    settings.put("topic.prefix", name);
    settings.put("database.hostname", "127.0.0.1");
    settings.put("database.port", String.valueOf(port));
    settings.put("skipped.operations", "none");
    settings.put("poll.interval.ms", "20");
    settings.put("offset.storage.file.filename", directory.resolve("offsets").toString());
    settings.put("schema.history.internal.file.filename", directory.resolve("history").toString());
    return settings;
  }

  Connection connect() throws SQLException {
    return DriverManager.getConnection(url);
  }

  public void execute(String... sql) throws SQLException {
    execute(url, List.of(sql));
  }

  private static void execute(String url, List<String> sql) throws SQLException {
    try (Connection connection = DriverManager.getConnection(url);
        Statement statement = connection.createStatement()) {
      for (String each : sql) {
        statement.execute(each);
      }
    }
  }

  /** Returns the rows in the form that {@code TestDatabase.rows} has. */
  public List<String> rows(String sql) throws SQLException {
    List<String> rows = new ArrayList<>();
    try (Connection connection = connect();
        Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      while (result.next()) {
        List<String> cells = new ArrayList<>();
        for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
          cells.add(result.getString(i) == null ? "\\N" : result.getString(i));
        }
        rows.add(String.join("\t", cells));
      }
    }
    return rows;
  }
}
