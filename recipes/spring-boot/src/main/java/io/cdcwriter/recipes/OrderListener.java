package io.cdcwriter.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.stereotype.Component;

/** A record's key is the id, and its value is the row as JSON, or null for a delete. */
@Component
class OrderListener {
  private static final Logger LOG = LoggerFactory.getLogger(OrderListener.class);

  private static final ObjectMapper JSON =
      new ObjectMapper()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS) // A double would round.
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);

  private static final TypeReference<Map<String, Object>> ROW = new TypeReference<>() {};

  private final KafkaTemplate<byte[], byte[]> producer;
  private final CdcWriter cdc;
  private final TableWriter orders;

  OrderListener(
      KafkaTemplate<byte[], byte[]> producer,
      CdcWriter cdc,
      @Value("${orders.table}") String table) {
    this.producer = producer;
    this.cdc = cdc;
    orders = cdc.table(table);
  }

  @KafkaListener(topics = "${orders.topic}", batch = "true")
  void store(List<ConsumerRecord<byte[], byte[]>> records) {
    for (ConsumerRecord<byte[], byte[]> record : records) {
      read(record).ifPresent(orders::write);
    }
    cdc.flush(); // Spring commits the offsets when this method returns.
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
    producer.send(copy).join();
  }
}
