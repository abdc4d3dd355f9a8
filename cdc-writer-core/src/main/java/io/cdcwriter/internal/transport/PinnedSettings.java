package io.cdcwriter.internal.transport;

import io.cdcwriter.internal.codec.column.NativeFormat;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.sql.Sql;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;

/**
 * The settings that the promises rest on, for one address. Every request carries them, so that no
 * profile can change them. One that the server does not know is left out, as the server then lacks
 * what it turns off.
 */
final class PinnedSettings {
  /** Each of these could otherwise turn a partial result into a success. */
  private static final Map<String, String> ALWAYS =
      Map.ofEntries(
          Map.entry("send_progress_in_http_headers", "0"),
          Map.entry("timeout_overflow_mode", "throw"),
          Map.entry("read_overflow_mode", "throw"),
          Map.entry("result_overflow_mode", "throw"),
          Map.entry("set_overflow_mode", "throw"),
          Map.entry("sort_overflow_mode", "throw"),
          Map.entry("group_by_overflow_mode", "throw"),
          Map.entry("skip_unavailable_shards", "0"),
          Map.entry("limit", "0"),
          Map.entry("offset", "0"));

  private static final Map<String, String> READS =
      Map.of(
          "final",
          "0",
          "use_query_cache",
          "0",
          "distributed_group_by_no_merge",
          "0",
          "show_table_uuid_in_table_create_query_if_not_nil",
          "0");

  private static final Map<String, String> WRITES =
      Map.ofEntries(
          Map.entry("async_insert", "0"),
          // A table can ask for asynchronous inserts itself, but not for those over this size.
          Map.entry("async_insert_max_data_size", "1"),
          Map.entry("wait_for_async_insert", "1"),
          Map.entry(
              "throw_if_deduplication_in_dependent_materialized_views_enabled_with_async_insert",
              "0"),
          Map.entry("distributed_foreground_insert", "1"),
          Map.entry("insert_distributed_one_random_shard", "0"),
          Map.entry("insert_deduplicate", "1"),
          Map.entry("deduplicate_insert", "enable"),
          Map.entry("deduplicate_blocks_in_dependent_materialized_views", "1"),
          Map.entry("materialized_views_ignore_errors", "0"),
          Map.entry("ignore_materialized_views_with_dropped_target_table", "0"),
          Map.entry("input_format_allow_errors_num", "0"),
          Map.entry("input_format_allow_errors_ratio", "0"),
          Map.entry("throw_on_max_partitions_per_insert_block", "1"),
          // Otherwise a read-only replica retries for minutes, and there is no failover.
          Map.entry("insert_keeper_max_retries", "0"));

  /** Holds the reply back until the query ends, so that a late error is not lost in a 200. */
  private static final Map<String, String> WHOLE_REPLY = Map.of("wait_end_of_query", "1");

  /** Settings that only some inserts carry. */
  private static final Map<String, String> OCCASIONAL =
      Map.of("max_partitions_per_insert_block", "7", "insert_allow_materialized_columns", "1");

  private final URI address;
  private final Function<Statement, Row> ask;
  private final ServerVersion version;
  private final String serverId;
  private final Set<String> known;
  private volatile boolean writesChecked;

  /**
   * Asks the server what it is, and refuses one on which the promises cannot be kept.
   *
   * @param ask sends a query to this address as it is, and returns its only row
   */
  PinnedSettings(URI address, Function<Statement, Row> ask) {
    this.address = address;
    this.ask = ask;
    // One row, which no limit of a profile can shorten.
    String sql = "SELECT version(), groupArray(name), " + Server.ID + " FROM system.settings";
    Row row = ask.apply(Statement.of("settings", sql).with(WHOLE_REPLY));
    version = ServerVersion.parse(row.text(0));
    if (!version.atLeast(24, 8)) {
      throw ServerFault.unfit(
          "%s is ClickHouse %s, and the writer needs 24.8 or later".formatted(address, version),
          null);
    }
    known = Set.copyOf(row.texts(1));
    serverId = row.text(2);
    requireDelivered(forSelect(Statement.of("settings", sql).with(newToken())));
  }

  ServerVersion version() {
    return version;
  }

  String serverId() {
    return serverId;
  }

  Map<String, String> forSelect(Statement query) {
    return pin(
        List.of(
            READS,
            NativeFormat.SELECT_SETTINGS,
            query.settings().containsKey(Statement.AS_INSERT)
                ? Map.of()
                : NativeFormat.JSON_TEXT_SETTINGS,
            NativeFormat.INSERT_SETTINGS,
            forTypes(query),
            query.settings()));
  }

  Map<String, String> forStatement(Statement statement) {
    return pin(List.of(READS, WRITES, newToken(), forTypes(statement), statement.settings()));
  }

  private Map<String, String> forTypes(Statement statement) {
    return new ServerTypes(version.text()).settingsFor(statement.sql());
  }

  Map<String, String> forInsert(int rows, Map<String, String> own) {
    // A token counts per block, so a retry has to be cut into the same blocks: one.
    Map<String, String> oneBlock =
        Map.of("max_insert_block_size", String.valueOf(Math.max(rows, 1 << 20)));
    return pin(List.of(WRITES, newToken(), NativeFormat.INSERT_SETTINGS, oneBlock, own));
  }

  /** Comes before the first write and no earlier, since a user who only reads may not set these. */
  void checkWrites() {
    if (!writesChecked) {
      requireDelivered(forInsert(0, OCCASIONAL));
      writesChecked = true;
    }
  }

  /** A proxy such as chproxy drops the parameters that it does not know, without an error. */
  private void requireDelivered(Map<String, String> sent) {
    Map<String, String> expected = new TreeMap<>(sent);
    expected.keySet().retainAll(known);
    String sql =
        "SELECT groupArray(name), groupArray(value) FROM system.settings WHERE name IN (%s)"
            .formatted(Sql.texts(expected.keySet()));
    Row row = ask.apply(Statement.of("settings", sql).with(sent));
    List<String> names = row.texts(0);
    List<String> values = row.texts(1);
    for (int i = 0; i < names.size(); i++) {
      expected.remove(names.get(i), values.get(i));
    }
    if (!expected.isEmpty()) {
      throw ServerFault.unfit(
          ("settings sent to %s do not reach ClickHouse, and rows could be lost without them: %s."
                  + " Let the proxy pass every URL parameter, or connect without it")
              .formatted(address, String.join(", ", expected.keySet())),
          null);
    }
  }

  /**
   * With no token, the server would drop a write for looking like an earlier one, stored or not.
   */
  private static Map<String, String> newToken() {
    return Map.of(Server.TOKEN, UUID.randomUUID().toString());
  }

  private Map<String, String> pin(List<Map<String, String>> layers) {
    Map<String, String> settings = new HashMap<>(ALWAYS);
    layers.forEach(settings::putAll);
    settings.keySet().removeIf(name -> !known.contains(name) && !Session.PARAMETERS.contains(name));
    settings.putAll(WHOLE_REPLY);
    return settings;
  }
}
