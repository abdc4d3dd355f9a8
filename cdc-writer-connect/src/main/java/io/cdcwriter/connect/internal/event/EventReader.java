package io.cdcwriter.connect.internal.event;

import io.cdcwriter.connect.JsonEvent;
import io.cdcwriter.connect.RefusedEventException;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.event.PartSchema.Form;
import io.cdcwriter.connect.internal.event.Parts.Part;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Reads Debezium's events. It returns null for what tells nothing of rows or snapshots. */
public final class EventReader {
  private static final String OLD_KEY = "__debezium.oldkey";
  private static final String NEW_KEY = "__debezium.newkey";
  private static final Map<String, @Nullable Object> NO_FIELDS = Map.of();

  /** What surrounds a value. The time is Kafka's, in milliseconds, or 0. */
  private record Frame(@Nullable Object key, Map<String, ?> headers, long time, boolean blocking) {}

  private final Parts parts = new Parts();

  public @Nullable Event read(JsonEvent event) {
    return read(event.value(), new Frame(event.key(), event.headers(), 0, false));
  }

  public @Nullable Event read(ConnectRecord<?> record) {
    Map<String, @Nullable Object> headers = new HashMap<>();
    record.headers().forEach(header -> headers.put(header.key(), header.value()));
    return read(
        record.value(),
        new Frame(
            record.key(),
            headers,
            Objects.requireNonNullElse(record.timestamp(), 0L),
            record instanceof SourceRecord source
                && source.sourceOffset() != null
                && "BLOCKING".equals(source.sourceOffset().get("snapshot"))));
  }

  private @Nullable Event read(@Nullable Object raw, Frame frame) {
    Part value = parts.read(raw);
    Map<String, @Nullable Object> fields = value.fields();
    if (fields == null) {
      return flattened(value, frame);
    }
    PartSchema schema = value.schema();
    Form form = schema == null ? form(fields, frame) : schema.form();
    if (form == Form.NOT_DATA) {
      return schemaEvent(fields, frame);
    }
    Map<String, @Nullable Object> source = ConnectSchema.fields(fields.get("source"));
    if (source != null && "mongodb".equals(source.get("connector"))) {
      throw new RefusedEventException(
          "The event is from MongoDB, whose documents have no columns to mirror. Flatten them with"
              + " ExtractNewDocumentState, and write them into a table of your own through the"
              + " Kafka Connect sink, with input.format=json and json.version=offset");
    }
    return form == Form.ROW
        ? flattened(value, frame)
        : event(value.type(), fields, frame, schema != null, false);
  }

  /** Tells by its fields what an event without a schema is. */
  private static Form form(Map<String, @Nullable Object> fields, Frame frame) {
    Set<String> names = fields.keySet();
    if (names.contains(Flattened.OP) || frame.headers().containsKey(Flattened.OP)) {
      return Form.ROW;
    }
    if (fields.get("source") instanceof Map<?, ?> || names.containsAll(Set.of("op", "after"))) {
      return names.contains("ddl") || "m".equals(fields.get("op")) ? Form.NOT_DATA : Form.ENVELOPE;
    }
    boolean heartbeat = names.equals(Set.of("ts_ms"));
    boolean transaction = names.containsAll(Set.of("status", "id", "event_count"));
    boolean notification = names.containsAll(Set.of("aggregate_type", "additional_data"));
    return heartbeat || transaction || notification ? Form.NOT_DATA : Form.ROW;
  }

  private @Nullable Event flattened(Part value, Frame frame) {
    Map<String, @Nullable Object> headers = new HashMap<>();
    frame
        .headers()
        .forEach(
            (name, header) -> {
              if (Flattened.isAdded(name)) {
                headers.put(name, Flattened.header(header));
              }
            });
    Map<String, @Nullable Object> row = value.fields();
    // The tombstone that follows a delete gets no header but the op.
    if (row == null && (headers.size() < 2 || !headers.containsKey(Flattened.OP))) {
      return null;
    }
    // All of a table's events must name it alike, so they go by what a delete has too.
    Object key = frame.key();
    boolean byKey = headers.containsKey(Flattened.OP) && !Flattened.rewritesDeletes(row);
    RowType named =
        byKey && key != null && !parts.key(key).isEmpty() ? parts.read(key).type() : value.type();
    Set<String> columns = value.schema() == null ? null : value.type().fields().keySet();
    return event(
        value.type(),
        Flattened.envelope(row, columns, headers, named.envelopeName()),
        frame,
        value.schema() != null,
        true);
  }

