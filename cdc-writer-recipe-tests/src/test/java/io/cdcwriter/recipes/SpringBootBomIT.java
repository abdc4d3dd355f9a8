package io.cdcwriter.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(ClickHouseExtension.class)
class SpringBootBomIT {
  private static final Path TARGET =
      Program.PROJECTS.resolve("cdc-writer-recipe-tests/src/it/spring-boot-bom/target");

  /** The versions are those in invoker.properties. Boot 3.2 has Jackson 2.15, as Spark 3.5 has. */
  @ParameterizedTest
  @ValueSource(strings = {"3.2.12", "3.3.5", "3.5.16", "4.2.0"})
  void oneDependencyWorksWithNoOverride(String boot, TestDatabase db) throws Exception {
    Orders.create(db);
    Path classes = Path.of("target", "test-classes");
    String jars = Files.readString(TARGET.resolve(boot));
    try (Program program =
        new Program(classes, jars, db, BomProgram.class.getName(), db.url(), db.name())) {
      assertThat(program.awaitExit(0))
          .contains("missing 1, extra 0, differing 0", "set aside: no number");
    }
    assertThat(Orders.rows(db)).containsExactly("1 paid 19.9", "3 repaired 0.05");
    assertThat(db.rows("SELECT id, price FROM items FINAL")).containsExactly("7\t10.25");
    assertThat(jars).doesNotContain("client-v2", "httpclient5", "guava");
  }
}
