package io.cdcwriter.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** A real PostgreSQL under concurrent writes, with the pipeline killed again and again. */
@ExtendWith(ClickHouseExtension.class)
class LivePostgresIT {
  private static final int KILLS = 3;
  private static final int KEYS = 150;
  private static final Set<String> DUPLICATE_KEY_OR_DEADLOCK = Set.of("23505", "40P01");

  private final AtomicBoolean writing = new AtomicBoolean(true);
  private LiveDatabase postgres;

  @Test
  @Timeout(600)
  void endsEqualToTheSource(TestDatabase db, @TempDir Path directory) throws Exception {
    ExecutorService clients = Executors.newCachedThreadPool();
    postgres = LiveDatabase.postgres();
    try {
      execute(
          "CREATE TABLE docs (id int PRIMARY KEY, n bigint NOT NULL, price numeric(9,2), body text)",
          "ALTER TABLE docs ALTER body SET STORAGE EXTERNAL",
          "INSERT INTO docs SELECT g, g, g / 4.0, repeat(md5(g::text), 80) FROM generate_series(1, 99) g",
          "CREATE TABLE scratch (id int PRIMARY KEY, n bigint)",
          "CREATE TABLE clicks (n int)");
      String settings = settings(db, directory);
      List<Future<?>> running = new ArrayList<>();
      for (int seed = 0; seed < 3; seed++) {
        Random random = new Random(seed);
        running.add(clients.submit(() -> writeAtRandom(random)));
      }

      for (int run = 0; run <= KILLS; run++) {
        try (ChildJvm pipeline =
            new ChildJvm(
                "pipeline-" + run,
                System.getProperty("java.class.path"),
                PostgresPipeline.class.getName(),
                settings)) {
          awaitMark(db, pipeline, 2 * run);
          if (run == 1) {
            execute(
                "ALTER TABLE docs ADD tier int NOT NULL DEFAULT 7",
                "TRUNCATE scratch",
                "SELECT pg_logical_emit_message(true, 'note', 'no row')");
          }
          if (run == KILLS) {
            writing.set(false);
            for (Future<?> client : running) {
              client.get();
            }
          }
          awaitMark(db, pipeline, 2 * run + 1);
        }
      }

      assertThat(
              db.rows(
                  "SELECT id, n, price * 100, lower(hex(MD5(body))), tier FROM docs FINAL ORDER BY id"))
          .isNotEmpty()
          .isEqualTo(
              postgres.rows(
                  "SELECT id, n, (price * 100)::int, md5(body), tier FROM docs ORDER BY id"));
      assertThat(db.rows("SELECT id, n FROM scratch FINAL ORDER BY id"))
          .isEqualTo(postgres.rows("SELECT id, n FROM scratch ORDER BY id"));
      String clicks = "SELECT n, count(*) FROM clicks WHERE n >= 0 GROUP BY n ORDER BY n";
      assertThat(db.rows(clicks)).isNotEmpty().isEqualTo(postgres.rows(clicks));
    } finally {
      writing.set(false);
      clients.shutdownNow();
    }
  }

  /** Waits until the pipeline has caught up with this moment, in every table. */
  private void awaitMark(TestDatabase db, ChildJvm pipeline, int mark) throws SQLException {
    // Tables are stored independently, but a batch is read only after the last one was flushed.
    for (int id : new int[] {2 * mark, 2 * mark + 1}) {
      execute("INSERT INTO marks VALUES (" + id + ")");
      Await.until(
          "mark " + id + " arrives",
          () -> {
            pipeline.requireAlive();
            return !db.rows("SELECT 1 FROM marks WHERE id = " + id).isEmpty();
          });
    }
  }

  private Void writeAtRandom(Random random) throws SQLException, InterruptedException {
    try (Connection connection = postgres.connect();
        Statement statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      while (writing.get()) {
        try {
          for (int i = random.nextInt(4); i >= 0; i--) {
            statement.execute(randomChange(random));
            Thread.sleep(random.nextInt(20));
          }
          statement.execute(random.nextInt(10) == 0 ? "ROLLBACK" : "COMMIT");
        } catch (SQLException e) {
          if (!DUPLICATE_KEY_OR_DEADLOCK.contains(e.getSQLState())) {
            throw e;
          }
          connection.rollback();
        }
      }
    }
    return null;
  }

  private static String randomChange(Random random) {
    int id = random.nextInt(KEYS);
    int n = random.nextInt(1_000_000);
    String body = random.nextInt(5) == 0 ? "NULL" : "repeat(md5('" + n + "'), 80)";
    return switch (random.nextInt(9)) {
      case 0, 1 -> "INSERT INTO docs VALUES (" + id + ", 0, " + n + " / 100.0, " + body + ")";
      case 2 -> "UPDATE docs SET n = n + 1, price = NULL WHERE id = " + id;
      case 3 -> "UPDATE docs SET n = " + n + " WHERE id BETWEEN " + id + " AND " + (id + 3);
      case 4 -> "UPDATE docs SET body = " + body + " WHERE id = " + id;
      case 5 -> "UPDATE docs SET id = " + random.nextInt(KEYS) + " WHERE id = " + id;
      case 6 -> "DELETE FROM docs WHERE id = " + id;
      // Equal rows that share an LSN.
      case 7 -> "COPY clicks FROM PROGRAM 'yes " + id + " | head -" + (1 + n % 9) + "'";
      default -> "INSERT INTO scratch VALUES (" + n + ", " + id + ")";
    };
  }

  private String settings(TestDatabase db, Path directory) throws IOException {
    Properties settings = postgres.debezium(directory);
    settings.put("test.url", db.url());
    settings.put("test.user", db.user());
    settings.put("test.password", db.password());
    settings.put("test.database", db.name());
    // Each of these adds records that change no row.
    settings.put("heartbeat.interval.ms", "200");
    settings.put("provide.transaction.metadata", "true");
    settings.put("notification.enabled.channels", "sink");
    settings.put("notification.sink.topic.name", "notifications");
    settings.put("offset.flush.interval.ms", "500");
    Path file = directory.resolve("pipeline.properties");
    try (Writer out = Files.newBufferedWriter(file)) {
      settings.store(out, null);
    }
    return file.toString();
  }

  private void execute(String... sql) throws SQLException {
    try (Connection connection = postgres.connect();
        Statement statement = connection.createStatement()) {
      statement.execute("SET deadlock_timeout = '1min'"); // A client gives way instead.
      for (String each : sql) {
        statement.execute(each);
      }
    }
  }
}
