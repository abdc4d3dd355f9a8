package io.cdcwriter.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(ClickHouseExtension.class)
class JarIT {
  private static final String JAR = System.getProperty("cli.jar");

  @TempDir Path directory;

  @Test
  void theJarAloneReplaysLoadsAndInspects(TestDatabase db) throws Exception {
    Files.writeString(directory.resolve("events"), ReplayTest.capture("pg-resnapshot"));
    Files.writeString(directory.resolve("rows"), "{\"id\": 9, \"v\": \"loaded\"}");

    db.execute(
        "CREATE TABLE u (id UInt8, v String, n UInt64) ENGINE = ReplacingMergeTree(n) ORDER BY id");

    run("replay", "events", "--database", db.name());
    run("load", "rows", "--table", db.table("u"), "--version", "1");

    assertThat(run("inspect", db.name())).contains("errors 0");
    assertThat(db.rows("SELECT v FROM t FINAL WHERE id = 5")).containsExactly("later");
    assertThat(db.rows("SELECT * FROM u")).containsExactly("9\tloaded\t1");
  }

  @Test
  void theJarHoldsNothingForTestsOrBenchmarks() throws IOException {
    try (ZipFile jar = new ZipFile(JAR)) {
      assertThat(jar.stream().map(ZipEntry::getName))
          .noneMatch(name -> name.matches("(org/(openjdk|junit)|io/(zonky|cdcwriter/testkit))/.*"));
    }
  }

  private String run(String... args) throws IOException, InterruptedException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    List<String> command = new ArrayList<>(List.of(java, "-XX:TieredStopAtLevel=1", "-jar", JAR));
    command.addAll(List.of(args));
    Path output = directory.resolve("output");
    ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
    builder.environment().putAll(Run.env());
    Process process = builder.redirectErrorStream(true).redirectOutput(output.toFile()).start();
    try {
      int exitCode = process.waitFor();
      assertThat(exitCode).as(Files.readString(output)).isZero();
      return Files.readString(output);
    } finally {
      process.destroyForcibly();
    }
  }
}
