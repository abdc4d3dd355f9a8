package io.cdcwriter.connect;

import io.cdcwriter.connect.internal.sink.Sink;
import io.cdcwriter.connect.internal.sink.SinkSettings;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;

/** The task of {@link ClickHouseSinkConnector}. It is public only so that Connect can create it. */
public final class ClickHouseSinkTask extends SinkTask {
  private @Nullable Sink sink;

  public ClickHouseSinkTask() {}

  @Override
  public String version() {
    return new ClickHouseSinkConnector().version();
  }

  @Override
  public void start(Map<String, String> settings) {
    sink = new Sink(new SinkSettings(settings), context.errantRecordReporter());
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    Objects.requireNonNull(sink).put(records);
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
