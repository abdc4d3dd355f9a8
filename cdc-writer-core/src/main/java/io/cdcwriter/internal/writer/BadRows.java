package io.cdcwriter.internal.writer;

import io.cdcwriter.CdcException;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.DeadLetterSink;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.Settings;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.letters.LetterTable;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.stage.Slice;
import io.cdcwriter.internal.transport.ServerFault;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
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
  private volatile double debt;

  /** The letters of a slice whose store has failed, so that a sink is given the same ones again. */
  private List<DeadLetter> letters = List.of();

  private @Nullable Slice lettered;

  BadRows(TableName table, Services services, TableEvents events) {
    this.table = table.toString();
    this.events = events;
    settings = services.settings();
    TableName store = settings.deadLetterTable();
    sink =
        store == null
            ? settings.deadLetters()
            : new LetterTable(
                store, table.database(), services.ddl(events::ranDdl), settings.unstored());
  }

  boolean hasSink() {
    return sink != null;
  }

  /** Returns how many rejected rows to look for before asking whether to go on. */
  int searchLimit() {
    return hasSink() ? SEARCH_LIMIT : 1;
  }

  boolean tolerates(Slice slice) {
    return slice.bad().isEmpty() || (hasSink() && debtAfter(slice) <= settings.badRowsTolerated());
  }

  /** Stops counting once the debt is over the limit. */
  private double debtAfter(Slice slice) {
    if (settings.badShare() >= 1) {
      return 0;
    }
    double creditPerGoodRow = settings.badShare() / (1 - settings.badShare());
    double owed = debt;
    int next = slice.from();
    for (int bad : slice.bad().keySet()) {
      owed = Math.max(0, owed - (bad - next) * creditPerGoodRow) + 1;
      next = bad + 1;
      if (owed > settings.badRowsTolerated()) {
        return owed;
      }
    }
    return Math.max(0, owed - (slice.to() - next) * creditPerGoodRow);
  }

  /** Returns the stop for a slice that is not tolerated. */
  Stop refusal(Slice slice) {
    return Stop.badRow(
        letter(slice, slice.bad().firstEntry()),
        hasSink()
            ? "So were more than %s rows and %s%% of the stream around it, which points to the table or the source. See badRowCeiling."
                .formatted(settings.badRowsTolerated(), Math.round(100 * settings.badShare()))
            : "Mend the row or the column, or set a dead-letter sink.");
  }

  /** Makes one attempt to store a delivered slice's letters, and then counts it. */
  void setAside(Slice slice) {
    if (sink != null && !slice.bad().isEmpty()) {
      if (slice != lettered) {
        letters = slice.bad().entrySet().stream().map(bad -> letter(slice, bad)).toList();
        lettered = slice;
      }
      store(sink);
      letters.forEach(events::setAside);
      letters = List.of();
      lettered = null;
    }
    debt = debtAfter(slice);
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

  private DeadLetter letter(Slice slice, Map.Entry<Integer, String> bad) {
    return new DeadLetter(table, slice.chunk().change(bad.getKey()), bad.getValue());
  }
}
