package io.cdcwriter.cli;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.UnsafeTableException;
import io.cdcwriter.connect.DebeziumWriter;
import io.cdcwriter.connect.JsonEvent;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Applies a file of Debezium events. Applying it again changes nothing. */
@Command(
    name = "replay",
    description = {
      "Apply a file of Debezium events, creating tables under their source names.",
      "A row that ClickHouse cannot hold is named by its line, and makes the exit code 1."
    })
final class Replay implements Callable<Integer> {
  record Result(
      long read, long refused, long unwritten, Set<String> stoppedTables, Map<String, Long> rows) {}

  private final Shell shell;
  private final Function<Shell, ClickHouse> server;
  private final AtomicLong refused = new AtomicLong();
  private final Set<String> stopped = new TreeSet<>();
  private long unwritten;

  @Parameters(
      paramLabel = "FILE",
      description = "Lines of {\"key\", \"value\", \"headers\"}, or - for standard input.")
  String file = "";

  @Option(
      names = "--database",
      required = true,
      paramLabel = "DB",
      description = "Where the tables go. It is created if it is missing.")
  String database = "";

  @Option(
      names = "--epoch",
      paramLabel = "TIME",
      description = "When the connector began to read another log. May be repeated.")
  List<Instant> epochs = new ArrayList<>();

  @Option(
      names = "--append-keyless",
      description = "Give a table without a key an append-only mirror, which each run adds to.")
  boolean appendKeyless;

  @Mixin Output output = new Output();

  Replay(Shell shell, Function<Shell, ClickHouse> server) {
    this.server = server;
    this.shell = shell;
  }

  @Override
  public Integer call() throws IOException {
    try (Lines lines = Lines.open(file, shell)) {
      replay(lines, server.apply(shell));
    }
    if (!ClickHouse.isGiven(shell)) {
      shell.tell("That server has ended with its data. Set CLICKHOUSE_URL to keep the tables.");
    }
    return !stopped.isEmpty() ? Cli.FAILED : refused.get() == 0 ? 0 : 1;
  }

  private void replay(Lines lines, ClickHouse server) throws IOException {
    try (CdcWriter cdc =
            server.writer().listener(shell.notices()).deadLetters(this::report).build();
        DebeziumWriter debezium =
            DebeziumWriter.builder(cdc, database)
                .epochs(epochs)
                .appendKeyless(appendKeyless)
                .build()) {
      long events = write(lines, debezium);
      cdc.flush();
      Map<String, Long> rows = new TreeMap<>();
      for (String table : cdc.stats().tables().keySet()) {
        String count = "SELECT count() FROM " + table + " SETTINGS final = 1";
        rows.put(table, Long.valueOf(server.rows(count).get(0)));
      }
      print(new Result(events, refused.get(), unwritten, stopped, rows));
    }
  }

  private void print(Result result) {
    if (output.isJson()) {
      Json.print(shell, result);
      return;
    }
    String rest = unwritten == 0 ? "" : ", " + unwritten + " not written to stopped tables";
    shell.out().printf("%s events read, %s refused%s%n", result.read, result.refused, rest);
    result.rows.forEach((table, rows) -> shell.out().printf("%s: %s rows%n", table, rows));
  }

  private long write(Lines lines, DebeziumWriter debezium) throws IOException {
    long events = 0;
    try (Progress progress = new Progress(shell)) {
      for (JsonLine line = lines.next(); line != null; line = lines.next()) {
        long number = line.number();
        try {
          debezium.write(JsonEvent.parse(line.text()), number);
        } catch (TableStoppedException e) {
          tellOnce(e.table(), number, e);
        } catch (UnsafeTableException e) {
          tellOnce(e.findings().get(0).table(), number, e);
        } catch (JsonLine.Malformed | CdcException e) {
          throw new IOException("Stopped at line " + number + ": " + e.getMessage(), e);
        }
        events++;
        progress.show(() -> "line " + number);
      }
    }
    return events;
  }

  private void tellOnce(String table, long line, CdcException stop) {
    unwritten++;
    if (stopped.add(table)) {
      shell.tell("Stopped at line " + line + ", while other tables go on: " + stop.getMessage());
    }
  }

  /** The file keeps the refused events, so their line numbers are all that must be passed on. */
  private void report(List<DeadLetter> letters) {
    for (DeadLetter letter : letters) {
      shell.tell("line " + letter.change().origin() + " was refused: " + letter);
    }
    refused.addAndGet(letters.size());
  }
}
