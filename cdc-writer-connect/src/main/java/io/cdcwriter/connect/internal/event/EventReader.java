package io.cdcwriter.connect.internal.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.cdcwriter.connect.JsonEvent;
import io.cdcwriter.connect.RefusedEventException;
import io.cdcwriter.connect.SourceTable;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Reads Debezium's envelope. It returns null for what tells nothing of rows or snapshots. */
public final class EventReader {
  private static final String OLD_KEY = "__debezium.oldkey";
  private static final String NEW_KEY = "__debezium.newkey";
  private static final int CACHED_SCHEMAS = 10_000;
  private static final Map<String, @Nullable Object> NO_FIELDS = Map.of();
  private static final RowType NO_ROW =
      new RowType(new ConnectSchema(Schema.Type.STRUCT, "", false, Map.of(), null, Map.of()), "");

  /** The schema names of what Debezium sends beside changes of rows. */
  private static final String NOT_DATA =
      "io\\.debezium\\..*\\.(Heartbeat|Notification|SchemaChangeValue|TransactionMetadataValue|MessageValue)";

  private final LoadingCache<String, Optional<RowType>> jsonSchemas =
      Caffeine.newBuilder()
          .maximumSize(CACHED_SCHEMAS)
          .executor(Runnable::run)
          .build(json -> rowType(ConnectSchema.ofJson(Json.object(json))));

  // Weak keys are compared by identity, and converters reuse their schemas.
  private final LoadingCache<Schema, Optional<RowType>> connectSchemas =
      Caffeine.newBuilder()
          .weakKeys()
          .maximumSize(CACHED_SCHEMAS)
          .executor(Runnable::run)
          .build(schema -> rowType(ConnectSchema.of(schema)));

  public @Nullable Event read(JsonEvent event) {
    Map<String, String> headers = event.headers();
    return read(
        event.key(), event.value(), headers.get(OLD_KEY), headers.containsKey(NEW_KEY), false);
  }

  public @Nullable Event read(ConnectRecord<?> record) {
    Header oldKey = record.headers().lastWithName(OLD_KEY);
    return read(
        record.key(),
        record.value(),
        oldKey == null ? null : oldKey.value(),
        record.headers().lastWithName(NEW_KEY) != null,
        record instanceof SourceRecord source
            && source.sourceOffset() != null
            && "BLOCKING".equals(source.sourceOffset().get("snapshot")));
  }

  private @Nullable Event read(
      @Nullable Object key,
      @Nullable Object value,
      @Nullable Object oldKey,
      boolean hasNewKey,
      boolean blocking) {
    if (value == null) {
      return null;
    }
    Optional<RowType> type;
    Map<String, @Nullable Object> envelope;
    if (value instanceof Struct struct) {
      type = connectSchemas.get(struct.schema());
      envelope = Scalars.struct(struct);
    } else {
      // A converter has made a map only of JSON without a schema.
      Map<String, @Nullable String> parts =
          Json.members(value instanceof Map<?, ?> ? "{}" : text(value));
      String schema = parts.get("schema");
      String payload = parts.get("payload");
      if (payload == null && parts.containsKey("payload")) {
        return null; // A tombstone that a converter has wrapped.
      }
      if (schema == null || payload == null) {
        throw new RefusedEventException(
            "The event has no schema, without which decimals and times cannot be read."
                + " Set schemas.enable=true on the source's value converter");
      }
      type = jsonSchemas.get(schema);
      envelope = Json.object(payload);
    }
    return type.isEmpty()
        ? schemaEvent(envelope)
        : event(type.get(), envelope, key, oldKey, hasNewKey, blocking);
  }

  /** Only a start-up snapshot of MySQL describes whole databases. Without data, it ends here. */
  private static @Nullable Event schemaEvent(Map<String, @Nullable Object> envelope) {
    Map<String, @Nullable Object> source = ConnectSchema.fields(envelope.get("source"));
    if (source == null
        || !envelope.containsKey("ddl")
        || !Event.hasBinlog(source.get("connector"))) {
      return null;
    }
    Object marker = source.get("snapshot");
    boolean streamed = marker == null || "false".equals(marker.toString());
    if (!streamed
        && !"last".equals(marker)
        && !("true".equals(marker) && source.get("table") == null)) {
      return null;
    }
    return new Event(
        streamed ? Event.Op.DDL : Event.Op.SCHEMA,
        table(source, ""),
        source,
        NO_ROW,
        NO_FIELDS,
        null,
        NO_FIELDS,
        false,
        null,
        emitted(envelope),
        false,
        "",
        streamed ? Objects.toString(envelope.get("ddl"), "") : "");
  }

