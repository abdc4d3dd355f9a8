package io.cdcwriter.connect.internal.sink;

import java.util.Collection;
import java.util.OptionalLong;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/** Writes the records of one format. Only the task's thread calls it. */
interface RecordWriter {
  /**
   * Writes the record. After a failure the call may be repeated.
   *
   * @throws RefusedEventException the record cannot be read
   */
  void write(SinkRecord record, TopicPartition partition, Object origin);

  /** Tells that a whole batch is written. Only then do the offsets that Connect offers pass it. */
  default void batchTaken() {}

  /** Returns the offset from which the partition must be replayed although it has been written. */
  default OptionalLong held(TopicPartition partition) {
    return OptionalLong.empty();
  }

  /**
   * Forgets the partitions, which this task or another will read again from their committed
   * offsets.
   */
  void release(Collection<TopicPartition> partitions);
}
