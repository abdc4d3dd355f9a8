package io.cdcwriter.examples;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.fail;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.cli.Cli;
import io.cdcwriter.cli.Shell;
import io.cdcwriter.clickhouse.DeadLetterFile;
import io.cdcwriter.clickhouse.WriterProperties;
import io.cdcwriter.connect.ClickHouseSinkConnector;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.TestDatabase;
import io.debezium.config.Configuration;
import io.debezium.transforms.ExtractNewRecordState;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

/** Compiles, runs or parses each block of the manual, and follows each link. */
@ExtendWith(ClickHouseExtension.class)
class ManualTest {
  private static final Path ROOT = Path.of("..");
  private static final Path FIXTURES = Path.of("src/test/resources/manual");
  private static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();
  // Shared, so that the class path's jars are opened once.
  private static final StandardJavaFileManager JARS =
      JAVAC.getStandardFileManager(null, null, null);

  /** The text of each file under a {@code src} directory, without indentation. */
  private static final Map<Path, String> SOURCES = new HashMap<>();

  @TempDir Path directory;

  @BeforeAll
  static void readSources() throws IOException {
    for (Path module : list(ROOT, "cdc-writer-.*|recipes")) {
      try (Stream<Path> files = Files.walk(module)) {
        for (Path file : files.filter(ManualTest::isSource).toList()) {
          SOURCES.put(file, withoutIndentation(Files.readString(file)));
        }
      }
    }
  }

  @AfterAll
  static void closeJars() throws IOException {
    JARS.close();
  }

