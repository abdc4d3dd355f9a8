package io.cdcwriter.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The recipes' own builds have no linters, because those need flags that a copy would lack. */
class LintersIT {
  @Test
  void theRecipesHaveNoWarnings(@TempDir Path directory) throws Exception {
    List<String> line = new ArrayList<>();
    line.add(Path.of(System.getProperty("java.home"), "bin", "javac").toString());
    Files.readAllLines(Path.of("../.mvn/jvm.config")).forEach(flag -> line.add("-J" + flag));
    line.addAll(
        List.of(
            "-Xlint:all,-path", // Some jars of Spark name others that do not exist.
            "-Werror",
            "-proc:none",
            "-XDcompilePolicy=simple",
            "--should-stop=ifError=FLOW",
            "-Xplugin:ErrorProne -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.cdcwriter"
                + " -XepOpt:NullAway:JSpecifyMode=true"));
    line.addAll(List.of("-processorpath", System.getProperty("java.class.path")));
    line.addAll(List.of("-cp", String.join(File.pathSeparator, files(".jar"))));
    line.addAll(List.of("-d", directory.toString()));
    line.addAll(files(".java"));
    Path log = directory.resolve("log");
    Process javac =
        new ProcessBuilder(line).redirectErrorStream(true).redirectOutput(log.toFile()).start();

    int code = javac.waitFor();

    assertThat(code).as(Files.readString(log)).isZero();
  }

  private static List<String> files(String ending) throws IOException {
    try (Stream<Path> files = Files.walk(Program.RECIPES)) {
      return files.map(Path::toString).filter(name -> name.endsWith(ending)).sorted().toList();
    }
  }
}
