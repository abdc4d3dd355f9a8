package io.cdcwriter.connect;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.metrics.internals.PluginMetricsImpl;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.sink.SinkTaskContext;

/**
 * One task, and topics of one partition. It keeps offsets, pauses and batches as Kafka's
 * WorkerSinkTask does, oddities included, and takes each step when the test says so.
 */
final class SinkWorker implements AutoCloseable {
  private static final int POLL_RECORDS = 10;

  private final SinkTask task = new ClickHouseSinkTask();
  private final Metrics metrics = new Metrics();
  private final Map<TopicPartition, List<SinkRecord>> logs = new LinkedHashMap<>();
  private final Map<TopicPartition, Long> committed = new HashMap<>();

  private final Map<TopicPartition, Long> positions = new HashMap<>();
  private final Map<TopicPartition, Long> seeks = new HashMap<>();
  private final Map<TopicPartition, Long> lastCommitted = new HashMap<>();
  private final Map<TopicPartition, Long> current = new HashMap<>();
  private final Map<TopicPartition, Long> ofBatch = new HashMap<>();
  private final Set<TopicPartition> paused = new HashSet<>();
  private final List<SinkRecord> batch = new ArrayList<>();
  private boolean redelivers;

  SinkWorker(Map<String, String> settings, ErrantRecordReporter reporter) {
    task.initialize(
        (SinkTaskContext)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {SinkTaskContext.class},
                (self, method, args) ->
                    switch (method.getName()) {
                      case "errantRecordReporter" -> reporter;
                      case "pluginMetrics" -> new PluginMetricsImpl(metrics, Map.of());
                      case "timeout" -> null;
                      case "offset" -> seeks.put((TopicPartition) args[0], (Long) args[1]);
                      case "pause" -> paused.addAll(List.of((TopicPartition[]) args[0]));
                      case "resume" -> paused.removeAll(List.of((TopicPartition[]) args[0]));
                      default -> throw new UnsupportedOperationException(method.getName());
                    }));
    task.start(settings);
  }

  void send(String topic, String json) {
    send(topic, topic, new JsonEvent(null, Source.json(json), Map.of()));
  }

  void send(String topic, JsonEvent event) {
    send(topic, topic, event);
  }

  /** Adds a record that a transformation routes to another topic. */
  void send(String topic, String routedTo, JsonEvent event) {
    TopicPartition partition = new TopicPartition(topic, 0);
    if (logs.putIfAbsent(partition, new ArrayList<>()) == null) {
      assign(partition);
    }
    long offset = logs.get(partition).size();
    SinkRecord record =
        new SinkRecord(
            routedTo,
            0,
            null,
            event.key(),
            null,
            event.value(),
            offset,
            0L,
            TimestampType.CREATE_TIME,
            null,
            topic,
            0,
            offset);
    event.headers().forEach(record.headers()::addString);
    logs.get(partition).add(record);
  }

  private void assign(TopicPartition partition) {
    seek(partition, committed.getOrDefault(partition, 0L));
  }

  private void seek(TopicPartition partition, long offset) {
    positions.put(partition, offset);
    lastCommitted.put(partition, offset);
    current.put(partition, offset);
  }

  /** Returns whether the task has taken the batch. */
  boolean poll() {
    return poll(POLL_RECORDS);
  }

  boolean poll(int perPartition) {
    seeks.forEach(this::seek);
    seeks.clear();
    logs.forEach(
        (partition, log) -> {
          long from = positions.get(partition);
          long to = Math.min(log.size(), from + perPartition);
          if (!redelivers && !paused.contains(partition) && from < to) {
            // Each read makes new objects.
            log.subList((int) from, (int) to).forEach(record -> batch.add(copy(record)));
            positions.put(partition, to);
            ofBatch.put(partition, to);
          }
        });
    try {
      task.put(List.copyOf(batch));
    } catch (RetriableException e) {
      redelivers = true;
      return false;
    }
    current.putAll(ofBatch);
    ofBatch.clear();
    batch.clear();
    redelivers = false;
    return true;
  }

  private static SinkRecord copy(SinkRecord record) {
    return record.newRecord(
        record.topic(), 0, null, record.key(), null, record.value(), record.timestamp());
  }

  void commit() {
    Map<TopicPartition, OffsetAndMetadata> delivered = new HashMap<>();
    current.forEach((partition, next) -> delivered.put(partition, new OffsetAndMetadata(next)));
    Map<TopicPartition, OffsetAndMetadata> safe = task.preCommit(delivered);
    safe.forEach(
        (partition, next) -> {
          assertThat(next.offset()).isLessThanOrEqualTo(current.get(partition));
          lastCommitted.put(partition, next.offset());
        });
    if (!safe.isEmpty()) {
      committed.putAll(lastCommitted);
    }
  }

  /** Revokes all partitions, and gives them back. */
  void rebalance() {
    seeks.forEach(this::seek);
    seeks.clear();
    commit();
    task.close(logs.keySet());
    batch.removeIf(record -> logs.containsKey(new TopicPartition(record.topic(), 0)));
    redelivers &= !batch.isEmpty();
    logs.keySet().forEach(this::assign);
  }

  void runUntil(String what, Callable<Boolean> condition) {
    Await.until(
        what,
        () -> {
          try {
            poll();
          } catch (RuntimeException e) {
            throw new AssertionError("The task has failed", e);
          }
          commit();
          return condition.call();
        });
  }

  /** Runs until all of these topics' records are committed. */
  void drain(String... topics) {
    for (String topic : topics) {
      int size = logs.get(new TopicPartition(topic, 0)).size();
      runUntil(topic + " is committed", () -> committed(topic) == size);
    }
  }

  long committed(String topic) {
    return committed.getOrDefault(new TopicPartition(topic, 0), 0L);
  }

  boolean isPaused(String topic) {
    return paused.contains(new TopicPartition(topic, 0));
  }

  Object metric(String name) {
    return metrics.metric(metrics.metricName(name, "plugins")).metricValue();
  }

  @Override
  public void close() {
    task.stop();
    metrics.close();
  }
}