  private static Optional<RowType> rowType(ConnectSchema envelope) {
    if (envelope.name().matches(NOT_DATA)) {
      return Optional.empty();
    }
    ConnectSchema after = envelope.children().get("after");
    if (after == null || after.type() != Schema.Type.STRUCT) {
      throw new RefusedEventException(
          "The event is not a Debezium envelope with a row in \"after\". Remove any transformation"
              + " that flattens events, such as ExtractNewRecordState");
    }
    return Optional.of(new RowType(after, envelope.name()));
  }

  private static Event event(
      RowType type,
      Map<String, @Nullable Object> envelope,
      @Nullable Object key,
      @Nullable Object oldKey,
      boolean hasNewKey,
      boolean blocking) {
    Map<String, @Nullable Object> source = ConnectSchema.fields(envelope.get("source"));
    if (source == null || !(source.get("table") instanceof String name)) {
      throw new RefusedEventException("The event has no position: source or its table is missing");
    }
    SourceTable table = table(source, name);
    Event.Op op = op(table, envelope.get("op"));
    Map<String, @Nullable Object> after = ConnectSchema.fields(envelope.get("after"));
    if (after == null && op != Event.Op.DELETE && op != Event.Op.TRUNCATE) {
      throw new RefusedEventException(table + ": the event has no row in \"after\"");
    }
    return new Event(
        op,
        table,
        source,
        type,
        key == null ? NO_FIELDS : key(key),
        ConnectSchema.fields(envelope.get("before")),
        after == null ? NO_FIELDS : after,
        oldKey != null || hasNewKey,
        oldKey,
        emitted(envelope),
        blocking,
        type.envelopeName(),
        "");
  }

  private static SourceTable table(Map<String, @Nullable Object> source, String name) {
    return new SourceTable(
        Objects.toString(source.get("name"), ""),
        Objects.toString(source.get("db"), ""),
        Objects.toString(source.get("schema"), ""),
        name);
  }

  private static Event.Op op(SourceTable table, @Nullable Object op) {
    return switch (String.valueOf(op)) {
      case "r" -> Event.Op.READ;
      case "c" -> Event.Op.CREATE;
      case "u" -> Event.Op.UPDATE;
      case "d" -> Event.Op.DELETE;
      case "t" -> Event.Op.TRUNCATE;
      default -> throw new RefusedEventException(table + ": the event's op is missing or unknown");
    };
  }

  private static long emitted(Map<String, @Nullable Object> envelope) {
    if (envelope.get("ts_ns") instanceof Number nanos) {
      return nanos.longValue();
    }
    return envelope.get("ts_ms") instanceof Number millis
        ? TimeUnit.MILLISECONDS.toNanos(millis.longValue())
        : 0;
  }

  /** Returns the fields of a key, which is a struct, or JSON with or without a schema. */
  public static Map<String, @Nullable Object> key(Object key) {
    Map<String, @Nullable Object> fields = ConnectSchema.fields(key);
    if (fields == null) {
      fields = Json.object(text(key));
    }
    if (fields.keySet().equals(Set.of("schema", "payload"))) {
      Map<String, @Nullable Object> payload = ConnectSchema.fields(fields.get("payload"));
      if (payload != null || fields.get("payload") == null) {
        return payload == null ? NO_FIELDS : payload;
      }
    }
    return fields;
  }

  /** Returns what StringConverter or ByteArrayConverter has passed on. */
  public static String text(Object value) {
    if (value instanceof String text) {
      return text;
    }
    if (!(value instanceof byte[] bytes)) {
      throw new RefusedEventException(
          "Expected JSON or a struct, not " + value.getClass().getName());
    }
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw new RefusedEventException("The record is not valid UTF-8");
    }
  }
}
