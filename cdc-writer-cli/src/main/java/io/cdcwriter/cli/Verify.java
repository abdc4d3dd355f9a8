package io.cdcwriter.cli;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.audit.TableAudit;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Compares a table with a file of JSON lines, and repairs it on request. */
@Command(
    name = "verify",
    sortOptions = false,
    sortSynopsis = false,
    description = {
      "Compare a table with JSON lines, value by value, and print the keys that differ.",
      "The exit code is 0 if they are equal in the end, and 1 if not."
    })
final class Verify implements Callable<Integer> {
  private final Shell shell;

  @Parameters(paramLabel = "FILE", description = "The source's rows, or - for standard input.")
  String file = "";

  @Option(names = "--table", required = true, paramLabel = "DB.TABLE", description = "The table.")
  String table = "";

  @Option(names = "--columns", split = ",", paramLabel = "COLUMN", description = "Only these.")
  String[] columns = {};

  @Option(names = "--from", paramLabel = "KEY", description = "The first key to compare.")
  @Nullable String from;

  @Option(names = "--to", paramLabel = "KEY", description = "The last key to compare.")
  @Nullable String to;

  @Option(names = "--limit", paramLabel = "N", description = "Keys to print. Default: 1000.")
  int limit = 1000;

  @Option(names = "--preview", description = "Say what --repair would do, and write nothing.")
  boolean preview;

  @Option(
      names = "--repair",
      description = "Rewrite the rows that differ, delete the extra ones, and compare again.")
  boolean repair;

  @Option(
      names = "--as-of",
      paramLabel = "VERSION",
      description = "Leave rows with a higher version alone. Without it, stop the writers.")
  @Nullable String asOf;

  @Option(
      names = "--may-delete",
      paramLabel = "SHARE",
      description = "How much of the table a repair may delete, from 0 to 1. Default: 0.1.")
  @Nullable Double mayDelete;

  @Mixin TableFlags flags = new TableFlags();

  Verify(Shell shell) {
    this.shell = shell;
  }

  @Override
  public Integer call() throws IOException {
    if (!file.equals("-") && Files.isRegularFile(Path.of(file))) {
      return compare(file);
    }
    // The source is read more than once, which a pipe cannot be.
    Path copy = Files.createTempFile("cdc-writer-verify", ".jsonl");
    copy.toFile().deleteOnExit();
    try (InputStream in = file.equals("-") ? shell.in() : new FileInputStream(file);
        OutputStream out = Files.newOutputStream(copy)) {
      in.transferTo(out);
    }
    return compare(copy.toString());
  }

  private int compare(String path) {
    SourceRows source = row -> read(path, row);
    try (CdcWriter cdc = ClickHouse.existing(shell).writer().build()) {
      TableAudit audit =
          cdc.audit(table, flags).columns(columns).keyRange(from, to).listAtMost(limit);
      if (!repair && !preview && asOf == null && mayDelete == null) {
        return print(AuditText.withProgress(shell, audit, it -> it.verify(source)));
      }
      Repair.Result result =
          AuditText.withProgress(shell, audit, it -> it.repair(source, choices()));
      int exitCode = print(result.found());
      shell
          .out()
          .printf(
              "%s: rows written %s, deleted %s, skipped %s%n",
              result.applied() ? "Repaired" : "Preview of --repair",
              result.written(),
              result.deleted(),
              result.skipped());
      result.notes().forEach(note -> shell.out().println("Note: " + note));
      if (!result.applied() || result.written() + result.deleted() == 0) {
        return exitCode;
      }
      shell.out().println("After the repair:");
      return print(AuditText.withProgress(shell, audit, it -> it.verify(source)));
    }
  }

  private Repair choices() {
    Repair choices = repair && !preview ? Repair.preview().apply() : Repair.preview();
    choices = asOf == null ? choices : choices.asOf(asOf);
    return mayDelete == null ? choices : choices.mayDelete(mayDelete);
  }

  /** A line that was passed over would make its row look deleted, so a bad one ends the work. */
  @SuppressWarnings("NullAway") // javac 17 hides the nullness of type arguments in another jar.
  private void read(String path, Consumer<Map<String, ? extends @Nullable Object>> row)
      throws IOException {
    try (Lines lines = Lines.open(path, shell)) {
      for (JsonLine line = lines.next(); line != null; line = lines.next()) {
        try {
          row.accept(line.object());
        } catch (JsonLine.Malformed e) {
          throw new IOException("line " + line.number() + ": " + e.getMessage(), e);
        }
      }
    }
  }

  private int print(Comparison found) {
    found.differences().forEach(row -> shell.out().println(AuditText.oneLine(row)));
    long more = found.missing() + found.extra() + found.differing() - found.differences().size();
    if (more > 0) {
      shell.out().println("and " + more + " more; --limit prints them");
    }
    shell.out().println(table + (found.isEqual() ? " is equal: " : " differs: ") + found);
    if (!found.notCompared().isEmpty()) {
      shell.out().println("Not compared: " + String.join(", ", found.notCompared()));
    }
    return found.isEqual() ? 0 : 1;
  }
}
