package io.cdcwriter.internal.transport;

import com.clickhouse.client.api.Client;
import com.clickhouse.client.api.ClientFaultCause;
import com.clickhouse.client.api.CompressionMethod;
import com.clickhouse.client.api.enums.ProxyType;
import com.clickhouse.client.api.insert.InsertResponse;
import com.clickhouse.client.api.insert.InsertSettings;
import com.clickhouse.client.api.query.QueryResponse;
import com.clickhouse.client.api.query.QuerySettings;
import com.clickhouse.data.ClickHouseFormat;
import io.cdcwriter.internal.codec.NativeBlock;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Watchdog.Watch;
import java.net.URI;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** One address, written to through client-v2 with its own retries switched off. */
final class Endpoint implements AutoCloseable {
  static final String QUERY_ID_HEADER = "X-ClickHouse-Query-Id";

  private final URI uri;
  private final Client client;

  Endpoint(URI uri, Connection connection) {
    this.uri = uri;
    // No socket timeout: with one, the HTTP client resends an insert after a 429 or 503 unasked.
    Client.Builder builder =
        new Client.Builder()
            .addEndpoint(uri.toString())
            .setClientName("cdc-writer")
            .setDefaultDatabase(Connection.DATABASE)
            .setSpanRecorder(new ProxyStatuses(uri))
            .setMaxRetries(0)
            .retryOnFailures(ClientFaultCause.None)
            .setMaxConnections(Connection.MAX_REQUESTS)
            .setConnectTimeout(connection.connectTimeout().toMillis())
            .setKeepAliveTimeout(Connection.KEEP_ALIVE.toMillis(), ChronoUnit.MILLIS)
            .setSocketTcpNodelay(true)
            .compressServerResponse(connection.compress())
            .compressClientRequest(connection.compress())
            .compressionMethod(CompressionMethod.LZ4);
    if (connection.token() != null) {
      builder.useBearerTokenAuth(connection.token());
    } else {
      builder.setUsername(connection.user()).setPassword(connection.password());
    }
    if (connection.tls() != null) {
      builder.setSSLContext(connection.tls());
    }
    if (connection.proxy() != null) {
      builder.addProxy(
          ProxyType.HTTP, connection.proxy().getHostString(), connection.proxy().getPort());
    }
    client = builder.build();
  }

  URI uri() {
    return uri;
  }

  void insert(TableName table, NativeBlock block, Map<String, String> settings, Watch watch) {
    InsertSettings request = new InsertSettings().setQueryId(newQueryId(watch));
    settings.forEach(request::serverSetting);
    List<String> columns = block.columns().stream().map(column -> Sql.name(column.name())).toList();
    try (InsertResponse response =
        client
            .insert(table.sql(), columns, block::writeTo, ClickHouseFormat.Native, request)
            .join()) {
      requireClickHouse(response.getResponseHeaders());
      // client-v2 follows a 302 with a GET, so this may be the result of a query.
      if (response.getWrittenRows() <= 0
          && has(response.getResponseHeaders(), "X-ClickHouse-Format")) {
        throw Faults.foreignReply(uri, 200);
      }
    }
  }

  @SuppressWarnings("try") // The response declares that closing throws any exception.
  void execute(Statement statement, Watch watch) throws Exception {
    QuerySettings request =
        new QuerySettings().setQueryId(newQueryId(watch)).setFormat(ClickHouseFormat.Native);
    statement.settings().forEach(request::serverSetting);
    try (QueryResponse response = client.query(statement.sql(), request).join()) {
      requireClickHouse(response.getResponseHeaders());
    }
  }

  private String newQueryId(Watch watch) {
    String id = UUID.randomUUID().toString();
    watch.abortWith(() -> client.cancelTransportRequest(id));
    return id;
  }

  private void requireClickHouse(Map<String, String> headers) {
    if (!has(headers, QUERY_ID_HEADER)) {
      throw Faults.foreignReply(uri, 200);
    }
  }

  private static boolean has(Map<String, String> headers, String name) {
    return headers.keySet().stream().anyMatch(name::equalsIgnoreCase);
  }

  @Override
  public void close() {
    client.close();
  }
}
