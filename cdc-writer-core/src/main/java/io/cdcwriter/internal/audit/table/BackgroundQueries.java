package io.cdcwriter.internal.audit.table;

import io.cdcwriter.internal.Threads;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Statement;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * Lets the server work on one block while the caller gathers the next. Only a query's first attempt
 * runs in another thread, so results, retries and their messages stay in the caller's.
 */
public final class BackgroundQueries implements AutoCloseable {
  private final AuditedTable audited;
  private final ExecutorService thread = Threads.pool("audit", 1);
  private Runnable pending = () -> {};

  public BackgroundQueries(AuditedTable audited) {
    this.audited = audited;
  }

  /** Starts a query on a block, which is released once the result has been handed over. */
  public void start(String sql, NativeBlock block, Consumer<Row> found) {
    finish();
    Statement query = audited.statement(sql, block);
    Future<List<Row>> first = thread.submit(() -> audited.server().select(query));
    pending =
        () -> {
          AtomicBoolean isFirst = new AtomicBoolean(true);
          audited
              .retry()
              .call(() -> isFirst.getAndSet(false) ? await(first) : audited.server().select(query))
              .forEach(found);
          block.release();
        };
  }

  /** Waits for the last query, and hands over its result. */
  public void finish() {
    Runnable last = pending;
    pending = () -> {};
    last.run();
  }

  private static List<Row> await(Future<List<Row>> attempt) {
    try {
      return attempt.get();
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw (RuntimeException) Objects.requireNonNull(e.getCause());
    }
  }

  @Override
  public void close() {
    Threads.stop(thread);
  }
}
