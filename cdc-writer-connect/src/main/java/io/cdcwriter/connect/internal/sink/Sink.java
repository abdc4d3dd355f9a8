package io.cdcwriter.connect.internal.sink;

import io.cdcwriter.BufferFullException;
import io.cdcwriter.CdcException;
import io.cdcwriter.CdcListener;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.Offsets;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.clickhouse.ErrorClassifier.Action;
import io.cdcwriter.connect.RefusedEventException;
import io.cdcwriter.connect.internal.mirror.Mirrors;
import io.cdcwriter.internal.transport.ServerFault;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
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

  private record Position(TopicPartition partition, long offset) {
    @Override
    public String toString() {
      return partition + " at offset " + offset;
    }
  }

  private final CdcWriter cdc;
  private final RecordWriter records;
  private final Commits commits;
  private final @Nullable DeadLetterQueue queue;
  private final AtomicReference<@Nullable TableStoppedException> stopped = new AtomicReference<>();

  /** The last offsets that were written of a batch which Connect will deliver again. */
  private final Map<TopicPartition, Long> taken = new HashMap<>();

  // The queue needs the original records, and the writer's budget does not count them.
  private final long keptLimit;
  private final Offsets<Long> keptSettled;
  private long kept;

  private final Duration retryFor;
  private @Nullable Long outageBegan;

  public Sink(SinkSettings settings, @Nullable ErrantRecordReporter reporter) {
    queue = reporter == null ? null : new DeadLetterQueue(reporter);
    ClickHouseCdc.Builder builder = settings.clickHouse().listener(new StopListener());
    if (queue != null) {
      builder.deadLetters(queue);
    }
    cdc = builder.build();
    records =
        settings.isDebezium()
            ? new DebeziumRecords(new Mirrors(cdc, settings.mirrors()))
            : new PlainRecords(cdc, settings);
    commits = new Commits(cdc, records);
    keptLimit = settings.memoryBytes();
    retryFor = settings.retryFor();
    keptSettled = cdc.offsets();
  }

  public void put(Collection<SinkRecord> batch) {
    TableStoppedException failure = stopped.get();
    if (failure != null) {
      throw failed(failure);
    }
    if (!batch.isEmpty()) {
      awaitRoom();
    }
    try {
      batch.forEach(this::put);
      taken.clear();
      outageBegan = null;
    } catch (BufferFullException e) {
      throw new RetriableException(e.getMessage(), e);
    } catch (TableStoppedException e) {
      throw failed(e);
    } catch (CdcException e) {
      throw mayPass(e)
          ? new RetriableException(e.getMessage(), e)
          : new ConnectException(e.getMessage(), e);
    } finally {
      keptSettled.mark(kept);
    }
  }

  /** The writer gives up on opening a table within seconds, so the task has to try again. */
  private boolean mayPass(CdcException failure) {
    if (!(failure.getCause() instanceof ServerFault fault && fault.action() == Action.WAIT)) {
      return false;
    }
    long now = System.nanoTime();
    outageBegan = outageBegan == null ? now : outageBegan;
    return now - outageBegan < retryFor.toNanos();
  }

  private void put(SinkRecord record) {
    TopicPartition partition =
        new TopicPartition(record.originalTopic(), record.originalKafkaPartition());
    Position position = new Position(partition, record.originalKafkaOffset());
    if (position.offset() <= taken.getOrDefault(partition, -1L)) {
      return;
    }
    try {
      records.write(record, partition, queue == null ? position : record);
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
    try {
      queue.store(record, reason);
    } catch (IOException e) {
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

  private static ConnectException failed(TableStoppedException cause) {
    String place =
        cause.badRow().map(DeadLetter::change).map(change -> change.origin()).orElse(null)
                instanceof Position position
            ? position + ": "
            : "";
    return new ConnectException(place + cause.getMessage(), cause);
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
    commits.close();
    try {
      cdc.close();
    } catch (CdcException e) {
      LOG.warn("Records after the committed offsets will be replayed: {}", e.getMessage());
    }
  }

  private final class StopListener implements CdcListener {
    @Override
    public void onStop(TableStoppedException cause) {
      stopped.compareAndSet(null, cause);
    }
  }
}
