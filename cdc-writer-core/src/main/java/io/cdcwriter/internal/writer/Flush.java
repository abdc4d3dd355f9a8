package io.cdcwriter.internal.writer;

import io.cdcwriter.CdcException;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.internal.Clock;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;

/** One wait for everything that was written before it began. */
final class Flush {
  private final Clock clock;
  private final long startedAt;
  private final Map<DefaultTableWriter, Long> lastNumbers = new LinkedHashMap<>();

  /** The wait has run out, and delivery goes on. */
  private static final class TimedOut extends CdcException {
    private static final long serialVersionUID = 1;

    TimedOut(String message) {
      super(message);
    }

    @Override
    public boolean isRetriable() {
      return true;
    }
  }

  Flush(Collection<DefaultTableWriter> tables, Clock clock) {
    this.clock = clock;
    startedAt = clock.nanos();
    tables.forEach(table -> lastNumbers.put(table, table.sendAll()));
  }

  void within(long nanos) {
    await(progress -> startedAt + nanos);
  }

  /** Gives up on a table only when it has taken no step for this long. */
  void whileMoving(long nanos) {
    await(progress -> startedAt + Math.max(0, progress.movedAt() - startedAt) + nanos);
  }

  private void await(ToLongFunction<Progress> deadline) {
    // Several are all sent first, so that one check serves them.
    if (lastNumbers.size() > 1) {
      lastNumbers.forEach(
          (table, last) -> table.await(progress -> progress.sent() >= last, deadline));
    }
    lastNumbers.forEach(DefaultTableWriter::settleThrough);
    forEach(
        lastNumbers.keySet(),
        table -> {
          long last = lastNumbers.getOrDefault(table, 0L);
          Progress end = table.await(progress -> progress.settled() >= last, deadline);
          if (end.failure() != null) {
            throw Progress.again(end.failure());
          }
        });
    lastNumbers.forEach(this::requireSettled);
  }

  /** Visits every table, and then throws the first stop, with the others suppressed. */
  static void forEach(Collection<DefaultTableWriter> tables, Consumer<DefaultTableWriter> action) {
    TableStoppedException first = null;
    for (DefaultTableWriter table : tables) {
      try {
        action.accept(table);
      } catch (TableStoppedException stop) {
        if (first == null) {
          first = stop;
        } else {
          first.addSuppressed(stop);
        }
      }
    }
    if (first != null) {
      throw first;
    }
  }

  private void requireSettled(DefaultTableWriter table, long last) {
    if (table.progress().settled() < last) {
      String problem = table.stats().problem();
      throw new TimedOut(
          "%s: %s changes are not known to be stored after %s ms%s. The safe offset has not passed them."
              .formatted(
                  table.name,
                  table.unsettledChanges(),
                  (clock.nanos() - startedAt) / 1_000_000,
                  problem == null ? "" : " (" + problem + ")"));
    }
  }
}
