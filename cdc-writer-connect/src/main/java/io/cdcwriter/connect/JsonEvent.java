package io.cdcwriter.connect;

import io.cdcwriter.connect.internal.event.Json;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A Debezium event as JSON text. The value must carry its schema; the key and headers may.
 *
 * @param value null for a tombstone
 * @param headers Debezium's headers, by which it marks a change of key
 */
public record JsonEvent(@Nullable String key, @Nullable String value, Map<String, String> headers) {
  public JsonEvent {
    headers = Map.copyOf(headers);
  }

  /**
   * Reads an object with the members {@code key}, {@code value} and, optionally, {@code headers}.
   *
   * @throws RefusedEventException the text is not such an object
   */
  public static JsonEvent parse(String json) {
    Map<String, @Nullable String> parts = Json.members(json);
    if (!parts.containsKey("value")) {
      throw new RefusedEventException("The event has no member \"value\"");
    }
    Map<String, String> headers = new HashMap<>();
    String headersJson = parts.get("headers");
    if (headersJson != null) {
      Json.members(headersJson)
          .forEach(
              (name, value) -> {
                if (value != null) {
                  headers.put(name, value);
                }
              });
    }
    return new JsonEvent(parts.get("key"), parts.get("value"), headers);
  }

  /** Leaves the values out, so it is safe to log. */
  @Override
  public String toString() {
    return value == null ? "tombstone" : "event of " + value.length() + " characters";
  }
}
