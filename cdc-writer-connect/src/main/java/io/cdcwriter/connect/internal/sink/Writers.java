package io.cdcwriter.connect.internal.sink;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcListener;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.DeadLetterSink;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.connect.internal.mirror.Mirrors;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a task writes with. It is replaced whole when the task has to read records again. */
final class Writers implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Writers.class);

  final CdcWriter cdc;
  final RecordWriter records;

  /** Serves the source's state. Those calls run on the task's thread, so it gives up early. */
  private final CdcWriter stateWriter;

  Writers(SinkSettings settings, CdcListener listener, @Nullable DeadLetterSink queue) {
    ClickHouseCdc.Builder builder = settings.clickHouse().listener(listener);
    if (queue != null) {
      builder.deadLetters(queue);
    }
    cdc = builder.build();
    stateWriter = settings.clickHouse().retryFor(SinkSettings.MAX_BLOCK).build();
    records =
        settings.isDebezium()
            ? new DebeziumRecords(
                new Mirrors(cdc, stateWriter.sourceState(settings.database()), settings.mirrors()))
            : new PlainRecords(cdc, settings);
  }

  /** Gives the writer a few seconds to settle, and so never keeps the task long from polling. */
  void flushBriefly() {
    try {
      cdc.flush(SinkSettings.MAX_BLOCK);
    } catch (CdcException e) {
      LOG.debug("Not everything has settled", e);
    }
  }

  /** Returns the tables that are stopped or stalled. */
  Set<String> stuckTables() {
    return cdc.stats().tables().entrySet().stream()
        .filter(table -> table.getValue().problem() != null)
        .map(table -> table.getKey())
        .collect(Collectors.toSet());
  }

  @Override
  public void close() {
    stateWriter.close();
    try {
      cdc.close();
    } catch (CdcException e) {
      LOG.warn("Records after the committed offsets will be replayed: {}", e.getMessage());
    }
  }
}
