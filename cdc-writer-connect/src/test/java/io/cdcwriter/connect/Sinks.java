package io.cdcwriter.connect;

import io.cdcwriter.testkit.TestDatabase;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.sink.SinkTaskContext;

/** Runs a sink task from its start to its stop. */
final class Sinks {
  private Sinks() {}

  static SinkRecord record(int partition, long offset, JsonEvent event) {
    SinkRecord record =
        new SinkRecord("t", partition, null, event.key(), null, event.value(), offset);
    event.headers().forEach(record.headers()::addString);
    return record;
  }

  static void run(TestDatabase db, List<SinkRecord> records) {
    run(db, records, true);
  }

  /** A task that is not clean stops without giving up its partitions. */
  static void run(TestDatabase db, List<SinkRecord> records, boolean clean) {
    SinkTask task = new ClickHouseSinkTask();
    Class<?>[] types = {SinkTaskContext.class};
    task.initialize(
        (SinkTaskContext)
            Proxy.newProxyInstance(
                Sinks.class.getClassLoader(), types, (self, method, args) -> null));
    task.start(
        Map.of(
            "clickhouse.url", db.url(),
            "clickhouse.user", db.user(),
            "clickhouse.password", db.password(),
            "clickhouse.database", db.name()));
    try {
      task.put(records);
      Map<TopicPartition, OffsetAndMetadata> ends = new HashMap<>();
      for (SinkRecord record : records) {
        ends.put(
            new TopicPartition(record.topic(), record.kafkaPartition()),
            new OffsetAndMetadata(record.kafkaOffset() + 1));
      }
      task.preCommit(ends);
      if (clean) {
        task.close(ends.keySet());
      }
    } finally {
      task.stop();
    }
  }
}
