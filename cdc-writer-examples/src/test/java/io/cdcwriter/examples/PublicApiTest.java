package io.cdcwriter.examples;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Holds api, core, connect and testkit to the last release. It is here because this module has them
 * all on its class path. At a release, copy {@code target/public-api.txt} over the list.
 */
class PublicApiTest {
  /** Users call these and only we implement them, so they may gain methods. */
  private static final Set<String> OURS_TO_IMPLEMENT =
      Set.of(
          "CdcWriter",
          "TableWriter",
          "RowWriter",
          "TableOptions",
          "Offsets",
          "SchemaGuard",
          "SourceState",
          "audit.TableAudit");

  /** Only JUnit calls it, through its own interface. It now returns a database or a cluster. */
  private static final String ACCEPTED_CHANGE =
      "testkit.ClickHouseExtension: testkit.TestDatabase resolveParameter(";

  /** It now takes any {@code Iterable}, which suits every source and binary that called it. */
  private static final String WIDENED = "audit.SourceRows: static audit.SourceRows ofRecords(";

  private static List<String> released;
  private static Set<String> current;

  @BeforeAll
  static void read() throws Exception {
    released = Files.readAllLines(Path.of("src/test/resources/public-api.txt"));
    current = Signatures.current();
    Files.write(Files.createDirectories(Path.of("target")).resolve("public-api.txt"), current);
  }

  @Test
  void whatWasReleasedIsStillThere() {
    assertThat(released).isNotEmpty();
    assertThat(released.stream().filter(line -> !isDuty(line) && !current.contains(line)))
        .filteredOn(line -> !line.startsWith(ACCEPTED_CHANGE) && !line.startsWith(WIDENED))
        .as("released, and now gone or changed")
        .isEmpty();
  }

  @Test
  void aUsersImplementationNeedsNoNewMethod() {
    Set<String> types = released.stream().map(PublicApiTest::type).collect(toSet());
    assertThat(
            current.stream()
                .filter(line -> isDuty(line) && !released.contains(line))
                .filter(
                    line -> types.contains(type(line)) && !OURS_TO_IMPLEMENT.contains(type(line))))
        .as("abstract methods that a released type has gained")
        .isEmpty();
  }

  private static boolean isDuty(String line) {
    return line.contains(Signatures.MUST_IMPLEMENT);
  }

  private static String type(String line) {
    return line.substring(0, line.indexOf(':'));
  }
}