  static Stream<String> pages() throws IOException {
    return Stream.concat(
            list(ROOT, ".*\\.md").stream(), list(ROOT.resolve("docs"), ".*\\.md").stream())
        .map(page -> ROOT.relativize(page).toString());
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("pages")
  void blocksWorkAndLinksResolve(String name, TestDatabase db) throws IOException {
    Path file = ROOT.resolve(name);
    Page page = Page.read(file);
    List<Executable> checks = new ArrayList<>();
    if (page.blocks().stream().anyMatch(block -> block.language().equals("sql"))) {
      checks.add(() -> createTables(file, db));
    }
    page.blocks().forEach(block -> checks.add(() -> check(block, db)));
    page.links().forEach(link -> checks.add(() -> checkLink(file, link)));
    assertAll(name, checks);
  }

  @Test
  void thePagesThatSourcesNameExist() {
    Pattern link = Pattern.compile("\\bdocs/[\\w-]+\\.md(#[\\w-]+)?");
    assertAll(
        SOURCES.values().stream()
            .flatMap(source -> link.matcher(source).results())
            .map(found -> () -> checkLink(ROOT.resolve("README.md"), found.group())));
  }

  private void check(Page.Block block, TestDatabase db) throws IOException {
    String text = block.text();
    switch (block.language()) {
      case "java" -> compile(text);
      case "sql" -> runSql(text, db);
      case "sh" -> ShellBlock.commands(text).forEach(ManualTest::checkCommand);
      case "json" -> checkJson(text);
      case "properties" -> checkProperties(text);
      case "xml" -> checkDependencies(text);
      case "text" -> {} // Output and diagrams.
      default -> assertThat(isExcerpt(text)).as("Is in a source file:%n%s", text).isTrue();
    }
  }

  private static void checkLink(Path page, String link) throws IOException {
    if (link.startsWith("https://")) {
      return;
    }
    String[] parts = link.split("#", 2);
    Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
    assertThat(target).as(link).exists();
    if (parts.length == 2) {
      assertThat(Page.read(target).anchors()).as(link).contains(parts[1]);
    }
  }

  /** A block with imports is a whole file. Any other is statements, or part of a source file. */
  private void compile(String block) throws IOException {
    if (isExcerpt(block)) {
      return;
    }
    String source =
        block.startsWith("import ")
            ? block.replace("public class ", "class ")
            : Files.readString(FIXTURES.resolve("Snippet.txt")).replace("BLOCK", block);
    Path file = Files.writeString(directory.resolve("Snippet.java"), source);
    List<String> options = List.of("-proc:none", "-encoding", "UTF-8", "-d", directory.toString());
    StringWriter errors = new StringWriter();
    if (!JAVAC.getTask(errors, JARS, null, options, null, JARS.getJavaFileObjects(file)).call()) {
      fail("Is in no source file, and does not compile:\n" + block + errors);
    }
  }

  /** Makes the writer's own tables, and those in the page's fixture, if it has one. */
  private static void createTables(Path page, TestDatabase db) throws IOException {
    db.execute(
        "CREATE TABLE seed (n UInt8) ORDER BY n SETTINGS non_replicated_deduplication_window = 9");
    try (CdcWriter cdc =
        Servers.login(db.server()).writer().deadLetterTable(db.table("dead_letters")).build()) {
      cdc.table(db.table("seed")).write(Change.upsert(1, Map.of("n", 1)));
      cdc.table(db.table("seed")).write(Change.upsert(2, Map.of("n", -1)));
    }
    db.server().has(Feature.QUERY_LOG); // Asking creates system.query_log.
    Path fixture = FIXTURES.resolve(page.getFileName().toString().replace(".md", ".sql"));
    if (Files.exists(fixture)) {
      runSql(Files.readString(fixture), db);
    }
  }

  private static void runSql(String block, TestDatabase db) {
    // A server given by CLICKHOUSE_URL may have real databases of these names.
    String sql =
        block
            .replaceAll("(?m)(^|\\s)-- .*", "")
            .replaceAll("\\b(shop|ops|mirror)\\b", db.name())
            .replaceAll("CREATE DATABASE (?!IF)", "CREATE DATABASE IF NOT EXISTS ");
    for (String statement : sql.replaceAll("^\\s+|[;\\s]+$", "").split(";\\s*", -1)) {
      // These reach beyond the test's database, or need replicas, so the server only parses them.
      boolean parseOnly =
          statement.matches("(?s)(GRANT|CREATE (USER|ROLE)|.*(ON CLUSTER|= Replicated)).*");
      db.execute(parseOnly ? "SELECT formatQuery($sql$" + statement + "$sql$)" : statement);
    }
  }

  private static void checkCommand(List<String> words) {
    int jar = words.indexOf("-jar");
    if (words.get(0).equals("cdc-writer-examples/run")) {
      parse(words.subList(1, words.size()));
    } else if (words.get(0).equals("cdc-writer") || jar > 0) {
      for (CommandLine command : parse(words.subList(jar > 0 ? jar + 2 : 1, words.size()))) {
        assertThat(command.<Object>getCommand().getClass().getPackage())
            .as("The jar has %s", words)
            .isEqualTo(Cli.class.getPackage());
      }
    } else if (words.get(0).equals("mvn")) {
      checkMaven(words);
    }
  }

  /** Returns the subcommands that the arguments name. */
  private static List<CommandLine> parse(List<String> arguments) {
    List<CommandLine> commands =
        Main.commands(Shell.system())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .parseArgs(arguments.toArray(String[]::new))
            .asCommandLineList();
    return commands.subList(1, commands.size());
  }

  private static void checkMaven(List<String> words) {
    if (words.contains("-pl")) {
      assertThat(ROOT.resolve(words.get(words.indexOf("-pl") + 1))).isDirectory();
    }
    for (String word : words) {
      if (word.startsWith("-Dtest=")) {
        for (String name : word.replaceAll("-Dtest=|#.*", "").split(",", -1)) {
          assertThat(SOURCES.keySet().stream().filter(path -> path.endsWith(name + ".java")))
              .as(name)
              .isNotEmpty();
        }
      }
    }
  }

  private void checkJson(String block) throws IOException {
    ObjectMapper mapper = new ObjectMapper();
    JsonNode json = mapper.readTree(block);
    assertThat(json.isContainerNode()).as("Is whole JSON:%n%s", block).isTrue();
    if (json.has("connector.class")) {
      Map<String, String> settings = mapper.readValue(block, new TypeReference<>() {});
      assertThat(settings)
          .containsEntry("connector.class", ClickHouseSinkConnector.class.getName());
      assertThat(new ClickHouseSinkConnector().validate(settings).configValues())
          .flatMap(value -> value.errorMessages())
          .isEmpty();
    } else if (json.has("storedAt")) {
      List<DeadLetter> letters = new ArrayList<>();
      new DeadLetterFile(Files.writeString(directory.resolve("letters.jsonl"), json + "\n"))
          .read(letters::add);
      assertThat(letters).hasSize(1);
    }
  }

  /** The settings are those of Debezium's flattening, of a source file, or else of the writer. */
  private static void checkProperties(String block) throws IOException {
    Properties properties = new Properties();
    properties.load(new StringReader(block.replaceAll("(?m)^transforms\\.\\w+\\.", "")));
    if (properties.remove("type", ExtractNewRecordState.class.getName())) {
      try (ExtractNewRecordState<?> flatten = new ExtractNewRecordState<>()) {
        flatten.configure(Configuration.from(properties).asMap());
      }
    } else if (!isExcerpt(block)) {
      WriterProperties.of(properties);
    }
  }

  private static void checkDependencies(String block) throws IOException {
    String version = tags("version", Files.readString(ROOT.resolve("pom.xml"))).get(0);
    assertThat(tags("dependency", block)).as(block).isNotEmpty();
    for (String dependency : tags("dependency", block)) {
      assertThat(tags("groupId", dependency)).containsExactly("io.cdcwriter");
      assertThat(tags("version", dependency)).containsExactly(version);
      assertThat(ROOT.resolve(tags("artifactId", dependency).get(0)).resolve("pom.xml"))
          .content()
          .doesNotContain("maven.install.skip");
    }
  }

  private static List<String> tags(String name, String xml) {
    Pattern element = Pattern.compile("(?s)<" + name + ">(.*?)</" + name + ">");
    return element.matcher(xml).results().map(found -> found.group(1)).toList();
  }

  private static boolean isExcerpt(String block) {
    String lines = withoutIndentation(block);
    return SOURCES.values().stream().anyMatch(source -> source.contains(lines));
  }

  private static String withoutIndentation(String text) {
    return text.lines().map(String::strip).collect(joining("\n", "\n", "\n"));
  }

  private static boolean isSource(Path file) {
    String path = file.toString().replace('\\', '/');
    return path.matches(".*/src/.*\\.(java|properties|yaml)") && !path.contains("/target/");
  }

  private static List<Path> list(Path parent, String names) throws IOException {
    try (Stream<Path> files = Files.list(parent)) {
      return files.filter(file -> file.getFileName().toString().matches(names)).sorted().toList();
    }
  }
}
