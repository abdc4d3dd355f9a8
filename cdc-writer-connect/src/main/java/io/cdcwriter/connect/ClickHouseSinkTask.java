package io.cdcwriter.connect;

import io.cdcwriter.connect.internal.sink.Position;
import io.cdcwriter.connect.internal.sink.Sink;
import io.cdcwriter.connect.internal.sink.SinkSettings;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;

/** The task of {@link ClickHouseSinkConnector}. It is public only so that Connect can create it. */
public final class ClickHouseSinkTask extends SinkTask {
  private static final long FIRST_PAUSE_MS = 100;
  private static final long LONGEST_PAUSE_MS = 10_000;

  private @Nullable Sink sink;
  private long pauseMs = FIRST_PAUSE_MS;

  public ClickHouseSinkTask() {}

  @Override
  public String version() {
    return new ClickHouseSinkConnector().version();
  }

  @Override
  public void start(Map<String, String> settings) {
    Position.requireKnown(SinkRecord.class);
    sink = new Sink(new SinkSettings(settings), context);
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    try {
      Objects.requireNonNull(sink).put(records);
      pauseMs = FIRST_PAUSE_MS;
    } catch (RetriableException e) {
      // Without a timeout, Connect would wait for its next commit before it tries again.
      context.timeout(pauseMs);
      pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
      throw e;
    }
  }

  @Override
  public Map<TopicPartition, OffsetAndMetadata> preCommit(
      Map<TopicPartition, OffsetAndMetadata> delivered) {
    return Objects.requireNonNull(sink).safeOffsets(delivered);
  }

  @Override
  public void close(Collection<TopicPartition> partitions) {
    if (sink != null) {
      sink.release(partitions);
    }
  }

  @Override
  public void stop() {
    if (sink != null) {
      sink.close();
    }
  }
}
