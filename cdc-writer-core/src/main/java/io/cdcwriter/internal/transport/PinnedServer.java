package io.cdcwriter.internal.transport;

import io.cdcwriter.internal.codec.NativeBlock;
import io.cdcwriter.internal.codec.NativeFormat;
import io.cdcwriter.internal.sql.TableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * Adds the settings that the promises rest on to every request, so that no profile can change them.
 * A setting that the server does not know is left out, as the server then lacks what it turns off.
 */
public final class PinnedServer implements Server {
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

  private final Server server;
  private volatile Set<String> known = Set.of();

  public PinnedServer(Connection connection) {
    server = new HttpServer(connection);
  }

  @Override
  public void select(Statement query, Consumer<Row> rows) {
    Map<String, String> settings =
        pin(
            List.of(
                READS,
                NativeFormat.SELECT_SETTINGS,
                NativeFormat.INSERT_SETTINGS,
                query.settings()));
    server.select(new Statement(query.sql(), settings, query.batch(), query.timeout()), rows);
  }

  @Override
  public void execute(Statement statement) {
    Map<String, String> settings = pin(List.of(READS, WRITES, newToken(), statement.settings()));
    server.execute(new Statement(statement.sql(), settings, null, statement.timeout()));
  }

  @Override
  public void insert(TableName table, NativeBlock block, Map<String, String> settings) {
    // A token counts per block, so a retry has to be cut into the same blocks: one.
    Map<String, String> oneBlock =
        Map.of("max_insert_block_size", String.valueOf(Math.max(block.rows(), 1 << 20)));
    server.insert(
        table,
        block,
        pin(List.of(WRITES, newToken(), NativeFormat.INSERT_SETTINGS, oneBlock, settings)));
  }

  /**
   * With no token, the server would drop a write for looking like an earlier one, stored or not.
   */
  private static Map<String, String> newToken() {
    return Map.of(TOKEN, UUID.randomUUID().toString());
  }

  private Map<String, String> pin(List<Map<String, String>> layers) {
    Map<String, String> settings = new HashMap<>(ALWAYS);
    layers.forEach(settings::putAll);
    settings.keySet().retainAll(known());
    settings.putAll(WHOLE_REPLY);
    return settings;
  }

  private Set<String> known() {
    if (known.isEmpty()) {
      // One row, which no limit of a profile can shorten.
      String sql = "SELECT groupArray(name) FROM system.settings";
      List<Row> names = server.select(Statement.of("settings", sql).with(WHOLE_REPLY));
      known = new HashSet<>(names.get(0).texts(0));
    }
    return known;
  }

  @Override
  public void close() {
    server.close();
  }
}
