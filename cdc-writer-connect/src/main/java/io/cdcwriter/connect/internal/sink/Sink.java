package io.cdcwriter.connect.internal.sink;

import io.cdcwriter.BufferFullException;
import io.cdcwriter.CdcException;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.connect.RefusedEventException;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A started task. A partition is paused at the first record that a stopped table turns away, and is
 * read from there again once the table may take it. Only the task's thread calls it.
 */
public final class Sink implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Sink.class);

  /** How soon an idle task hears that a table has stopped. */
  private static final long POLL_MS = 1000;

  // Estimates of a kept record's own size, and of a part whose size a converter has hidden.
  private static final int RECORD_BYTES = 512;
  private static final int STRUCT_BYTES = 4096;

  private final SinkSettings settings;
  private final SinkTaskContext context;
  private final @Nullable DeadLetterQueue queue;
  private final RefusalCeiling ceiling;
  private final Recovery recovery;
  private final Partitions partitions;
  private Writers writers;

  /** Whether the writers are to be replaced. It waits for a put, as a rebalance allows no seek. */
  private boolean startsOver;

  /** Whether new writers flush each batch, so that a table stops again before it holds much. */
  private boolean probes;

  /** What a commit has met and could not throw. */
  private @Nullable CdcException failure;

  /** The size of the records kept since there last was room. */
  private long newlyKept;

  public Sink(SinkSettings settings, SinkTaskContext context) {
    this.settings = settings;
    this.context = context;
    ErrantRecordReporter reporter = context.errantRecordReporter();
    queue = reporter == null ? null : new DeadLetterQueue(reporter);
    ceiling = new RefusalCeiling(settings.badShare(), settings.badTolerated());
    recovery = new Recovery(settings.retryFor().orElse(null), queue);
    partitions = new Partitions(context);
    writers = new Writers(settings, recovery, queue);
    try {
      StopMetrics.register(context, recovery);
    } catch (LinkageError | RuntimeException e) {
      LOG.info(
          "This worker takes no metrics from the sink, so stops are only logged: {}", e.toString());
    }
  }

  public void put(Collection<SinkRecord> batch) {
    partitions.begin(batch);
    try {
      if (failure != null) {
        throw failure;
      }
      recovery.takeReports();
      Predicate<String> mayTake = recovery.untilRetry() > 0 ? table -> false : retryStopped();
      if (startsOver) {
        startOver();
      } else if (!batch.isEmpty()) {
        awaitRoom();
        batch.forEach(this::put);
        if (probes && !recovery.stoppedTables().isEmpty()) {
          writers.flushBriefly();
        }
      }
      partitions.end(writers.records, mayTake);
      recovery.succeeded();
      context.timeout(Math.max(1, Math.min(POLL_MS, recovery.untilRetry())));
    } catch (BufferFullException e) {
      // The server may only be slow. If it is away, the writer applies the limit itself.
      throw new RetriableException(e.getMessage(), e);
    } catch (CdcException e) {
      throw recovery.after(e);
    }
  }

  private void put(SinkRecord record) {
    Position position = Position.of(record);
    Partition partition = partitions.taking(record, position);
    if (partition == null) {
      return;
    }
    long kept = queue == null ? 0 : RECORD_BYTES + size(record.key()) + size(record.value());
    try {
      partition.take(position.offset(), kept, writers.cdc, () -> write(record, position));
    } catch (TableStoppedException stop) {
      recovery.note(stop);
      partitions.pause(position.partition(), stop.table());
      return;
    }
    newlyKept += kept;
    if (partition.waitsFor != null) {
      if (!writers.stuckTables().contains(partition.waitsFor)) {
        recovery.goesOn(partition.waitsFor);
      }
      partition.waitsFor = null;
    }
  }

  private void write(SinkRecord record, Position position) {
    try {
      writers.records.write(record, position.partition(), queue == null ? position : record);
      if (record.value() != null) { // A tombstone passes any converter.
        ceiling.countReadable(position.partition().topic());
      }
    } catch (RefusedEventException e) {
      setAside(record, position, e);
    }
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

  /**
   * Resumes the stopped tables, and returns which may be offered records. The flush shows that
   * first, or each try would add to the changes that a table holds.
   */
  private Predicate<String> retryStopped() {
    probes = false;
    settle(true);
    if (startsOver) {
      return table -> false;
    }
    try {
      writers.cdc.resume();
    } catch (TableStoppedException lostItsChanges) {
      recovery.note(lostItsChanges);
      startsOver = true;
      return table -> false;
    }
    writers.records.resume();
    writers.flushBriefly();
    recovery.retried();
    Set<String> stuck = writers.stuckTables();
    Set<String> awaited = partitions.awaitedTables();
    List.copyOf(recovery.stoppedTables()).stream()
        .filter(table -> !stuck.contains(table) && !awaited.contains(table))
        .forEach(recovery::goesOn);
    return table -> !stuck.contains(table);
  }

  /** Flushes, and moves the safe offsets past what is stored, unless the writers are outdated. */
  private void settle(boolean alwaysAsk) {
    if (startsOver) {
      return;
    }
    writers.flushBriefly();
    Map<Partition, Long> settled = partitions.settled();
    try {
      startsOver = (alwaysAsk || !settled.isEmpty()) && writers.records.isOutdated();
      if (startsOver) {
        LOG.info("Another task has changed a mirror, so the uncommitted records are read again");
      } else {
        settled.forEach((partition, offset) -> partition.safe = offset);
      }
    } catch (CdcException e) {
      LOG.warn("No new offsets are committed for now: {}", e.getMessage());
      failure = e.isRetriable() ? failure : e;
    }
  }

  private void startOver() {
    releaseRecords(List.of());
    writers.close();
    writers = new Writers(settings, recovery, queue);
    partitions.goBack();
    recovery.retried();
    startsOver = false;
    probes = true;
  }

  /** The queue needs the original records, and the writer's budget does not count them. */
  private void awaitRoom() {
    if (newlyKept <= room() / 8) {
      return;
    }
    if (keepsTooMuch()) {
      writers.flushBriefly();
      recovery.takeReports();
      if (keepsTooMuch()) {
        throw new RetriableException("The task's buffer is full; waiting for ClickHouse");
      }
    }
    newlyKept = 0;
  }

  private boolean keepsTooMuch() {
    partitions.settled();
    return partitions.keptBytes(this::areRunning) > room();
  }

  /** Stopped tables never take all of it, and together keep about twice the limit at most. */
  private long room() {
    long stopped =
        recovery.stoppedTables().isEmpty()
            ? 0
            : partitions.keptBytes(tables -> !areRunning(tables));
    return Math.max(0, settings.memoryBytes() - stopped / 2);
  }

  private boolean areRunning(Set<String> tables) {
    return Collections.disjoint(recovery.stoppedTables(), tables);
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

  /** Never throws, because Connect would then rewind the partitions and send records twice. */
  public Map<TopicPartition, OffsetAndMetadata> safeOffsets(
      Map<TopicPartition, OffsetAndMetadata> delivered) {
    partitions.delivered(delivered);
    settle(false);
    return partitions.safe(delivered);
  }

  public void release(Collection<TopicPartition> released) {
    // The partitions' next owner writes what a stopped table holds of them.
    startsOver |= partitions.haveChangesIn(released, recovery.stoppedTables());
    partitions.release(released);
    releaseRecords(released);
  }

  private void releaseRecords(Collection<TopicPartition> released) {
    try {
      writers.records.release(released);
    } catch (CdcException e) {
      LOG.warn("How far the source has come was not noted: {}", e.getMessage());
    }
  }

  @Override
  public void close() {
    writers.close();
  }
}
