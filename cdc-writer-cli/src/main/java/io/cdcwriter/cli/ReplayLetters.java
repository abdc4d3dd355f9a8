package io.cdcwriter.cli;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.DeadLetterSink;
import io.cdcwriter.Stats;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.DeadLetterFile;
import io.cdcwriter.internal.sql.TableName;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Writes dead letters again. The store keeps them all, so nothing is lost if that fails. */
@Command(
    name = "replay",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = {
      "Write dead letters to their tables again, and leave the store as it is.",
      "The exit code is 1 if some are still refused, and 2 if a table could not take its letters."
    })
final class ReplayLetters implements Callable<Integer> {
  /** The letters of a failed table may be neither stored nor counted as refused. */
  record Result(long read, long refused, Set<String> failedTables) {}

  private final Shell shell;
  private final Map<String, TableWriter> writers = new HashMap<>();
  private final Set<String> failed = new TreeSet<>();
  private final AtomicLong refused = new AtomicLong();
  private long read;

  @Mixin LetterStore store = new LetterStore();

  @Option(
      names = "--refused",
      paramLabel = "FILE",
      description = "A new dead-letter file for the letters that are still refused.")
  @Nullable Path refusedFile;

  @Mixin TableFlags flags = new TableFlags();
  @Mixin Output output = new Output();

  ReplayLetters(Shell shell) {
    this.shell = shell;
  }

  @Override
  public Integer call() {
    if (store.table == null && !flags.columnsByOption().values().stream().allMatch(List::isEmpty)) {
      throw new IllegalArgumentException("An option that names a column needs --table");
    }
    if (refusedFile != null && Files.exists(refusedFile)) {
      throw new IllegalArgumentException("--refused needs a new file, but this one exists");
    }
    replay();
    if (output.isJson()) {
      Json.print(shell, new Result(read, refused.get(), failed));
    } else {
      String tables = failed.isEmpty() ? "" : "; failed tables: " + String.join(", ", failed);
      shell.out().printf("Dead letters read %s, still refused %s%s%n", read, refused, tables);
    }
    if (refusedFile == null && refused.get() > 0) {
      shell.tell(
          "Keep the store: the letters that are still refused were saved nowhere else. --refused FILE saves them.");
    }
    return !failed.isEmpty() ? Cli.FAILED : refused.get() == 0 ? 0 : 1;
  }

  private void replay() {
    CdcWriter cdc = writer();
    try (cdc;
        Progress progress = new Progress(shell)) {
      store.read(
          shell,
          letter -> {
            read++;
            write(cdc, letter);
            progress.show(() -> read + " letters read");
          });
      cdc.flush();
    } catch (TableStoppedException first) {
      fail(first.table(), Cli.describe(first));
      cdc.stats()
          .tables()
          .forEach(
              (table, stats) -> {
                if (stats.state() == Stats.State.STOPPED) {
                  fail(table, String.valueOf(stats.problem()));
                }
              });
    }
  }

  private CdcWriter writer() {
    DeadLetterSink keep = refusedFile == null ? letters -> {} : new DeadLetterFile(refusedFile);
    return ClickHouse.existing(shell)
        .writer()
        .listener(shell.notices())
        .badRowCeiling(1, 0) // Every one of them was bad once, and may still be.
        .deadLetters(
            letters -> {
              keep.store(letters);
              letters.forEach(letter -> shell.tell("Still refused: " + AuditText.oneLine(letter)));
              refused.addAndGet(letters.size());
            })
        .build();
  }

  private void write(CdcWriter cdc, DeadLetter letter) {
    try {
      if (!failed.contains(letter.table())) {
        writers.computeIfAbsent(letter.table(), table -> open(cdc, table)).write(letter.change());
      }
    } catch (CdcException e) {
      fail(letter.table(), Cli.describe(e));
    }
  }

  private TableWriter open(CdcWriter cdc, String table) {
    return cdc.table(
        table, TableFlags.withKey(MirrorTable.read(cdc, TableName.parse(table)).key(), flags));
  }

  private void fail(String table, String message) {
    if (failed.add(table)) {
      shell.tell("Other tables go on after this failure: " + message);
    }
  }
}
