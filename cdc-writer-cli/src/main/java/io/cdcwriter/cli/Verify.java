package io.cdcwriter.cli;

import io.cdcwriter.audit.Repair;
import java.io.IOException;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Compares tables with their source. Its hidden options are the released way to repair. */
@Command(
    name = "verify",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = {
      "Compare tables with a source database or a file, value by value.",
      "The exit code is 1 if a row differs, or if a table has no mirror or no source."
    })
final class Verify implements Callable<Integer> {
  private final Shell shell;

  @Mixin AuditFlags flags = new AuditFlags();

  @Option(names = "--preview", hidden = true)
  boolean preview;

  @Option(names = "--repair", hidden = true)
  boolean repair;

  @Option(names = "--as-of", hidden = true)
  @Nullable String asOf;

  @Option(names = "--may-delete", hidden = true)
  @Nullable Double mayDelete;

  Verify(Shell shell) {
    this.shell = shell;
  }

  @Override
  public Integer call() throws IOException, SQLException {
    boolean repairs = repair || preview || asOf != null || mayDelete != null;
    Repair choices = repairs ? RepairCommand.choices(repair && !preview, asOf, mayDelete) : null;
    return AuditRun.run(shell, flags, choices);
  }
}
