package io.cdcwriter.connect.internal.sink;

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
