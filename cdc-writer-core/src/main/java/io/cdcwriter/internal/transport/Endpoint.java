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
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One address, reached through client-v2 with its own retries switched off. */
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
            .setDefaultDatabase("system")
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
    }
  }

  /** Runs a statement, and hands its result to the reader if there is one. */
  @SuppressWarnings("try") // The response declares that closing throws any exception.
  void query(Statement statement, Duration timeout, @Nullable ResultReader reader, Watch watch)
      throws Exception {
    QuerySettings request =
        new QuerySettings().setQueryId(newQueryId(watch)).setFormat(ClickHouseFormat.Native);
    statement.settings().forEach(request::serverSetting);
    if (reader != null) {
      // Bounds a silence within the body. The resend that this allows is harmless for a read.
      request.setNetworkTimeout(timeout.toMillis(), ChronoUnit.MILLIS);
    }
    try (QueryResponse response = client.query(statement.sql(), request).join()) {
      requireClickHouse(response.getResponseHeaders());
      if (reader != null) {
        reader.read(response.getInputStream(), response.getTimeZone().toZoneId());
      }
    }
  }

  private String newQueryId(Watch watch) {
    String id = UUID.randomUUID().toString();
    watch.abortWith(() -> client.cancelTransportRequest(id));
    return id;
  }

  private void requireClickHouse(Map<String, String> headers) {
    if (headers.keySet().stream().noneMatch(QUERY_ID_HEADER::equalsIgnoreCase)) {
      throw Faults.foreignReply(uri, 200);
    }
  }

  @Override
  public void close() {
    client.close();
  }
}
