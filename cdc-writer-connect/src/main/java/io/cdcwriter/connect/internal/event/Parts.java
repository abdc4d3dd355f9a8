package io.cdcwriter.connect.internal.event;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.cdcwriter.connect.RefusedEventException;
import io.cdcwriter.connect.internal.event.JsonReader.Span;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Reads a record's key or value in the form that a converter has left it in. Thread-safe. */
public final class Parts {
  private static final int CACHED_SCHEMAS = 10_000;
  private static final List<String> WRAPPER = List.of("schema", "payload");

  /** A key or a value. It has fields unless it is null. */
  record Part(@Nullable PartSchema schema, @Nullable Map<String, @Nullable Object> fields) {
    RowType type() {
      return schema == null ? RowType.EMPTY : schema.type();
    }
  }

  private final KnownSchemas<PartSchema> known = new KnownSchemas<>();

  /** Serves JSON whose start cannot be known, as when its payload comes first. */
  private final LoadingCache<String, PartSchema> jsonSchemas =
      Caffeine.newBuilder()
          .maximumSize(CACHED_SCHEMAS)
          .executor(Runnable::run)
          .build(json -> PartSchema.of(ConnectSchema.ofJson(Json.object(json))));

  // Weak keys are compared by identity, and converters reuse their schemas.
  private final LoadingCache<Schema, PartSchema> connectSchemas =
      Caffeine.newBuilder()
          .weakKeys()
          .maximumSize(CACHED_SCHEMAS)
          .executor(Runnable::run)
          .build(schema -> PartSchema.of(ConnectSchema.of(schema)));

  private volatile Map.@Nullable Entry<Schema, PartSchema> lastOfStruct;

  Part read(@Nullable Object raw) {
    if (raw == null) {
      return new Part(null, null);
    }
    if (raw instanceof Struct struct) {
      PartSchema schema = schemaOf(struct);
      return new Part(
          schema, schema.whole().read(struct, schema.form() == PartSchema.Form.ENVELOPE));
    }
    Part part = withKnownSchema(raw);
    if (part != null) {
      return part;
    }
    return raw instanceof Map<?, ?> ? unordered(keyFields(raw)) : json(raw);
  }

  /**
   * Records mostly come in runs of one table, and the cache's bookkeeping is slow beside the rest.
   */
  @SuppressWarnings("ReferenceEquality")
  private PartSchema schemaOf(Struct struct) {
    Map.Entry<Schema, PartSchema> last = lastOfStruct;
    if (last == null || last.getKey() != struct.schema()) {
      last = Map.entry(struct.schema(), connectSchemas.get(struct.schema()));
      lastOfStruct = last;
    }
    return last.getValue();
  }

  /** A converter has made a map of JSON without a schema, and lost the order of its fields. */
  private static Part unordered(Map<String, @Nullable Object> unordered) {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    unordered.keySet().stream()
        .sorted(
            Comparator.comparing(Flattened::isAdded)
                .thenComparing(name -> !name.equals(Flattened.OP)))
        .forEach(name -> fields.put(name, unordered.get(name)));
    return new Part(null, fields.isEmpty() ? null : fields);
  }

  /** Returns null unless only a payload and the closing brace follow a known schema. */
  private @Nullable Part withKnownSchema(Object raw) {
    KnownSchemas.Start<PartSchema> start = isText(raw) ? known.find(raw).orElse(null) : null;
    String payload = start == null ? "" : untilLastBrace(raw, start.length());
    if (start == null || !payload.endsWith("}")) {
      return null;
    }
    try {
      return new Part(start.schema(), JsonReader.object(payload, start.schema().whole()));
    } catch (JsonReader.Unreadable e) {
      return null; // Reading the whole text tells what is wrong, if anything is.
    }
  }

  /** Returns the empty string unless the record ends with a brace. */
  private static String untilLastBrace(Object raw, int from) {
    if (raw instanceof byte[] bytes) {
      return bytes[bytes.length - 1] == '}' ? Json.text(bytes, from, bytes.length - 1) : "";
    }
    String text = (String) raw;
    return text.endsWith("}") ? text.substring(from, text.length() - 1) : "";
  }

  private Part json(Object raw) {
    String json = Json.text(raw);
    Map<String, @Nullable Object> members = Json.objectExcept(json, "schema");
    Object schema = members.get("schema");
    Object payload = members.get("payload");
    if (!members.containsKey("payload")
        || !(schema == null ? WRAPPER.containsAll(members.keySet()) : schema instanceof Span)) {
      return new Part(null, schema instanceof Span ? Json.object(json) : members);
    }
    if (payload == null) {
      return new Part(null, null);
    }
    PartSchema declared = null;
    if (schema instanceof Span span) {
      declared = jsonSchemas.get(span.of(json));
      if (List.copyOf(members.keySet()).equals(WRAPPER)) {
        known.add(raw, json.substring(0, json.indexOf(':', span.end())), declared);
      }
    }
    if (!(payload instanceof Map<?, ?>)) {
      throw new RefusedEventException(Json.NOT_AN_OBJECT);
    }
    return new Part(declared, Scalars.struct(payload));
  }

  /** Returns the same as {@link #keyFields}, and passes over a schema that it has seen before. */
  Map<String, @Nullable Object> key(Object key) {
    Part part = withKnownSchema(key);
    if (part != null) {
      return Objects.requireNonNull(part.fields());
    }
    Map<String, @Nullable Object> fields = keyFields(key);
    if (isText(key) && Json.text(key).startsWith("{\"schema\"")) {
      try {
        json(key); // So that its schema is known from now on.
      } catch (RefusedEventException e) {
        // Only an event whose value has no schema needs that of its key.
      }
    }
    return fields;
  }

  private static boolean isText(Object raw) {
    return raw instanceof String || raw instanceof byte[];
  }

  /** Returns the fields of a key, which is a struct, or JSON with or without a schema. */
  public static Map<String, @Nullable Object> keyFields(Object key) {
    Map<String, @Nullable Object> fields = ConnectSchema.fields(key);
    if (fields == null) {
      fields = ConnectSchema.fields(key instanceof Number ? key : Json.value(Json.text(key)));
    }
    if (fields != null && fields.containsKey("payload") && WRAPPER.containsAll(fields.keySet())) {
      Object payload = fields.get("payload");
      if (payload == null) {
        return Map.of();
      }
      if (payload instanceof Map<?, ?> || fields.get("schema") instanceof Map<?, ?>) {
        fields = ConnectSchema.fields(payload);
      }
    }
    if (fields == null) {
      throw new RefusedEventException(
          "The key does not name its columns. Remove any transformation that unwraps it, such as"
              + " ExtractField$Key");
    }
    return fields;
  }
}
