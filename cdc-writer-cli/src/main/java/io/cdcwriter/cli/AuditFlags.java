package io.cdcwriter.cli;

import io.cdcwriter.audit.TableAudit;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code verify} and {@code repair} compare. */
final class AuditFlags {
  private static final double DEFAULT_WAIT_SECONDS = 5;

  @Parameters(
      arity = "0..1",
      paramLabel = "FILE",
      description = "The source's rows as JSON lines, or - for standard input.")
  @Nullable String file;

  @Option(names = "--table", paramLabel = "DB.TABLE", description = "One ClickHouse table.")
  @Nullable String table;

  @Option(
      names = "--database",
      paramLabel = "DB",
      description = "All tables of a ClickHouse database. Options then name TABLE.COLUMN.")
  @Nullable String database;

  @Option(
      names = "--source",
      paramLabel = "URL",
      description = "The source database, with no password. Default: SOURCE_URL.")
  @Nullable String source;

  @Option(
      names = "--query",
      paramLabel = "SQL",
      description = "The source's rows for --table. Default: the table that it mirrors.")
  @Nullable String query;

  @Option(
      names = "--only",
      split = ",",
      paramLabel = "TABLE",
      description = "Only these tables, by their name on either side. * stands for any text.")
  String[] only = {};

  @Option(names = "--skip", split = ",", paramLabel = "TABLE", description = "All but these.")
  String[] skip = {};

  @Option(
      names = "--wait",
      paramLabel = "SECONDS",
      description =
          "A difference counts if it is still there after this time, which should exceed the"
              + " stream's lag. Default: 5, or 0 for a file.")
  @Nullable Double wait;

  @Option(names = "--columns", split = ",", paramLabel = "COLUMN", description = "Only these.")
  String[] columns = {};

  @Option(names = "--from", paramLabel = "KEY", description = "The first key to compare.")
  @Nullable String from;

  @Option(names = "--to", paramLabel = "KEY", description = "The last key to compare.")
  @Nullable String to;

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "Keys to print for each table. Default: 1000.")
  int limit = 1000;

  @Mixin TableFlags options = new TableFlags();
  @Mixin Output output = new Output();

  void check() {
    require((table == null) != (database == null), "Give either --table or --database");
    require(
        database == null
            || (file == null && query == null && columns.length == 0 && from == null && to == null),
        "FILE, --query, --columns, --from and --to need --table");
    require(table == null || only.length + skip.length == 0, "--only and --skip need --database");
    require(
        file == null || (source == null && query == null),
        "Give either a FILE, or --source and --query");
    require(wait == null || wait >= 0, "--wait cannot be negative");
    require(limit >= 0, "--limit cannot be negative");
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new IllegalArgumentException(message);
    }
  }

  TableAudit limit(TableAudit audit) {
    double seconds = wait != null ? wait : file != null ? 0 : DEFAULT_WAIT_SECONDS;
    return audit
        .columns(columns)
        .keyRange(from, to)
        .listAtMost(limit)
        .recheckAfter(Duration.ofMillis((long) (seconds * 1000)));
  }

  /** Applies --only and --skip, and refuses a pattern of theirs that matches no table. */
  List<Pairing.Pair> pick(List<Pairing.Pair> pairs) {
    requireMatches("--only", only, pairs);
    requireMatches("--skip", skip, pairs);
    return pairs.stream()
        .filter(pair -> (only.length == 0 || matches(pair, only)) && !matches(pair, skip))
        .toList();
  }

  private static void requireMatches(String option, String[] patterns, List<Pairing.Pair> pairs) {
    for (String pattern : patterns) {
      require(
          pairs.stream().anyMatch(pair -> matches(pair, pattern)),
          option + " " + pattern + " matches no table, in ClickHouse or in the source");
    }
  }

  private static boolean matches(Pairing.Pair pair, String... patterns) {
    return Stream.of(patterns)
        .map(
            pattern ->
                Arrays.stream(pattern.split("\\*", -1))
                    .map(Pattern::quote)
                    .collect(Collectors.joining(".*", "(?s)", "")))
        .anyMatch(regex -> pair.names().anyMatch(name -> name.matches(regex)));
  }
}
