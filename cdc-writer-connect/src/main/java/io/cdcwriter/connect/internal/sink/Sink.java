package io.cdcwriter.connect.internal.sink;

import io.cdcwriter.BufferFullException;
import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Offsets;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.connect.RefusedEventException;
import io.cdcwriter.connect.internal.mirror.Mirrors;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A started task. Only the task's thread calls it. */
public final class Sink implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Sink.class);

  // Estimates of a kept record's own size, and of a part whose size a converter has hidden.
  private static final int RECORD_BYTES = 512;
  private static final int STRUCT_BYTES = 4096;

  private final CdcWriter cdc;

  /** Serves the source's state. Those calls run on the task's thread, so it gives up early. */
  private final CdcWriter stateWriter;

  private final RecordWriter records;
  private final Commits commits;
  private final @Nullable DeadLetterQueue queue;
  private final RefusalCeiling ceiling;
  private final Recovery recovery;

  /** The last offsets that were written of a batch which Connect will deliver again. */
  private final Map<TopicPartition, Long> taken = new HashMap<>();

  // The queue needs the original records, and the writer's budget does not count them.
  private final long keptLimit;
  private final Offsets<Long> keptSettled;
  private long kept;

  public Sink(SinkSettings settings, @Nullable ErrantRecordReporter reporter) {
    queue = reporter == null ? null : new DeadLetterQueue(reporter);
    ceiling = new RefusalCeiling(settings.badShare(), settings.badTolerated());
    recovery = new Recovery(settings.retryFor().orElse(null), queue);
    ClickHouseCdc.Builder builder = settings.clickHouse().listener(recovery);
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
    commits = new Commits(cdc, records);
    keptLimit = settings.memoryBytes();
    keptSettled = cdc.offsets();
  }

  public void put(Collection<SinkRecord> batch) {
    try {
      recovery.resumeStopped(cdc);
      if (!batch.isEmpty()) {
        awaitRoom();
      }
      batch.forEach(this::put);
      taken.clear();
      records.batchTaken();
      recovery.succeeded();
    } catch (BufferFullException e) {
      // The server may only be slow. If it is away, the writer applies the limit itself.
      throw new RetriableException(e.getMessage(), e);
    } catch (CdcException e) {
      throw recovery.after(e);
    } finally {
      keptSettled.mark(kept);
    }
  }

  private void put(SinkRecord record) {
    Position position = Position.of(record);
    TopicPartition partition = position.partition();
    if (position.offset() <= taken.getOrDefault(partition, -1L)) {
      return;
    }
    try {
      records.write(record, partition, queue == null ? position : record);
      if (record.value() != null) { // A tombstone passes any converter.
        ceiling.countReadable(partition.topic());
      }
    } catch (RefusedEventException e) {
      setAside(record, position, e);
    }
    taken.put(partition, position.offset());
    kept += queue == null ? 0 : RECORD_BYTES + size(record.key()) + size(record.value());
  }

  private void setAside(SinkRecord record, Position position, RefusedEventException reason) {
    if (queue == null) {
      throw new ConnectException(position + ": " + reason.getMessage(), reason);
    }
    if (!ceiling.tolerates(position.partition().topic())) {
      throw new ConnectException(
          "%s was refused: %s. %s".formatted(position, reason.getMessage(), ceiling.excess()),
          reason);
    }
    try {
      queue.store(record, reason);
    } catch (CdcException e) {
      throw new ConnectException(position + ": " + e.getMessage(), e);
    }
  }

  private void awaitRoom() {
    if (keepsTooMuch()) {
      commits.flushBriefly();
      if (keepsTooMuch()) {
        throw new RetriableException("The task's buffer is full; waiting for ClickHouse");
      }
    }
  }

  private boolean keepsTooMuch() {
    return kept - keptSettled.safe().orElse(0L) > keptLimit;
  }

  private static int size(@Nullable Object part) {
    if (part instanceof byte[] bytes) {
      return bytes.length;
    }
    if (part instanceof String text) {
      return 2 * text.length(); // Connect keeps the bytes beside the text.
    }
    return part == null ? 0 : STRUCT_BYTES;
  }

  public Map<TopicPartition, OffsetAndMetadata> safeOffsets(
      Map<TopicPartition, OffsetAndMetadata> delivered) {
    return commits.safe(delivered);
  }

  public void release(Collection<TopicPartition> partitions) {
    partitions.forEach(taken::remove);
    commits.forget();
    try {
      records.release(partitions);
    } catch (CdcException e) {
      LOG.warn("How far the source has come was not noted: {}", e.getMessage());
    }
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