  /** Only a start-up snapshot of MySQL describes whole databases. Without data, it ends here. */
  private static @Nullable Event schemaEvent(Map<String, @Nullable Object> envelope, Frame frame) {
    Map<String, @Nullable Object> source = ConnectSchema.fields(envelope.get("source"));
    if (source == null
        || !envelope.containsKey("ddl")
        || !Event.hasBinlog(source.get("connector"))) {
      return null;
    }
    Object marker = source.get("snapshot");
    boolean streamed = isStreamed(source);
    if (!streamed
        && !"last".equals(marker)
        && !("true".equals(marker) && source.get("table") == null)) {
      return null;
    }
    return new Event(
        streamed ? Event.Op.DDL : Event.Op.SCHEMA,
        table(source, ""),
        connector(source),
        source,
        RowType.EMPTY,
        NO_FIELDS,
        null,
        NO_FIELDS,
        false,
        null,
        emitted(envelope, source, frame),
        false,
        streamed ? Objects.toString(envelope.get("ddl"), "") : "",
        true,
        false);
  }

  private static boolean isStreamed(Map<String, @Nullable Object> source) {
    return Objects.toString(source.get("snapshot"), "").matches("|false");
  }

  private Event event(
      RowType declaredType,
      Map<String, @Nullable Object> envelope,
      Frame frame,
      boolean declared,
      boolean flattened) {
    Map<String, @Nullable Object> source = ConnectSchema.fields(envelope.get("source"));
    if (source == null || !(source.get("table") instanceof String name)) {
      throw new RefusedEventException(
          "The event has no position: source or its table is missing. Keep the source block whole"
              + (declared ? "" : ", and set schemas.enable=true or create the mirror yourself"));
    }
    SourceTable table = table(source, name);
    Event.Op op = op(table, envelope.get("op"), source);
    Map<String, @Nullable Object> after = ConnectSchema.fields(envelope.get("after"));
    if (after == null && op != Event.Op.DELETE && op != Event.Op.TRUNCATE) {
      throw new RefusedEventException(table + ": the event has no row in \"after\"");
    }
    Object key = frame.key();
    Map<String, @Nullable Object> keyFields = key == null ? NO_FIELDS : parts.key(key);
    RowType type = declared ? declaredType : parts.read(key).type();
    Object oldKey = frame.headers().get(OLD_KEY);
    return new Event(
        op,
        table,
        connector(source),
        source,
        type,
        keyFields,
        ConnectSchema.fields(envelope.get("before")),
        after == null ? NO_FIELDS : after,
        oldKey != null || frame.headers().containsKey(NEW_KEY),
        oldKey,
        emitted(envelope, source, frame),
        frame.blocking(),
        "",
        declared,
        flattened);
  }

  private static String connector(Map<String, @Nullable Object> source) {
    return Objects.toString(source.get("connector"), "");
  }

  private static SourceTable table(Map<String, @Nullable Object> source, String name) {
    return new SourceTable(
        Objects.toString(source.get("name"), ""),
        Objects.toString(source.get("db"), ""),
        Objects.toString(source.get("schema"), ""),
        name);
  }

  private static Event.Op op(
      SourceTable table, @Nullable Object op, Map<String, @Nullable Object> source) {
    return switch (String.valueOf(op)) {
      case "r" -> Event.Op.READ;
      // Early releases, and the transformation ReadToInsertEvent, send MySQL's snapshots so.
      case "c" ->
          "0".equals(String.valueOf(source.get("server_id"))) && !isStreamed(source)
              ? Event.Op.READ
              : Event.Op.CREATE;
      case "u" -> Event.Op.UPDATE;
      case "d" -> Event.Op.DELETE;
      case "t" -> Event.Op.TRUNCATE;
      default -> throw new RefusedEventException(table + ": the event's op is missing or unknown");
    };
  }

  /** Flattened events, and the schema events of Debezium 1.x, may lack a time of their own. */
  private static long emitted(
      Map<String, @Nullable Object> envelope, Map<String, @Nullable Object> source, Frame frame) {
    if (envelope.get("ts_ns") instanceof Number nanos) {
      return nanos.longValue();
    }
    if (envelope.get("ts_us") instanceof Number micros) {
      return TimeUnit.MICROSECONDS.toNanos(micros.longValue());
    }
    Object time = envelope.get("ts_ms");
    if (time == null) {
      time = frame.time() > 0 ? (Object) frame.time() : source.get("ts_ms");
    }
    return time instanceof Number millis ? TimeUnit.MILLISECONDS.toNanos(millis.longValue()) : 0;
  }
}
