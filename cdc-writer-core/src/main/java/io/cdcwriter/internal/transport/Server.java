package io.cdcwriter.internal.transport;

import io.cdcwriter.internal.codec.NativeBlock;
import io.cdcwriter.internal.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * ClickHouse. Each call is one attempt, which ends by its timeout or on an interrupt, and fails
 * with a {@link ServerFault}. Thread-safe.
 */
public interface Server extends AutoCloseable {
  /** The setting that names a write for deduplication. One that lacks it gets a new token. */
  String TOKEN = "insert_deduplication_token";

  /** Streams a result. What the consumer throws ends the query and is passed on. */
  void select(Statement query, Consumer<Row> rows);

  default List<Row> select(Statement query) {
    List<Row> rows = new ArrayList<>();
    select(query, rows::add);
    return rows;
  }

  /** Runs a statement that has no result. */
  void execute(Statement statement);

  void insert(TableName table, NativeBlock block, Map<String, String> settings);

  /** Returns the server's release, which is asked once. */
  ServerVersion version();

  /** Asks at every address who answers there, and fails at none. */
  Reach reach();

  @Override
  void close();
}
