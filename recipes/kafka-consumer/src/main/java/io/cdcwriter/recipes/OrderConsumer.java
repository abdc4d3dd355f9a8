package io.cdcwriter.recipes;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Offsets;
import io.cdcwriter.TableWriter;
import io.cdcwriter.Version;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * Copies a topic into a table. A record's key is the id, and its value is the row as JSON, or null
 * for a delete. The process may be killed at any time.
 *
 * <p>Arguments: a file of consumer properties, the topic, ClickHouse's URL and the table.
 */
public final class OrderConsumer implements ConsumerRebalanceListener {
  /** A double would round the amounts. */
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  private static final TypeReference<Map<String, Object>> ROW = new TypeReference<>() {};

  private final Consumer<String, String> consumer;
  private final CdcWriter cdc;
  private final TableWriter orders;
  private final Map<TopicPartition, Offsets<Long>> offsets = new HashMap<>();

  private OrderConsumer(Consumer<String, String> consumer, CdcWriter cdc, String table) {
    this.consumer = consumer;
    this.cdc = cdc;
    orders = cdc.table(table);
  }

  public static void main(String[] args) throws IOException {
    Properties settings = new Properties();
    settings.put("auto.offset.reset", "earliest");
    settings.put("isolation.level", "read_committed");
    try (Reader file = Files.newBufferedReader(Path.of(args[0]))) {
      settings.load(file);
    }
    settings.put("enable.auto.commit", "false");

    String user = System.getenv().getOrDefault("CLICKHOUSE_USER", "default");
    String password = System.getenv().getOrDefault("CLICKHOUSE_PASSWORD", "");
    try (CdcWriter cdc = ClickHouseCdc.builder().url(args[2]).credentials(user, password).build();
        Consumer<String, String> consumer =
            new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      new OrderConsumer(consumer, cdc, args[3]).run(args[1]);
    }
  }

  private void run(String topic) throws IOException {
    consumer.subscribe(List.of(topic), this);
    while (true) {
      ConsumerRecords<String, String> records = consumer.poll(Duration.ofSeconds(1));
      for (TopicPartition partition : records.partitions()) {
        for (ConsumerRecord<String, String> record : records.records(partition)) {
          Version position = new Version(record.offset(), record.timestamp());
          orders.write(change(record).withPosition(partition.toString(), position));
          offsets.computeIfAbsent(partition, p -> cdc.offsets()).mark(record.offset() + 1);
        }
      }
      if (records.isEmpty()) {
        cdc.flush(); // Throws if the table has stopped.
      }
      commitSafeOffsets();
    }
  }

  private static Change change(ConsumerRecord<String, String> record) throws IOException {
    return record.value() == null
        ? Change.delete(record.offset(), Map.of("id", record.key()))
        : Change.upsert(record.offset(), JSON.readValue(record.value(), ROW));
  }

  private void commitSafeOffsets() {
    Map<TopicPartition, OffsetAndMetadata> safe = new HashMap<>();
    offsets.forEach(
        (partition, marks) ->
            marks.safe().ifPresent(next -> safe.put(partition, new OffsetAndMetadata(next))));
    try {
      consumer.commitSync(safe);
    } catch (RebalanceInProgressException | CommitFailedException e) {
      // The next poll joins the group again. What was not committed is read again.
    }
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    orders.rewind(); // Records that this writer has taken may come again.
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    cdc.flush();
    commitSafeOffsets();
    partitions.forEach(offsets::remove);
  }

  @Override
  public void onPartitionsLost(Collection<TopicPartition> partitions) {
    partitions.forEach(offsets::remove); // Another consumer owns them, so commit nothing.
  }
}
