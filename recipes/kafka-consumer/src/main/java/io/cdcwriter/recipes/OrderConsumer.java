package io.cdcwriter.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Offsets;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.TableWriter;
import io.cdcwriter.Version;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import java.io.IOException;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies a topic into a table. A record's key is the id, and its value is the row as JSON, or null
 * for a delete. The process may be killed at any time.
 *
 * <p>Arguments: a file such as consumer.properties, the topic, ClickHouse's URL and the table.
 */
public final class OrderConsumer implements ConsumerRebalanceListener {
  private static final Logger LOG = LoggerFactory.getLogger(OrderConsumer.class);

  private static final ObjectMapper JSON =
      new ObjectMapper()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS) // A double would round.
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);

  private static final TypeReference<Map<String, Object>> ROW = new TypeReference<>() {};

  private final Consumer<byte[], byte[]> consumer;
  private final Producer<byte[], byte[]> producer;
  private final CdcWriter cdc;
  private final TableWriter orders;
  private final Map<TopicPartition, Offsets<Long>> offsets = new HashMap<>();

  private OrderConsumer(
      Consumer<byte[], byte[]> consumer,
      Producer<byte[], byte[]> producer,
      CdcWriter cdc,
      String table) {
    this.consumer = consumer;
    this.producer = producer;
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
        Producer<byte[], byte[]> producer =
            new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        Consumer<byte[], byte[]> consumer =
            new KafkaConsumer<>(
                settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      new OrderConsumer(consumer, producer, cdc, args[3]).run(args[1]);
    } catch (CdcException e) {
      System.err.println(e.getMessage());
      System.exit(1);
    }
  }

  private void run(String topic) {
    consumer.subscribe(List.of(topic), this);
    while (true) {
      ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofSeconds(1));
      for (TopicPartition partition : records.partitions()) {
        for (ConsumerRecord<byte[], byte[]> record : records.records(partition)) {
          Version position = new Version(record.offset(), record.timestamp());
          read(record)
              .map(c -> c.withPosition(partition.toString(), position))
              .ifPresent(orders::write);
          offsets.computeIfAbsent(partition, p -> cdc.offsets()).mark(record.offset() + 1);
        }
      }
      if (records.isEmpty()) {
        cdc.flush(); // Throws if the table has stopped.
      }
      commitSafeOffsets();
    }
  }

  /** Returns the record's change, or saves the record if it cannot be read. */
  private Optional<Change> read(ConsumerRecord<byte[], byte[]> record) {
    try {
      return Optional.of(change(record));
    } catch (IOException | NumberFormatException e) {
      saveUnreadable(record, e.toString());
      return Optional.empty();
    }
  }

  private static Change change(ConsumerRecord<byte[], byte[]> record) throws IOException {
    if (record.value() == null) {
      if (record.key() == null) {
        throw new IOException("The record has neither a key nor a value");
      }
      return Change.delete(record.offset(), Map.of("id", text(record.key())));
    }
    Map<String, Object> row = JSON.readValue(text(record.value()), ROW);
    if (row == null) {
      throw new IOException("The value is JSON's null, not an object");
    }
    return Change.upsert(record.offset(), row);
  }

  /** Throws on bytes that are not UTF-8, which StringDeserializer would replace. */
  private static String text(byte[] bytes) throws IOException {
    return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
  }

  /** Waits until Kafka has the copy, because the record's offset is committed next. */
  private void saveUnreadable(ConsumerRecord<byte[], byte[]> record, String reason) {
    String topic = record.topic() + "-dlt";
    // The reason can quote the value, so it is not logged.
    LOG.warn(
        "Saving the unreadable record {}-{}@{} in {}",
        record.topic(),
        record.partition(),
        record.offset(),
        topic);
    ProducerRecord<byte[], byte[]> copy =
        new ProducerRecord<>(topic, null, record.key(), record.value(), record.headers());
    copy.headers()
        .add("topic", record.topic().getBytes(UTF_8))
        .add("partition", String.valueOf(record.partition()).getBytes(UTF_8))
        .add("offset", String.valueOf(record.offset()).getBytes(UTF_8))
        .add("reason", reason.getBytes(UTF_8));
    try {
      producer.send(copy).get();
    } catch (ExecutionException | InterruptedException e) {
      throw new IllegalStateException("The unreadable record was not saved in " + topic, e);
    }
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
    try {
      cdc.flush();
    } catch (TableStoppedException e) {
      // The next write or flush throws it again, outside Kafka's callback.
    }
    commitSafeOffsets();
    partitions.forEach(offsets::remove);
  }

  @Override
  public void onPartitionsLost(Collection<TopicPartition> partitions) {
    partitions.forEach(offsets::remove); // Another consumer owns them, so commit nothing.
  }
}
