package io.cdcwriter.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.cdcwriter.connect.LiveDatabase;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(ClickHouseExtension.class)
class JarIT {
  private static final String JAR = System.getProperty("cli.jar");

  private final Map<String, String> env = new HashMap<>(Run.env());

  @TempDir Path directory;

  @Test
  void theJarFindsAndRepairsOneWrongValueInAMirroredDatabase(TestDatabase db) throws Exception {
    LiveDatabase source = LiveDatabase.postgres();
    env.putAll(LiveMirror.env(source));
    source.execute(
        """
        CREATE TABLE orders (id int PRIMARY KEY, total numeric, tags text[], _part text);
        INSERT INTO orders VALUES (1, 1.50, '{a}', 'x'), (2, 20, NULL, NULL);
        CREATE SCHEMA "E.U"; CREATE TABLE "E.U".orders (id uuid PRIMARY KEY, "a""b" text);
        INSERT INTO "E.U".orders VALUES (gen_random_uuid(), 'eu');
        CREATE TABLE log (line text); INSERT INTO log VALUES ('a'), ('a')
        """);
    String[] verify = {
      "verify", "--database", db.name(), "--skip=marks", "--wait=0.1", "--format=json"
    };
    try (LiveMirror mirror = new LiveMirror(source, db, directory, builder -> builder)) {
      JsonNode tables = run(0, verify).json().get("tables");
      assertThat(tables.findValuesAsText("source"))
          .containsExactlyInAnyOrder("public.orders", "E.U.orders", "public.log");
      String orders =
          tables
              .valueStream()
              .filter(table -> table.get("source").asText().equals("public.orders"))
              .map(table -> table.get("table").asText())
              .findFirst()
              .orElseThrow();
      String rows = "SELECT id, total, tags, source__part FROM " + orders + " FINAL ORDER BY id";
      List<String> right = db.rows(rows);
      db.execute(
          "INSERT INTO %1$s SELECT * REPLACE ('21' AS total) FROM %1$s WHERE id = 2"
              .formatted(orders));

      JsonNode found = run(1, verify).json();
      assertThat(found.get("totals")).hasToString("{\"EQUAL\":2,\"DIFFERS\":1}");
      assertThat(found.findValues("key")).singleElement().hasToString("{\"id\":2}");
      assertThat(found.findValues("columns")).singleElement().hasToString("[\"total\"]");

      Run repair =
          run(0, "repair", "--database", db.name(), "--skip=marks", "--wait=0.1", "--apply");
      assertThat(repair.out()).contains(orders + ": Repaired: rows written 1, deleted 0");
      assertThat(db.rows(rows)).isEqualTo(right);

      source.execute("UPDATE orders SET total = 22 WHERE id = 2");
      mirror.catchUp();
      assertThat(run(0, verify).json().get("totals")).hasToString("{\"EQUAL\":3}");
    }
  }

  @Test
  void theJarAloneReplaysLoadsAndInspects(TestDatabase db) throws Exception {
    Files.writeString(directory.resolve("events"), ReplayTest.capture("pg-resnapshot"));
    Files.writeString(directory.resolve("rows"), "{\"id\": 9, \"v\": \"loaded\"}");

    db.execute(
        "CREATE TABLE u (id UInt8, v String, n UInt64) ENGINE = ReplacingMergeTree(n) ORDER BY id");

    run(0, "replay", "events", "--database", db.name());
    run(0, "load", "rows", "--table", db.table("u"), "--version", "1");

    assertThat(run(0, "inspect", db.name()).out()).contains("errors 0");
    assertThat(db.rows("SELECT v FROM t FINAL WHERE id = 5")).containsExactly("later");
    assertThat(db.rows("SELECT * FROM u")).containsExactly("9\tloaded\t1");
  }

  @Test
  void theJarHoldsNothingForTestsOrBenchmarks() throws IOException {
    try (ZipFile jar = new ZipFile(JAR)) {
      assertThat(jar.stream().map(ZipEntry::getName))
          .noneMatch(
              name ->
                  name.matches(
                      "(com/clickhouse|org/(openjdk|junit)|io/(zonky|debezium|cdcwriter/testkit))/.*"));
    }
  }

  @Test
  void theJarHoldsEachLibrarysOwnLicence() throws IOException {
    try (ZipFile jar = new ZipFile(JAR)) {
      List<String> names = jar.stream().map(ZipEntry::getName).toList();
      for (String library : List.of("postgresql", "slf4j-api", "kafka-clients", "checker-qual")) {
        assertThat(names).anyMatch(name -> name.matches(".*/" + library + "-.*/LICENSE.*"));
      }
    }
  }

  /** Runs a copy of the jar, in a directory that knows nothing of the build. */
  private Run run(int exitCode, String... args) throws IOException, InterruptedException {
    Path jar = directory.resolve("cdc-writer.jar");
    if (!Files.exists(jar)) {
      Files.copy(Path.of(JAR), jar);
    }
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    List<String> command =
        new ArrayList<>(
            List.of(java, "-XX:TieredStopAtLevel=1", "-Xmx64m", "-jar", "cdc-writer.jar"));
    command.addAll(List.of(args));
    Path out = directory.resolve("out");
    Path err = directory.resolve("err");
    ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
    builder.environment().putAll(env);
    Process process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    try {
      Run run = new Run(process.waitFor(), Files.readString(out), Files.readString(err));
      assertThat(run.exitCode()).as(run.toString()).isEqualTo(exitCode);
      return run;
    } finally {
      process.destroyForcibly();
    }
  }
}
