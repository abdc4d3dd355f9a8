package io.cdcwriter.cli;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Offsets;
import io.cdcwriter.Stats;
import io.cdcwriter.TableWriter;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Writes a file of JSON lines. The file keeps the bad rows, so their line numbers are enough. */
@Command(
    name = "load",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = {
      "Write JSON lines, one row each, into a table.",
      "A bad line is reported and the others are stored. The exit code is then 1."
    })
final class Load implements Callable<Integer> {
  /** So many in a row point to the file's format, not to its lines. */
  private static final int MAX_MALFORMED_IN_A_ROW = 20;

  record Result(String table, long written, long refused, long changedValues) {}

  private final Shell shell;
  private final AtomicLong bad = new AtomicLong();
  private long read;

  @Parameters(paramLabel = "FILE", description = "A UTF-8 file, or - for standard input.")
  String file = "";

  @Option(names = "--table", required = true, paramLabel = "DB.TABLE", description = "The table.")
  String table = "";

  @Option(
      names = "--version",
      paramLabel = "N",
      description = "The version of every row, if the lines lack the table's version column.")
  @Nullable Long version;

  @Option(names = "--no-ddl", description = "Stop where the table would have to be altered.")
  boolean noDdl;

  @Mixin TableFlags flags = new TableFlags();
  @Mixin Output output = new Output();

  Load(Shell shell) {
    this.shell = shell;
  }

  @Override
  public Integer call() throws IOException {
    try (Lines lines = Lines.open(file, shell);
        CdcWriter cdc = writer()) {
      TableWriter rows = cdc.table(table, flags);
      Offsets<Long> offsets = cdc.offsets();
      try (Progress progress = new Progress(shell)) {
        try {
          copy(lines, rows, offsets, progress);
        } finally {
          cdc.flush();
        }
      } catch (CdcException | IOException e) {
        shell.tell(extent(offsets.safe().orElse(0L), e));
        throw e;
      }
      summarize(cdc.stats());
    }
    return bad.get() == 0 ? 0 : 1;
  }

  /** Tells where a load that failed can be taken up. */
  private static String extent(long safeLine, Exception failure) {
    String settled =
        safeLine == 0
            ? "No line is known to be stored."
            : "Up to line " + safeLine + ", each is stored or reported above.";
    return failure instanceof CdcException ? settled + " Later lines may be stored." : settled;
  }

  private CdcWriter writer() {
    return ClickHouse.existing(shell)
        .writer()
        .allowDdl(!noDdl)
        .listener(shell.notices())
        .deadLetters(letters -> letters.forEach(l -> refuse(l.change().origin(), l.reason())))
        .build();
  }

  private void copy(Lines lines, TableWriter rows, Offsets<Long> offsets, Progress progress)
      throws IOException {
    int malformedInARow = 0;
    for (JsonLine line = lines.next(); line != null; line = lines.next()) {
      read++;
      try {
        rows.write(upsert(line.object()).withOrigin(line.number()));
        malformedInARow = 0;
      } catch (JsonLine.Malformed e) {
        refuse(line.number(), e.getMessage());
        malformedInARow++;
      }
      offsets.mark(line.number());
      if (malformedInARow == MAX_MALFORMED_IN_A_ROW) {
        throw new IOException(
            "Stopped at line " + line.number() + ": this does not look like JSON lines in UTF-8.");
      }
      progress.show(() -> String.format(Locale.ROOT, "%,d lines read, %,d bad", read, bad.get()));
    }
  }

  private Change upsert(Map<String, @Nullable Object> row) {
    return version == null ? Change.upsert(row) : Change.upsert(version, row);
  }

  private void refuse(@Nullable Object line, @Nullable String reason) {
    bad.incrementAndGet();
    shell.tell("line " + line + ": " + reason);
  }

  private void summarize(Stats stats) {
    long changed = stats.tables().values().stream().mapToLong(Stats.Table::changedValues).sum();
    if (output.isJson()) {
      Json.print(shell, new Result(table, read - bad.get(), bad.get(), changed));
      return;
    }
    boolean onlyJson = flags.round.length + flags.clamp.length + flags.nullWhenBad.length == 0;
    String change = onlyJson ? "NaN or Infinity left out of JSON" : "values changed";
    shell
        .out()
        .printf(
            "%s: lines written %s, refused %s%s%n",
            table, read - bad.get(), bad.get(), changed == 0 ? "" : "; " + change + " " + changed);
  }
}
