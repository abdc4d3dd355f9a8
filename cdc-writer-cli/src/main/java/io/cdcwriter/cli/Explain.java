package io.cdcwriter.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.audit.Explanation;
import io.cdcwriter.audit.Explanation.Cause;
import io.cdcwriter.audit.MergeTest;
import io.cdcwriter.audit.TableAudit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Prints what is stored for some keys, and why a reader sees what it does. */
@Command(
    name = "explain",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = {
      "Show a key's physical rows beside its FINAL row, and say why a value is not the source's.",
      "The exit code is 1 if a verdict names a cause."
    })
final class Explain implements Callable<Integer> {
  record Result(List<Explanation> explanations, List<MergeTest> mergeTests) {}

  private final Shell shell;

  @Parameters(
      arity = "1..*",
      paramLabel = "ROW",
      description =
          "A key, best with the source's values: a JSON object for each row, or COLUMN=VALUE for"
              + " each column of one row.")
  List<String> arguments = new ArrayList<>();

  @Option(names = "--table", required = true, paramLabel = "DB.TABLE", description = "The table.")
  String table = "";

  @Option(names = "--columns", split = ",", paramLabel = "COLUMN", description = "Only these.")
  String[] columns = {};

  @Option(
      names = "--merge-test",
      description = "Also merge a sentinel with a scratch copy of the rows, and say which wins.")
  boolean mergeTest;

  @Mixin TableFlags flags = new TableFlags();
  @Mixin Output output = new Output();

  Explain(Shell shell) {
    this.shell = shell;
  }

  @Override
  public Integer call() {
    List<Map<String, @Nullable Object>> rows = rows();
    try (CdcWriter cdc = ClickHouse.existing(shell).writer().build()) {
      TableAudit audit = cdc.audit(table, flags).columns(columns);
      List<Explanation> found = audit.explain(rows);
      List<MergeTest> tests = new ArrayList<>();
      Consumer<String> text = output.isJson() ? line -> {} : shell.out()::println;
      for (int i = 0; i < found.size(); i++) {
        AuditText.lines(found.get(i)).forEach(text);
        if (mergeTest && !found.get(i).stored().isEmpty()) {
          MergeTest test = audit.mergeTest(List.of(rows.get(i))).get(0);
          tests.add(test);
          text.accept("  Merge test: " + AuditText.outcome(test));
        }
      }
      if (output.isJson()) {
        Json.print(shell, new Result(found, tests));
      }
      return found.stream()
              .flatMap(key -> key.verdicts().stream())
              .allMatch(verdict -> verdict.cause() == Cause.NONE)
          ? 0
          : 1;
    }
  }

  private List<Map<String, @Nullable Object>> rows() {
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    Map<String, @Nullable Object> pairs = new LinkedHashMap<>();
    for (String argument : arguments) {
      int equals = argument.indexOf('=');
      if (argument.strip().startsWith("{")) {
        rows.add(object(argument));
      } else if (equals < 1
          || pairs.put(argument.substring(0, equals), argument.substring(equals + 1)) != null) {
        throw new IllegalArgumentException(
            "Give one row as id=7 status=paid, or each of several as '{\"id\":7}'");
      }
    }
    if (!pairs.isEmpty()) {
      rows.add(pairs);
    }
    return rows;
  }

  private static Map<String, @Nullable Object> object(String json) {
    try {
      return new JsonLine(1, json.getBytes(UTF_8)).object();
    } catch (JsonLine.Malformed e) {
      throw new IllegalArgumentException("A row cannot be read: " + e.getMessage(), e);
    }
  }
}
