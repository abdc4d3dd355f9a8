package io.cdcwriter.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(ClickHouseExtension.class)
class ReadmeTest {
  @Test
  void theExampleCompilesAndStoresWhatTheReadmeSays(TestDatabase db, @TempDir Path directory)
      throws IOException, InterruptedException {
    assumeTrue(
        db.user().equals("default") && db.password().isEmpty(),
        "The README's example uses the default login");
    // A server given by CLICKHOUSE_URL may have a real database of that name.
    String readme = Files.readString(Path.of("../README.md")).replaceAll("\\bshop\\b", db.name());
    int java = readme.indexOf("```java");
    db.execute("DROP DATABASE " + db.name());
    for (String statement : block(readme, readme.lastIndexOf("```sql", java)).split(";", -1)) {
      if (!statement.isBlank()) {
        Servers.login(db.server()).rows(statement);
      }
    }
    Path program = Files.writeString(directory.resolve("Example.java"), block(readme, java));

    String output = run(program, db.url(), directory.resolve("output"));

    assertThat(output).contains("Safe to commit 44");
    assertThat(db.rows("SELECT id, status, total FROM orders FINAL"))
        .containsExactly("1\tpaid\t19.9");
  }

  private static String block(String markdown, int fence) {
    int start = markdown.indexOf('\n', fence);
    return markdown.substring(start, markdown.indexOf("```", start)).strip();
  }

  private static String run(Path program, String url, Path output)
      throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            program.toString());
    builder.environment().put("CLICKHOUSE_URL", url);
    Process process = builder.redirectErrorStream(true).redirectOutput(output.toFile()).start();
    try {
      assertThat(process.waitFor()).as(Files.readString(output)).isZero();
      return Files.readString(output);
    } finally {
      process.destroyForcibly();
    }
  }
}
