package io.cdcwriter.cli;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.audit.Migration;
import java.io.PrintWriter;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Prints the plan that gives a table a version column, and runs it on request. */
@Command(
    name = "migrate",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = {
      "Give a table a version column, or take over another writer's. The old table is kept.",
      "Without --apply it only prints the plan. After a failure, run it again."
    })
final class Migrate implements Callable<Integer> {
  private final Shell shell;

  @Option(names = "--table", required = true, paramLabel = "DB.TABLE", description = "The table.")
  String table = "";

  @Option(
      names = "--version-column",
      paramLabel = "COLUMN",
      description = "The version. A new one's name starts with _. Default: _version.")
  @Nullable String version;

  @Option(
      names = "--delete-column",
      paramLabel = "COLUMN",
      description = "The delete flag. A new one's name starts with _.")
  @Nullable String deleteColumn;

  @Option(
      names = "--take-over",
      description = "Convert a table of Altinity's sink or PeerDB, or a Collapsing table.")
  boolean takeOver;

  @Option(names = "--inserted-at", description = "Add ch_inserted_at, the time of arrival.")
  boolean insertedAt;

  @Option(names = "--cluster", paramLabel = "NAME", description = "The table's replicas.")
  String cluster = "";

  @Option(names = "--apply", description = "Run the plan. Stop the table's writers first.")
  boolean apply;

  @Mixin Output output = new Output();

  Migrate(Shell shell) {
    this.shell = shell;
  }

  @Override
  public Integer call() {
    Migration migration =
        new Migration(
            apply,
            Objects.requireNonNullElse(version, takeOver ? "" : "_version"),
            deleteColumn,
            insertedAt,
            takeOver);
    Migration.Result result;
    try (CdcWriter cdc = ClickHouse.existing(shell).writer().cluster(cluster).build()) {
      result = AuditText.withProgress(shell, cdc.audit(table), audit -> audit.migrate(migration));
    }
    if (output.isJson()) {
      Json.print(shell, result);
    } else {
      print(result);
    }
    return 0;
  }

  private void print(Migration.Result result) {
    PrintWriter out = shell.out();
    result.steps().forEach(step -> out.println(step.startsWith("--") ? step : step + ";"));
    result.notes().forEach(note -> out.println("-- Note: " + note));
    if (result.steps().isEmpty()) {
      out.println("-- " + table + " needs no migration.");
    } else if (result.applied()) {
      out.println("-- Done. The old table is " + result.oldTable() + ".");
    } else {
      out.println("-- Nothing was changed. --apply runs this plan, with its checks.");
    }
  }
}
