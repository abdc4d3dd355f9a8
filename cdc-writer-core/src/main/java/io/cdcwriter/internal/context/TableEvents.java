package io.cdcwriter.internal.context;

import io.cdcwriter.CdcListener;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.Finding;
import io.cdcwriter.Stats;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.transport.ServerFault;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts what happens to one table, logs it sparingly, and tells the listener. Thread-safe. */
public final class TableEvents {
  private static final Logger LOG = LoggerFactory.getLogger("io.cdcwriter");
  private static final long LOG_INTERVAL = TimeUnit.SECONDS.toNanos(30);

  private final String table;
  private final CdcListener listener;
  private final Clock clock;
  private final Map<Integer, Long> retries = new HashMap<>();
  private final Set<Finding> findings = new LinkedHashSet<>();
  private final Map<String, Long> lastLogged = new HashMap<>();
  private volatile String lastStop = "";
  private long rows;
  private long bytes;
  private long batches;
  private long superseded;
  private long deadLetters;
  private long changedValues;
  private long ddl;

  public TableEvents(String table, CdcListener listener, Clock clock) {
    this.table = table;
    this.clock = clock;
    this.listener = listener;
  }

  public void opened() {
    tell(listener -> listener.onOpen(table));
  }

  public void inserted(int rowCount, long byteCount, Duration took) {
    synchronized (this) {
      rows += rowCount;
      bytes += byteCount;
      batches++;
    }
    tell(listener -> listener.onBatch(table, rowCount, byteCount, took));
  }

  public synchronized void delivered(long supersededCount, long changedCount) {
    superseded += supersededCount;
    changedValues += changedCount;
  }

  public void retrying(ServerFault fault) {
    String message = String.valueOf(fault.getMessage());
    synchronized (this) {
      retries.merge(fault.code(), 1L, Long::sum);
    }

    warn("{}: retrying after {}", message);
    tell(listener -> listener.onRetry(table, fault.code(), message));
  }

  public void setAside(DeadLetter letter) {
    synchronized (this) {
      deadLetters++;
    }
    warn("{}: a dead letter was stored for {}", letter.change() + ": " + letter.reason());
    tell(listener -> listener.onDeadLetter(letter));
  }

  public void ranDdl(String sql) {
    synchronized (this) {
      ddl++;
    }
    LOG.info("{}: ran {}", table, sql);
    tell(listener -> listener.onDdl(table, sql));
  }

  /** Reports a finding, unless it is known already. */
  public void found(Finding finding) {
    synchronized (this) {
      if (!findings.add(finding)) {
        return;
      }
    }
    LOG.warn("{}", finding);
    tell(listener -> listener.onFinding(finding));
  }

  public void stopped(TableStoppedException cause) {
    String message = String.valueOf(cause.getMessage());
    // A table that is resumed every few seconds stops as often.
    if (isDue("stop") || !message.equals(lastStop)) {
      LOG.error("{}", message);
    }
    lastStop = message;
    tell(listener -> listener.onStop(cause));
  }

  /** Logs a line about this table, at most every 30 seconds for each format. */
  public void warn(String format, Object detail) {
    if (isDue(format)) {
      LOG.warn(format, table, detail);
    }
  }

  private synchronized boolean isDue(String kind) {
    long now = clock.nanos();
    if (now - lastLogged.getOrDefault(kind, now - LOG_INTERVAL) < LOG_INTERVAL) {
      return false;
    }
    lastLogged.put(kind, now);
    return true;
  }

  private void tell(Consumer<CdcListener> event) {
    try {
      event.accept(listener);
    } catch (RuntimeException | AssertionError | LinkageError e) {
      // Its message may quote a letter's row.
      String where =
          Stream.of(e.getStackTrace())
              .limit(3)
              .map(frame -> " at " + frame)
              .collect(Collectors.joining());
      warn("{}: the listener threw {}", e.getClass().getName() + where);
    }
  }

  public synchronized List<Finding> findings() {
    return List.copyOf(findings);
  }

  public synchronized Stats.Table stats(
      Stats.State state, @Nullable String problem, long bufferedBytes, Duration oldest) {
    return new Stats.Table(
        state,
        problem,
        rows,
        bytes,
        batches,
        superseded,
        deadLetters,
        changedValues,
        retries,
        ddl,
        bufferedBytes,
        oldest);
  }
}
