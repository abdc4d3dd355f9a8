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
   * @throws io.cdcwriter.TableStoppedException one table cannot take it for now
   */
  void write(SinkRecord record, TopicPartition partition, Object origin);

  /** Comes before records that were turned away are offered again. */
  default void resume() {}

  /** Whether what was written since the last such call has to be written again, by new writers. */
  default boolean isOutdated() {
    return false;
  }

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
