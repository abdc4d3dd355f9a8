package io.cdcwriter.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(ClickHouseExtension.class)
class DebeziumRecipeIT {
  private static EmbeddedPostgres postgres;

  @TempDir Path directory;

  @BeforeAll
  static void startPostgres() throws IOException {
    postgres =
        EmbeddedPostgres.builder()
            .setPGStartupWait(Duration.ofMinutes(2))
            .setServerConfig("listen_addresses", "127.0.0.1")
            .setServerConfig("unix_socket_directories", "")
            .setServerConfig("wal_level", "logical")
            .start();
  }

  @AfterAll
  static void stopPostgres() throws IOException {
    postgres.close();
  }

  @Test
  void aFailureOfTheEngineIsThrown(TestDatabase db) throws Exception {
    try (Program mirror = mirror("missing", db)) {
      assertThat(mirror.awaitExit(1))
          .containsSubsequence("Exception in thread \"main\"", "\"missing\" does not exist");
    }
  }

  @Test
  void aFailureOfTheWriterEndsTheProgramAndItsChangeComesAgain(TestDatabase db) throws Exception {
    execute(
        "CREATE TABLE orders (id int PRIMARY KEY, status text NOT NULL, total numeric(9, 2) NOT NULL)");
    execute("INSERT INTO orders VALUES (1, 'new', 19.90), (2, 'new', 0.05)");
    try (Program mirror = mirror("postgres", db)) {
      mirror.await(() -> assertThat(db.rows("SHOW TABLES")).contains("orders"));
      execute("DELETE FROM orders WHERE id = 2");
      mirror.await(() -> assertThat(Orders.rows(db)).isEqualTo(List.of("1 new 19.9")));

      db.execute("ALTER TABLE orders ADD CONSTRAINT unpaid CHECK status != 'paid'");
      execute("UPDATE orders SET status = 'paid'");
      assertThat(mirror.awaitFailure()).contains("orders has stopped");
    }

    db.execute("ALTER TABLE orders DROP CONSTRAINT unpaid");
    try (Program mirror = mirror("postgres", db)) {
      mirror.await(() -> assertThat(Orders.rows(db)).containsExactly("1 paid 19.9"));

      // No table stops here, so only the engine knows the cause.
      execute("CREATE TABLE keyless (line text); INSERT INTO keyless VALUES ('a')");
      assertThat(mirror.awaitFailure()).contains("keyless was not created", "appendKeyless");
      assertThat(mirror.output())
          .as("it went on from its offset, with no new snapshot")
          .contains("SKIPPED");
    }
  }

  private Program mirror(String source, TestDatabase db) throws IOException {
    Properties settings = new Properties();
    try (Reader file =
        Files.newBufferedReader(Program.RECIPES.resolve("debezium/postgres.properties"))) {
      settings.load(file);
    }
    settings.put("database.hostname", "127.0.0.1");
    settings.put("database.port", String.valueOf(postgres.getPort()));
    settings.put("database.dbname", source);
    settings.put("offset.storage.file.filename", directory.resolve("offsets").toString());
    settings.put("offset.flush.interval.ms", "0");
    Path path = directory.resolve("postgres.properties");
    try (Writer file = Files.newBufferedWriter(path)) {
      settings.store(file, null);
    }
    return Program.recipe(
        "debezium", db, "io.cdcwriter.recipes.Mirror", path.toString(), db.url(), db.name());
  }

  private static void execute(String sql) throws SQLException {
    try (Connection connection = postgres.getPostgresDatabase().getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }
}
