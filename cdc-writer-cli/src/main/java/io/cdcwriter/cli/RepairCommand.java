package io.cdcwriter.cli;

import io.cdcwriter.audit.Repair;
import java.io.IOException;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Gives tables their source's rows. */
@Command(
    name = "repair",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = {
      "Rewrite the rows that differ from the source, and delete the extra ones.",
      "Without --apply it only says what it would do. The exit code is 0 if all is equal in the end."
    })
final class RepairCommand implements Callable<Integer> {
  private final Shell shell;

  @Option(names = "--apply", description = "Write the repair, and compare again.")
  boolean apply;

  @Option(
      names = "--as-of",
      paramLabel = "VERSION",
      description = "Leave rows with a higher version alone. A file needs it unless writers stop.")
  @Nullable String asOf;

  @Option(
      names = "--may-delete",
      paramLabel = "SHARE",
      description = "How much of a table may be deleted, from 0 to 1. Default: 0.1.")
  @Nullable Double mayDelete;

  @Mixin AuditFlags flags = new AuditFlags();

  RepairCommand(Shell shell) {
    this.shell = shell;
  }

  @Override
  public Integer call() throws IOException, SQLException {
    int exitCode = AuditRun.run(shell, flags, choices(apply, asOf, mayDelete));
    if (!apply && exitCode != 0) {
      shell.tell("Nothing was changed. --apply writes the repair.");
    }
    return exitCode;
  }

  static Repair choices(boolean apply, @Nullable String asOf, @Nullable Double mayDelete) {
    return new Repair(apply, asOf, mayDelete != null ? mayDelete : Repair.preview().deleteShare());
  }
}
