package io.cdcwriter.internal.transport;

import io.cdcwriter.internal.codec.column.NativeBlock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * SQL to run, without a FORMAT clause.
 *
 * @param batch blocks of equal columns, which a query can read as the table {@link #BATCH}
 * @param timeout replaces the request timeout, for work that grows with a table
 */
public record Statement(
    String sql, Map<String, String> settings, List<NativeBlock> batch, @Nullable Duration timeout) {
  public static final String BATCH = "_batch";

  /** No server knows this setting, so it is not sent. */
  static final String AS_INSERT = "_as_insert";

  /** The purpose appears as the {@code log_comment} in the server's query log. */
  public static Statement of(String purpose, String sql) {
    return new Statement(sql, Map.of("log_comment", "cdc-writer " + purpose), List.of(), null);
  }

  public Statement with(Map<String, String> more) {
    Map<String, String> all = new HashMap<>(settings);
    all.putAll(more);
    return new Statement(sql, all, batch, timeout);
  }

  Statement only(Map<String, String> settings) {
    return new Statement(sql, settings, batch, timeout);
  }

  /**
   * Has functions such as {@code toJSONString} write text as they do in an insert. Not for a query
   * that gives JSON columns.
   */
  public Statement asInsertComputes() {
    return with(Map.of(AS_INSERT, "1"));
  }

  public Statement withBatch(NativeBlock block) {
    return withBatch(List.of(block));
  }

  public Statement withBatch(List<NativeBlock> batch) {
    return new Statement(sql, settings, batch, timeout);
  }

  public Statement withTimeout(Duration timeout) {
    return new Statement(sql, settings, batch, timeout);
  }
}
