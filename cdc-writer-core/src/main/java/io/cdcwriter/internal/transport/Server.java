package io.cdcwriter.internal.transport;

import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.sql.TableName;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * ClickHouse. Each call is one attempt, which ends by its timeout or on an interrupt, and fails
 * with a {@link ServerFault}. Thread-safe.
 */
public interface Server extends AutoCloseable {
  /** The setting that names a write for deduplication. One that lacks it gets a new token. */
  String TOKEN = "insert_deduplication_token";

  /** Among an insert's settings, the id under which it runs. One that lacks it gets a new id. */
  String QUERY_ID = "query_id";

  /** SQL that tells servers apart, even clones of one disk image or neighbours on one machine. */
  String ID = "concat(hostName(), ':', toString(tcpPort()), ' ', toString(serverUUID()))";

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

  /**
   * Puts a small query to every server that the URLs lead to, also behind a load balancer.
   *
   * @return the distinct rows for each URL; no entry for one that could not be reached
   */
  Map<URI, Set<Row>> askEach(Statement query);

  /** Returns the {@link #ID} of the server that first answered at each URL that has been used. */
  Set<String> serversMet();

  /** Returns how long to wait for a replica to catch up. It grows while none manages to. */
  Duration catchUpLimit();

  /** Has later requests go to the next URL. */
  void failOver();

  @Override
  void close();
}
