package io.cdcwriter.connect.internal.sink;

import io.cdcwriter.Version;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;

/** Where a record lies in Kafka, whatever a transformation has made of its topic. */
public record Position(TopicPartition partition, long offset) {
  static Position of(SinkRecord record) {
    return new Position(
        new TopicPartition(record.originalTopic(), record.originalKafkaPartition()),
        record.originalKafkaOffset());
  }

  /** The time tells a record from one that had its offset before the topic was created again. */
  static Version inPartition(SinkRecord record) {
    return new Version(
        record.originalKafkaOffset(), Objects.requireNonNullElse(record.timestamp(), 0L));
  }

  /**
   * Refuses a worker whose records do not name their original topic. The transformed one will not
   * do: two topics routed to one name would share offsets, and records would be skipped.
   */
  public static void requireKnown(Class<?> recordType) {
    try {
      recordType.getMethod("originalTopic");
    } catch (NoSuchMethodException e) {
      throw new ConnectException("This sink needs a worker of Kafka Connect 3.6 or later", e);
    }
  }

  @Override
  public String toString() {
    return partition + " at offset " + offset;
  }
}
