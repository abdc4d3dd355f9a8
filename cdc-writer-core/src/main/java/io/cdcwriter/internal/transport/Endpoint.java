package io.cdcwriter.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.clickhouse.client.api.Client;
import com.clickhouse.client.api.ClientFaultCause;
import com.clickhouse.client.api.CompressionMethod;
import com.clickhouse.client.api.DataStreamWriter;
import com.clickhouse.client.api.enums.ProxyType;
import com.clickhouse.client.api.insert.InsertResponse;
import com.clickhouse.client.api.insert.InsertSettings;
import com.clickhouse.data.ClickHouseFormat;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Watchdog.Watch;
import java.io.BufferedOutputStream;
import java.io.OutputStream;
import java.net.URI;
import java.net.URLEncoder;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/** One address, written to through client-v2 with its own retries switched off. */
final class Endpoint implements AutoCloseable {
  static final String QUERY_ID_HEADER = "X-ClickHouse-Query-Id";

  private static final int MAX_COLUMNS_IN_URL = 1024;
  private static final int BUFFER_BYTES = 1 << 16;

  private final URI uri;
  private final Client client;
  private final AtomicBoolean reconnects = new AtomicBoolean();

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

  void insert(
      TableName table,
      NativeBlock block,
      String queryId,
      Map<String, String> settings,
      Watch watch) {
    watch.abortWith(() -> client.cancelTransportRequest(queryId));
    InsertSettings request = new InsertSettings().setQueryId(queryId);
    settings.forEach(request::serverSetting);
    if (reconnects.getAndSet(false)) {
      request.httpHeader("Connection", "close");
    }
    String columns = " (" + Sql.names(block.names()) + ")";
    // client-v2 puts the statement in the URL, which proxies limit. The server reads the body as
    // the next line, so a comment sign lets the statement go on there.
    boolean inUrl = URLEncoder.encode(columns, UTF_8).length() <= MAX_COLUMNS_IN_URL;
    String target = table.sql() + (inUrl ? columns : " --");
    byte[] rest = (inUrl ? "" : columns + " FORMAT Native\n").getBytes(UTF_8);
    DataStreamWriter body =
        socket -> {
          // Each column of a small block would otherwise take two packets.
          OutputStream out = new BufferedOutputStream(socket, BUFFER_BYTES);
          out.write(rest);
          block.writeTo(out);
          out.flush();
        };
    try (InsertResponse response =
        client.insert(target, List.of(), body, ClickHouseFormat.Native, request).join()) {
      requireClickHouse(response.getResponseHeaders());
      // client-v2 follows a 302 with a GET, so this may be the result of a query.
      if (response.getWrittenRows() <= 0
          && has(response.getResponseHeaders(), "X-ClickHouse-Format")) {
        throw Faults.foreignReply(uri, 200);
      }
    }
  }

  /** client-v2 has no way to close an idle connection. */
  void closeNextConnection() {
    reconnects.set(true);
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
