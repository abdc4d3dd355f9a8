package io.cdcwriter.recipes;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Component;

/** A record's key is the id, and its value is the row as JSON, or null for a delete. */
@Component
class OrderListener {
  /** A double would round the amounts. */
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  private static final TypeReference<Map<String, Object>> ROW = new TypeReference<>() {};

  private final CdcWriter cdc;
  private final TableWriter orders;

  OrderListener(CdcWriter cdc, @Value("${orders.table}") String table) {
    this.cdc = cdc;
    orders = cdc.table(table);
  }

  @KafkaListener(topics = "${orders.topic}", batch = "true")
  void store(List<ConsumerRecord<String, String>> records) throws IOException {
    for (ConsumerRecord<String, String> record : records) {
      orders.write(change(record));
    }
    cdc.flush(); // Spring commits the offsets when this method returns.
  }

  private static Change change(ConsumerRecord<String, String> record) throws IOException {
    return record.value() == null
        ? Change.delete(record.offset(), Map.of("id", record.key()))
        : Change.upsert(record.offset(), JSON.readValue(record.value(), ROW));
  }
}
