package io.cdcwriter.connect;

import io.cdcwriter.connect.internal.event.Json;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A Debezium event as JSON text. Unless the value carries its schema, its mirror must exist.
 *
 * @param value null for a tombstone
 * @param headers Debezium's headers, by which it marks a change of key. {@code
 *     DebeziumEngine.create(Json.class)} drops them, so name that class three times.
 */
public record JsonEvent(@Nullable String key, @Nullable String value, Map<String, String> headers) {
  private static final String FORM =
      "Give each event as one object on one line: {\"key\": ..., \"value\": ...}";

  public JsonEvent {
    headers = Map.copyOf(headers);
  }

  /**
   * Reads an object with the members {@code key}, {@code value} and, optionally, {@code headers}.
   *
   * @throws RefusedEventException the text is not such an object
   */
  public static JsonEvent parse(String json) {
    Map<String, @Nullable String> parts;
    try {
      parts = Json.members(json);
    } catch (RefusedEventException e) {
      throw new RefusedEventException(e.getMessage() + ". " + FORM);
    }
    if (!parts.containsKey("value")) {
      throw new RefusedEventException(
          "The event has no member \"value\". "
              + FORM
              + ". Values alone will not do, as only the key tells which columns identify a row:"
              + " dump the topic again with its keys");
    }
    Map<String, String> headers = new HashMap<>();
    String headersJson = parts.get("headers");
    if (headersJson != null) {
      Json.members(headersJson)
          .forEach(
              (name, value) -> {
                if (value != null) {
                  // A header may be any text, so a dump quotes more than objects.
                  headers.put(name, Json.value(value) instanceof String text ? text : value);
                }
              });
    }
    return new JsonEvent(unquoted(parts.get("key")), unquoted(parts.get("value")), headers);
  }

  /** Tools that dump a topic often write a record's JSON as a string. */
  private static @Nullable String unquoted(@Nullable String json) {
    return json != null && json.startsWith("\"{") ? (String) Json.value(json) : json;
  }

  /** Leaves the values out, so it is safe to log. */
  @Override
  public String toString() {
    return value == null ? "tombstone" : "event of " + value.length() + " characters";
  }
}
