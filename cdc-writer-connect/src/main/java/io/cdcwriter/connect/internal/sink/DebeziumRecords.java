package io.cdcwriter.connect.internal.sink;

import io.cdcwriter.TableStoppedException;
import io.cdcwriter.UnsafeTableException;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.EventReader;
import io.cdcwriter.connect.internal.mirror.EventStream;
import io.cdcwriter.connect.internal.mirror.FailedOpen;
import io.cdcwriter.connect.internal.mirror.Mirrors;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/** Writes Debezium topics. Each partition is an ordered stream of its own. */
final class DebeziumRecords implements RecordWriter {
  private final Mirrors mirrors;
  private final EventReader reader = new EventReader();
  private final Map<TopicPartition, EventStream> streams = new HashMap<>();

  /** Where a change of key began, since its second half is taken only right after its first. */
  private final Map<TopicPartition, Long> keyChanges = new HashMap<>();

  DebeziumRecords(Mirrors mirrors) {
    this.mirrors = mirrors;
  }

  @Override
  public void write(SinkRecord record, TopicPartition partition, Object origin) {
    Event event = reader.read(record);
    if (event == null) {
      return;
    }
    try {
      mirrors.write(
          event,
          streams.computeIfAbsent(partition, unused -> new EventStream(partition.toString())),
          Position.inPartition(record),
          origin);
    } catch (UnsafeTableException e) {
      throw FailedOpen.of(e.findings().get(0).table(), e);
    }
    if (event.vacates()) {
      keyChanges.put(partition, record.originalKafkaOffset());
    } else {
      keyChanges.remove(partition);
    }
  }

  @Override
  public void resume() {
    try {
      mirrors.resume();
    } catch (TableStoppedException e) {
      // The mirror says so again when it is offered its event.
    }
  }

  @Override
  public boolean isOutdated() {
    return mirrors.isOutdated();
  }

  @Override
  public OptionalLong held(TopicPartition partition) {
    Long offset = keyChanges.get(partition);
    return offset == null ? OptionalLong.empty() : OptionalLong.of(offset);
  }

  @Override
  public void release(Collection<TopicPartition> partitions) {
    partitions.forEach(streams::remove);
    partitions.forEach(keyChanges::remove);
    mirrors.rewind();
    mirrors.saveLogs();
  }
}
