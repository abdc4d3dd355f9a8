package io.cdcwriter.clickhouse;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/**
 * A writer's settings as plain properties, whose keys are named after the methods of {@link
 * ClickHouseCdc.Builder}. Immutable. Its serialized form holds the password as it was given.
 *
 * <pre>{@code
 * WriterProperties.of(Map.of("url", "http://localhost:8123", "linger", "200ms")).builder().build()
 * }</pre>
 */
public final class WriterProperties implements Serializable {
  private static final long serialVersionUID = 1;

  private static final String USER = "credentials.user";
  private static final String PASSWORD = "credentials.password";
  private static final String TOKEN = "accessToken";

  private final TreeMap<String, String> values;

  private WriterProperties(Map<String, String> values) {
    this.values = new TreeMap<>(values);
  }

  /**
   * Copies and checks a map or a {@link java.util.Properties}.
   *
   * @throws IllegalArgumentException a key is unknown or its value is bad; the message names the
   *     key
   */
  public static WriterProperties of(Map<?, ?> properties) {
    WriterProperties checked = new WriterProperties(Property.copy(properties));
    checked.builder();
    return checked;
  }

  /** Returns a new builder with these settings, to which a listener or a sink can be added. */
  public ClickHouseCdc.Builder builder() {
    return applyTo(ClickHouseCdc.builder());
  }

  /** Sets these settings on a builder that holds your own defaults, and returns it. */
  public ClickHouseCdc.Builder applyTo(ClickHouseCdc.Builder builder) {
    values.forEach(
        (key, text) -> Property.naming(key, () -> set(builder, key, new Property(text))));
    // Only now is each half of a pair known to be well-formed.
    pair("proxy.host", "proxy.port", (host, port) -> builder.proxy(host.text(), port.integer()));
    pair("backoff.first", "backoff.max", (first, max) -> builder.backoff(first.time(), max.time()));
    pair(
        "badRowCeiling.share",
        "badRowCeiling.tolerated",
        (share, tolerated) -> builder.badRowCeiling(share.fraction(), tolerated.integer()));
    return builder;
  }

  private void set(ClickHouseCdc.Builder builder, String key, Property value) {
    switch (key) {
      case "url" -> builder.url(value.list());
      case USER -> builder.credentials(value.text(), values.getOrDefault(PASSWORD, ""));
      case PASSWORD -> {
        if (!values.containsKey(USER)) {
          builder.credentials("default", values.getOrDefault(PASSWORD, ""));
        }
      }
      case TOKEN -> builder.accessToken(value.text());
      case "compress" -> builder.compress(value.bool());
      case "cluster" -> builder.cluster(value.text());
      case "allowDdl" -> builder.allowDdl(value.bool());
      case "deadLetterTable" -> builder.deadLetterTable(value.text());
      case "batchRows" -> builder.batchRows(value.integer());
      case "batchBytes" -> builder.batchBytes(value.bytes());
      case "linger" -> builder.linger(value.time());
      case "memoryBudget" -> builder.memoryBudget(value.bytes());
      case "maxBlock" -> builder.maxBlock(value.time());
      case "requestTimeout" -> builder.requestTimeout(value.time());
      case "retryFor" -> builder.retryFor(value.time());
      case "openTimeout" -> builder.openTimeout(value.time());
      case "closeTimeout" -> builder.closeTimeout(value.time());
      case "proxy.host" -> value.text();
      case "proxy.port", "badRowCeiling.tolerated" -> value.integer();
      case "badRowCeiling.share" -> value.fraction();
      case "backoff.first", "backoff.max" -> value.time();
      default -> throw Property.unknown();
    }
  }

  private void pair(String firstKey, String secondKey, BiConsumer<Property, Property> method) {
    String first = values.get(firstKey);
    String second = values.get(secondKey);
    String keys = firstKey + " and " + secondKey;
    if (first != null && second != null) {
      Property.naming(keys, () -> method.accept(new Property(first), new Property(second)));
    } else if (first != null || second != null) {
      throw new IllegalArgumentException(keys + ": give both or neither");
    }
  }

  /** Hides the password and the token. */
  @Override
  public String toString() {
    Map<String, String> shown = new TreeMap<>(values);
    List.of(PASSWORD, TOKEN).forEach(key -> shown.replace(key, "[hidden]"));
    return shown.toString();
  }
}
