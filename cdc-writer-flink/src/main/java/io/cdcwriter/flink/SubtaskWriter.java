package io.cdcwriter.flink;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.clickhouse.WriterProperties;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.Counter;
import org.slf4j.LoggerFactory;

/** One subtask's writer. Flink calls it from one thread, and flushes it before each checkpoint. */
final class SubtaskWriter<T> implements SinkWriter<T> {
  private static final long LARGEST_BUDGET = 256L << 20;

  /** Flink does not tell how many subtasks share this JVM. */
  private static final int MOST_SUBTASKS_IN_A_JVM = 8;

  /** Time for a running insert to end, so that its receipt tells the next writer how it went. */
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(3);

  private final CdcSink.Mapper<T> mapper;
  private final CdcSink.Options options;
  private final Counter sent;
  private final CdcWriter cdc;
  private final Map<String, TableWriter> tables = new HashMap<>();
  private final BiConsumer<String, Change> out = this::send;

  SubtaskWriter(
      WriterProperties properties,
      CdcSink.Mapper<T> mapper,
      CdcSink.Options options,
      WriterInitContext context) {
    this.mapper = mapper;
    this.options = options;
    sent = context.metricGroup().getNumRecordsSendCounter();
    int sharing =
        Math.min(MOST_SUBTASKS_IN_A_JVM, context.getTaskInfo().getNumberOfParallelSubtasks());
    long budget = Math.min(LARGEST_BUDGET, Runtime.getRuntime().maxMemory() / 4 / sharing);
    cdc =
        properties
            .applyTo(ClickHouseCdc.builder().memoryBudget(budget).closeTimeout(CLOSE_TIMEOUT))
            .build();
  }

  @Override
  public void write(T element, Context context) throws IOException, InterruptedException {
    try {
      mapper.map(element, out);
    } catch (IOException | InterruptedException | RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new IOException("The sink's mapper failed", e);
    }
  }

  private void send(String table, Change change) {
    tables.computeIfAbsent(table, this::open).write(change);
    sent.inc();
  }

  private TableWriter open(String table) {
    return cdc.table(table, chosen -> options.set(table, chosen));
  }

  @Override
  public void flush(boolean endOfInput) {
    cdc.flush();
  }

  @Override
  public void close() {
    try {
      cdc.close();
    } catch (CdcException e) {
      // A task that ends well has flushed, so this one has failed or was cancelled.
      LoggerFactory.getLogger(CdcSink.class)
          .info("Changes after the last checkpoint are left to a restore: {}", e.getMessage());
    }
  }
}
