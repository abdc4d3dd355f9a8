package io.cdcwriter.internal.audit;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs in a heap that could not hold the rows. */
class SmallHeapTest {
  @TempDir Path directory;

  private List<String> run(String rows, String frozen) throws Exception {
    ClickHouseServer server = ClickHouseServer.shared();
    Path out = directory.resolve("out");
    Path err = directory.resolve("err");
    Path temporary = Files.createDirectory(directory.resolve("tmp"));
    ProcessBuilder java =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx48m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Djava.io.tmpdir=" + temporary,
                "-cp",
                System.getProperty("java.class.path"),
                WideTable.class.getName(),
                rows,
                frozen)
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    java.environment().put("CLICKHOUSE_URL", server.url());
    java.environment().put("CLICKHOUSE_USER", server.user());
    java.environment().put("CLICKHOUSE_PASSWORD", server.password());

    assertThat(java.start().waitFor()).as(Files.readString(err)).isZero();
    assertThat(temporary).isEmptyDirectory();
    return Files.readAllLines(out);
  }

  @Test
  void findsAndMendsThirteenFrozenNulls() throws Exception {
    List<String> expected = new ArrayList<>();
    expected.add(
        "source rows 39000, table rows 39000: missing 0, extra 0, differing 13 (by column: c50 13)");
    IntStream.range(0, 13).forEach(i -> expected.add("DIFFERING {c0=" + 3000 * i + "} in c50"));
    expected.addAll(List.of("written 13", "NULLs left 0"));

    assertThat(run("39000", "13")).isEqualTo(expected);
  }

  @Test
  void backfillsEveryRow() throws Exception {
    assertThat(run("20000", "all"))
        .contains(
            "source rows 20000, table rows 20000: missing 0, extra 0, differing 20000 (by column: c50 20000)",
            "written 20000",
            "NULLs left 0");
  }
}
