package io.cdcwriter.bench;

import static java.util.Objects.requireNonNull;
import static org.apache.kafka.connect.data.Schema.INT64_SCHEMA;
import static org.apache.kafka.connect.data.Schema.OPTIONAL_INT64_SCHEMA;
import static org.apache.kafka.connect.data.Schema.OPTIONAL_STRING_SCHEMA;
import static org.apache.kafka.connect.data.Schema.STRING_SCHEMA;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** A source's changes as Debezium 3 sends them from PostgreSQL, ten to a transaction. */
final class Envelopes {
  static final String TOPIC = "shop.public.t_0";

  private static final Schema SOURCE =
      SchemaBuilder.struct()
          .name("io.debezium.connector.postgresql.Source")
          .version(1)
          .field("version", STRING_SCHEMA)
          .field("connector", STRING_SCHEMA)
          .field("name", STRING_SCHEMA)
          .field("ts_ms", INT64_SCHEMA)
          .field(
              "snapshot",
              SchemaBuilder.string()
                  .optional()
                  .name("io.debezium.data.Enum")
                  .version(1)
                  .parameter(
                      "allowed",
                      "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental")
                  .defaultValue("false")
                  .build())
          .field("db", STRING_SCHEMA)
          .field("sequence", OPTIONAL_STRING_SCHEMA)
          .field("ts_us", OPTIONAL_INT64_SCHEMA)
          .field("ts_ns", OPTIONAL_INT64_SCHEMA)
          .field("schema", STRING_SCHEMA)
          .field("table", STRING_SCHEMA)
          .field("txId", OPTIONAL_INT64_SCHEMA)
          .field("lsn", OPTIONAL_INT64_SCHEMA)
          .field("xmin", OPTIONAL_INT64_SCHEMA)
          .field("origin", OPTIONAL_STRING_SCHEMA)
          .field("origin_lsn", OPTIONAL_INT64_SCHEMA)
          .build();
  private static final Schema TRANSACTION =
      SchemaBuilder.struct()
          .optional()
          .name("event.block")
          .version(1)
          .field("id", STRING_SCHEMA)
          .field("total_order", INT64_SCHEMA)
          .field("data_collection_order", INT64_SCHEMA)
          .build();
  private static final Schema KEY =
      SchemaBuilder.struct().name(TOPIC + ".Key").field("pk", INT64_SCHEMA).build();

  private final Schema row;
  private final Schema envelope;

  private Envelopes(Source source) {
    SchemaBuilder fields = SchemaBuilder.struct().optional().name(TOPIC + ".Value");
    source.columns().forEach(column -> fields.field(column.name(), schema(column)));
    row = fields.build();
    envelope =
        SchemaBuilder.struct()
            .name(TOPIC + ".Envelope")
            .version(2)
            .field("before", row)
            .field("after", row)
            .field("source", SOURCE)
            .field("transaction", TRANSACTION)
            .field("op", STRING_SCHEMA)
            .field("ts_ms", OPTIONAL_INT64_SCHEMA)
            .field("ts_us", OPTIONAL_INT64_SCHEMA)
            .field("ts_ns", OPTIONAL_INT64_SCHEMA)
            .build();
  }

  private static Schema schema(Column column) {
    SchemaBuilder schema =
        switch (column.kind()) {
          case LONG -> SchemaBuilder.int64();
          case INT -> SchemaBuilder.int32();
          case DOUBLE -> SchemaBuilder.float64();
          case DECIMAL -> Decimal.builder(2).parameter("connect.decimal.precision", "18");
          case INSTANT -> SchemaBuilder.string().name("io.debezium.time.ZonedTimestamp").version(1);
          case TEXT -> SchemaBuilder.string();
        };
    return (column.type().startsWith("Nullable") ? schema.optional() : schema).build();
  }

  /** Returns the records with structs, or as JSON with schemas. A key's first is its insert. */
  static List<SinkRecord> of(Dataset data, boolean json) {
    Envelopes envelopes = new Envelopes(data.source());
    JsonConverter converter = converter();
    List<SinkRecord> records = new ArrayList<>();
    Set<Object> keys = new HashSet<>();
    for (@Nullable Object[] row : data.arrays()) {
      Object id = requireNonNull(row[0]);
      Struct key = new Struct(KEY).put("pk", id);
      Struct value = envelopes.envelope(row, keys.add(id) ? "c" : "u", records.size());
      records.add(
          new SinkRecord(
              TOPIC,
              0,
              json ? Schema.BYTES_SCHEMA : KEY,
              json ? converter.fromConnectData(TOPIC, KEY, key) : key,
              json ? Schema.BYTES_SCHEMA : value.schema(),
              json ? converter.fromConnectData(TOPIC, value.schema(), value) : value,
              records.size()));
    }
    return records;
  }

  static JsonConverter converter() {
    JsonConverter converter = new JsonConverter();
    converter.configure(Map.of("replace.null.with.default", "false"), false);
    return converter;
  }

  private Struct envelope(@Nullable Object[] values, String op, long number) {
    Struct after = new Struct(row);
    for (int i = 0; i < values.length; i++) {
      Object value = values[i];
      value = value instanceof BigDecimal price ? price.setScale(2) : value;
      after.put(row.fields().get(i), value instanceof Instant ? value.toString() : value);
    }
    long nanos = 1_798_689_981_593_557_000L + 10_123 * number;
    long lsn = 27_625_392_000L + 200 * number;
    Struct source =
        new Struct(SOURCE)
            .put("version", decoded("3.7.1.Final"))
            .put("connector", decoded("postgresql"))
            .put("name", decoded("shop"))
            .put("snapshot", decoded("false"))
            .put("db", decoded("shop"))
            .put("sequence", "[\"" + (lsn - 200 * (number % 10)) + "\",\"" + lsn + "\"]")
            .put("schema", decoded("public"))
            .put("table", decoded("t_0"))
            .put("txId", 1000 + number / 10)
            .put("lsn", lsn);
    return at(nanos + 90_000_000, new Struct(envelope))
        .put("after", after)
        .put("source", at(nanos, source))
        .put("op", decoded(op));
  }

  private static Struct at(long nanos, Struct struct) {
    return struct.put("ts_ms", nanos / 1_000_000).put("ts_us", nanos / 1000).put("ts_ns", nanos);
  }

  /** A converter makes each string anew, so none is in the CPU's cache or knows its hash. */
  private static String decoded(String text) {
    return String.valueOf(text.toCharArray());
  }
}
