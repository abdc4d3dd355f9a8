package io.cdcwriter.cli;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Finding;
import io.cdcwriter.SchemaGuard;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Prints what would make writes to a table unsafe, with the SQL that mends it. */
@Command(
    name = "inspect",
    description = {
      "Find what makes tables unsafe to write, and how to mend it.",
      "It changes nothing. The exit code is 1 if a finding is an error."
    })
final class Inspect implements Callable<Integer> {
  record Result(long errors, long warnings, List<Finding> findings) {}

  private final Shell shell;

  @Parameters(paramLabel = "DB[.TABLE]", description = "A table, or all tables of a database.")
  String subject = "";

  @Mixin KeyFlag key = new KeyFlag();
  @Mixin Output output = new Output();

  Inspect(Shell shell) {
    this.shell = shell;
  }

  @Override
  public Integer call() {
    List<Finding> findings;
    try (CdcWriter cdc = ClickHouse.existing(shell).writer().build()) {
      SchemaGuard guard = cdc.schemaGuard();
      findings = key.isGiven() ? guard.inspect(subject, key) : guard.inspect(subject);
    }
    long errors = findings.stream().filter(f -> f.severity() == Finding.Severity.ERROR).count();
    long warnings = findings.size() - errors;
    if (output.isJson()) {
      Json.print(shell, new Result(errors, warnings, findings));
    } else {
      findings.forEach(finding -> shell.out().println(finding + "\n"));
      shell.out().printf("%s: errors %s, warnings %s%n", subject, errors, warnings);
    }
    return errors == 0 ? 0 : 1;
  }
}
