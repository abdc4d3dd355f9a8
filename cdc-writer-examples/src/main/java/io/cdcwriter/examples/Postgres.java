package io.cdcwriter.examples;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.cli.Shell;
import io.cdcwriter.testkit.TestDatabase;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

/** Changes rows in a real PostgreSQL, and compares the mirror with it after each change. */
@Command(
    name = "postgres",
    description = {
      "Mirror a scratch PostgreSQL through Debezium, and compare both sides after each change.",
      "The exit code is 1 if they differ."
    })
final class Postgres implements Callable<Integer> {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private static final String SET_UP =
      """
      CREATE TABLE orders (id int PRIMARY KEY, status text NOT NULL, total numeric(9, 2), terms text);
      ALTER TABLE orders ALTER terms SET STORAGE EXTERNAL;
      INSERT INTO orders VALUES
        (1, 'new', 19.90, repeat('terms ', 2000)), (2, 'new', NULL, NULL), (3, 'new', 0.05, '')
      """;

  private record Step(String title, String sql) {}

  private static final List<Step> STEPS =
      List.of(
          new Step(
              "An update, for which PostgreSQL does not send the large value",
              "UPDATE orders SET status = 'paid' WHERE id = 1"),
          new Step("A change of key", "UPDATE orders SET id = 10 WHERE id = 1"),
          new Step("A delete", "DELETE FROM orders WHERE id = 3"),
          new Step(
              "A new column, whose default the old rows get without an event",
              "ALTER TABLE orders ADD tier text NOT NULL DEFAULT 'basic';\n"
                  + "INSERT INTO orders VALUES (4, 'new', 7.00, NULL, 'gold')"),
          new Step(
              "A truncate and a reload in one transaction",
              "TRUNCATE orders;\nINSERT INTO orders VALUES (2, 'reloaded', 1.50, NULL)"));

  private final Shell shell;
  private final Narrator say;

  Postgres(Shell shell) {
    this.shell = shell;
    say = new Narrator(shell.out());
  }

  @Override
  public Integer call() throws IOException, SQLException, InterruptedException {
    try (TestDatabase db = Servers.scratch(shell).createDatabase();
        CdcWriter cdc = Servers.login(db.server()).writer().build();
        EmbeddedPostgres server = start();
        Connection connection = server.getPostgresDatabase().getConnection();
        Statement source = connection.createStatement()) {
      source.execute(SET_UP);
      try (PostgresMirror mirror = new PostgresMirror(server.getPort(), cdc, db.name())) {
        say.title(
            "PostgreSQL to ClickHouse",
            "Debezium's embedded engine feeds a DebeziumWriter, which creates the table.");
        say.part("The snapshot");
        boolean agree = compare(source, mirror, db);
        for (int i = 0; agree && i < STEPS.size(); i++) {
          Step step = STEPS.get(i);
          say.part(step.title());
          say.text(step.sql());
          source.execute(step.sql());
          agree = compare(source, mirror, db);
        }
        shell.out().printf("%nBoth sides %s.%n", agree ? "agree in every value" : "differ");
        return agree ? 0 : 1;
      }
    }
  }

  private EmbeddedPostgres start() throws IOException {
    shell.tell("Starting PostgreSQL.");
    return EmbeddedPostgres.builder()
        .setPGStartupWait(PATIENCE)
        .setServerConfig("listen_addresses", "127.0.0.1")
        .setServerConfig("unix_socket_directories", "")
        .setServerConfig("wal_level", "logical")
        .start();
  }

  /** Waits until the mirror has the source's rows or no more events come, and shows both sides. */
  private boolean compare(Statement source, PostgresMirror mirror, TestDatabase db)
      throws SQLException, InterruptedException {
    List<String> expected = rows(source);
    List<String> stored = List.of();
    while (!stored.equals(expected) && mirror.awaitBatch(PATIENCE)) {
      stored =
          db.rows(
              "SELECT * EXCEPT (_version, _deleted) FROM orders FINAL ORDER BY id"
                  + " SETTINGS output_format_decimal_trailing_zeros = 1");
    }
    expected.forEach(row -> say.text("PostgreSQL | " + brief(row)));
    stored.forEach(row -> say.text("ClickHouse | " + brief(row)));
    return stored.equals(expected);
  }

  /** Returns the source's rows, spelt as ClickHouse's tab-separated ones. */
  private static List<String> rows(Statement source) throws SQLException {
    List<String> rows = new ArrayList<>();
    try (ResultSet result = source.executeQuery("SELECT * FROM orders ORDER BY id")) {
      while (result.next()) {
        StringJoiner row = new StringJoiner("\t");
        for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
          row.add(Objects.requireNonNullElse(result.getString(i), "\\N"));
        }
        rows.add(row.toString());
      }
    }
    return rows;
  }

  private static String brief(String row) {
    StringJoiner cells = new StringJoiner(" | ");
    for (String cell : row.split("\t", -1)) {
      cells.add(cell.length() > 20 ? cell.length() + " characters" : cell.replace("\\N", "NULL"));
    }
    return cells.toString();
  }
}
