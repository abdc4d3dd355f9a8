package io.cdcwriter.connect.internal.sink;

import io.cdcwriter.connect.internal.sink.Partition.State;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.IllegalWorkerStateException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;

/** A task's partitions. It pauses and seeks them, and knows which of Connect's offsets to trust. */
final class Partitions {
  private final SinkTaskContext context;
  private final Map<TopicPartition, Partition> partitions = new HashMap<>();

  /** The batch that is being written, or that Connect will deliver again. */
  private @Nullable Collection<SinkRecord> batch;

  private boolean again;

  // When a partition is revoked during such a batch, Connect goes on to count the batch as
  // delivered, and it leaves in it the records that a transformation has routed elsewhere.
  private final Set<TopicPartition> miscounted = new HashSet<>();
  private final Set<SinkRecord> leftOver = Collections.newSetFromMap(new IdentityHashMap<>());

  Partitions(SinkTaskContext context) {
    this.context = context;
  }

  void begin(Collection<SinkRecord> records) {
    again = batch != null;
    batch = records;
    for (Partition partition : partitions.values()) {
      partition.state = partition.state == State.SEEKING ? State.FLOWING : partition.state;
    }
    for (SinkRecord record : records) {
      if (!isLeftOver(record)) {
        Position position = Position.of(record);
        miscounted.remove(position.partition());
        partitions.computeIfAbsent(
            position.partition(), unused -> new Partition(position.offset()));
      }
    }
  }

  /** An object's first identity hash is slow. */
  private boolean isLeftOver(SinkRecord record) {
    return !leftOver.isEmpty() && leftOver.contains(record);
  }

  /** Returns the partition of a record of the batch, or null if it is not to be written now. */
  @Nullable Partition taking(SinkRecord record, Position position) {
    Partition partition = isLeftOver(record) ? null : partitions.get(position.partition());
    return partition == null
            || partition.state != State.FLOWING
            || (again && position.offset() < partition.next())
        ? null
        : partition;
  }

  void pause(TopicPartition id, String table) {
    Partition partition = Objects.requireNonNull(partitions.get(id));
    partition.state = State.PAUSED;
    partition.waitsFor = table;
    context.pause(id);
  }

  /** Has every partition read again from its safe offset. */
  void goBack() {
    partitions.replaceAll((id, old) -> new Partition(old.safe));
    partitions.values().forEach(partition -> partition.state = State.PAUSED);
  }

  /**
   * Ends the batch, and resumes the partitions whose table may take them. Earlier is too early:
   * Connect would add what it then reads to a batch that it delivers again.
   */
  void end(RecordWriter records, Predicate<String> mayTake) {
    batch = null;
    leftOver.clear();
    partitions.forEach(
        (id, partition) -> {
          partition.batchTaken(records.held(id));
          if (partition.state == State.PAUSED
              && (partition.waitsFor == null || mayTake.test(partition.waitsFor))) {
            partition.state = State.SEEKING;
            context.offset(id, partition.next());
            context.resume(id);
          }
        });
  }

  Set<String> awaitedTables() {
    return partitions.values().stream()
        .map(partition -> partition.waitsFor)
        .filter(Objects::nonNull)
        .collect(Collectors.toSet());
  }

  /** Returns the size of the records that are kept for such unsettled tables. */
  long keptBytes(Predicate<Set<String>> tables) {
    return partitions.values().stream().mapToLong(partition -> partition.keptBytes(tables)).sum();
  }

  /** Whether any of these partitions has unsettled changes in one of the tables. */
  boolean haveChangesIn(Collection<TopicPartition> ids, Set<String> tables) {
    return ids.stream()
        .map(partitions::get)
        .anyMatch(partition -> partition != null && partition.hasChangesIn(tables));
  }

  void delivered(Map<TopicPartition, OffsetAndMetadata> offsets) {
    partitions.forEach(
        (id, partition) -> {
          OffsetAndMetadata delivered = offsets.get(id);
          if (delivered != null && batch == null) {
            partition.skipTo(delivered.offset());
          }
        });
  }

  /** Returns the offsets before which everything has settled, where they are not yet safe. */
  Map<Partition, Long> settled() {
    Map<Partition, Long> settled = new HashMap<>();
    partitions.values().forEach(partition -> settled.put(partition, partition.settled()));
    settled.entrySet().removeIf(entry -> entry.getKey().safe == entry.getValue());
    return settled;
  }

  /**
   * Returns the offsets to commit. It leaves out no partition that has been sought, because Connect
   * would commit the offset of the seek for it.
   */
  Map<TopicPartition, OffsetAndMetadata> safe(Map<TopicPartition, OffsetAndMetadata> delivered) {
    Map<TopicPartition, OffsetAndMetadata> safe = new HashMap<>(delivered);
    safe.keySet().removeAll(miscounted);
    safe.replaceAll(
        (id, offset) -> {
          Partition partition = partitions.get(id);
          return partition == null ? offset : new OffsetAndMetadata(partition.safe);
        });
    return safe;
  }

  void release(Collection<TopicPartition> released) {
    if (batch != null) {
      miscounted.addAll(released);
      batch.stream()
          .filter(record -> !record.topic().equals(record.originalTopic()))
          .filter(record -> released.contains(Position.of(record).partition()))
          .forEach(leftOver::add);
    }
    for (TopicPartition id : released) {
      Partition partition = partitions.remove(id);
      if (partition != null && partition.state == State.PAUSED) {
        forgetPause(id);
      }
    }
  }

  /** Connect would pause the partition again if it came back in the same rebalance. */
  private void forgetPause(TopicPartition id) {
    try {
      context.resume(id);
    } catch (IllegalWorkerStateException lost) {
      // Connect has forgotten the pause before it found that the consumer lacks the partition.
    }
  }
}
