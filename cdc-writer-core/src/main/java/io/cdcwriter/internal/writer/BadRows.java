package io.cdcwriter.internal.writer;

import io.cdcwriter.CdcException;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.DeadLetterSink;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.Settings;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.deadletter.LetterTable;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.ServerFault;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Sets one table's bad rows aside, or stops the table.
 *
 * <p>The ceiling applies to any stretch of the stream, so that a long good past does not hide a
 * source that has turned bad: each bad row adds one to a debt, which good rows pay off.
 */
final class BadRows {
  private static final int SEARCH_LIMIT = 256;

  private final String table;
  private final Settings settings;
  private final TableEvents events;
  private final @Nullable DeadLetterSink sink;
  private final TableMemory memory;
  private volatile double debt;

  /** The letters of a range whose store has failed, so that a sink is given the same ones again. */
  private List<DeadLetter> letters = List.of();

  private @Nullable ChangeRange lettered;

  BadRows(TableName table, Services services, TableEvents events) {
    this.table = table.toString();
    this.events = events;
    settings = services.settings();
    memory = new TableMemory(table, services, events);
    TableName store = settings.deadLetterTable();
    sink =
        store == null
            ? settings.deadLetters()
            : new LetterTable(
                store, table.database(), services.ddl(events::ranDdl), settings.unstored());
  }

  /** Returns where later patches learn what was set aside. */
  TableMemory memory() {
    return memory;
  }

  boolean hasSink() {
    return sink != null;
  }

  /** Returns how many rejected rows to look for before asking whether to go on. */
  int searchLimit() {
    return hasSink() ? SEARCH_LIMIT : 1;
  }

  boolean tolerates(ChangeRange range) {
    return range.bad().isEmpty() || (hasSink() && debtAfter(range) <= settings.badRowsTolerated());
  }

  /** Stops counting once the debt is over the limit. */
  private double debtAfter(ChangeRange range) {
    if (settings.badShare() >= 1) {
      return 0;
    }
    double creditPerGoodRow = settings.badShare() / (1 - settings.badShare());
    double owed = debt;
    int next = range.from();
    for (int bad : range.bad().keySet()) {
      owed = Math.max(0, owed - (bad - next) * creditPerGoodRow) + 1;
      next = bad + 1;
      if (owed > settings.badRowsTolerated()) {
        return owed;
      }
    }
    return Math.max(0, owed - (range.to() - next) * creditPerGoodRow);
  }

  /** Returns the stop for a range that is not tolerated. */
  Stop refusal(ChangeRange range) {
    Map.Entry<Integer, String> first = range.bad().firstEntry();
    return Stop.badRow(
        new DeadLetter(table, range.buffer().change(first.getKey()), first.getValue()),
        hasSink()
            ? "So were more than %s rows and %s%% of the stream around it, which points to the table or the source. See badRowCeiling."
                .formatted(settings.badRowsTolerated(), Math.round(100 * settings.badShare()))
            : "Mend the row or the column, or set a dead-letter sink.");
  }

  /** Makes one attempt to store a delivered range's letters, and then counts it. */
  void setAside(ChangeRange range, Supplier<List<Change>> badChanges) {
    if (sink != null && !range.bad().isEmpty()) {
      if (range != lettered) {
        List<Change> changes = badChanges.get();
        List<String> reasons = List.copyOf(range.bad().values());
        letters =
            IntStream.range(0, changes.size())
                .mapToObj(i -> new DeadLetter(table, changes.get(i), reasons.get(i)))
                .toList();
        lettered = range;
      }
      store(sink);
      letters.forEach(events::setAside);
      letters = List.of();
      lettered = null;
    }
    debt = debtAfter(range);
  }

  private void store(DeadLetterSink sink) {
    try {
      sink.store(letters);
    } catch (ServerFault fault) {
      throw fault.in("the dead-letter sink failed");
    } catch (CdcException e) {
      String reason = "the dead-letter sink failed: " + e.getMessage();
      throw e.isRetriable() || e.getCause() instanceof IOException
          ? ServerFault.notYet(reason, e)
          : new Stop(reason, e);
    } catch (Exception e) {
      // Its own message may quote a row.
      String reason = "the dead-letter sink failed with " + e.getClass().getName();
      throw e instanceof IOException || e instanceof UncheckedIOException
          ? ServerFault.notYet(reason, e)
          : new Stop(reason, e);
    }
  }
}
