package io.cdcwriter.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Watchdog.Watch;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.hc.client5.http.classic.methods.HttpPost;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.entity.mime.AbstractContentBody;
import org.apache.hc.client5.http.entity.mime.MultipartEntityBuilder;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClientBuilder;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManager;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.client5.http.ssl.DefaultClientTlsStrategy;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.ParseException;
import org.apache.hc.core5.http.io.entity.EntityUtils;
import org.apache.hc.core5.http.io.entity.StringEntity;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.net.URIBuilder;
import org.apache.hc.core5.util.TimeValue;
import org.apache.hc.core5.util.Timeout;

/**
 * Sends queries through the HTTP client that client-v2 brings, with the same login, TLS and proxy.
 * client-v2 can neither attach rows to a query nor abort one whose result has begun.
 */
final class QueryClient implements AutoCloseable {
  private static final String SUMMARY = "X-ClickHouse-Summary";
  private static final Pattern READ_ROWS = Pattern.compile("\"read_rows\":\"(\\d{1,18})\"");
  private static final int MAX_ERROR_LENGTH = 1 << 16;
  private static final ContentType TEXT = ContentType.TEXT_PLAIN.withCharset(UTF_8);

  private final PoolingHttpClientConnectionManager connections;
  private final CloseableHttpClient http;
  private final String authorization;

  QueryClient(Connection connection) {
    PoolingHttpClientConnectionManagerBuilder pool =
        PoolingHttpClientConnectionManagerBuilder.create()
            .setMaxConnPerRoute(Connection.MAX_REQUESTS)
            .setMaxConnTotal(Connection.MAX_REQUESTS)
            .setDefaultConnectionConfig(
                ConnectionConfig.custom()
                    .setConnectTimeout(Timeout.of(connection.connectTimeout()))
                    .setSocketTimeout(Timeout.DISABLED)
                    .build());
    if (connection.tls() != null) {
      pool.setTlsSocketStrategy(new DefaultClientTlsStrategy(connection.tls()));
    }
    connections = pool.build();
    HttpClientBuilder builder =
        HttpClientBuilder.create()
            .setConnectionManager(connections)
            .setKeepAliveStrategy((response, context) -> TimeValue.of(Connection.KEEP_ALIVE))
            .setUserAgent("cdc-writer")
            .disableAutomaticRetries()
            .disableCookieManagement()
            .disableRedirectHandling()
            .disableContentCompression();
    if (connection.proxy() != null) {
      builder.setProxy(
          new HttpHost(connection.proxy().getHostString(), connection.proxy().getPort()));
    }
    http = builder.build();
    byte[] login = (connection.user() + ":" + connection.password()).getBytes(UTF_8);
    authorization =
        connection.token() != null
            ? "Bearer " + connection.token()
            : "Basic " + Base64.getEncoder().encodeToString(login);
  }

  void query(URI endpoint, Statement query, ResultReader reader, Watch watch)
      throws IOException, URISyntaxException {
    URIBuilder uri =
        new URIBuilder(endpoint)
            .addParameter("database", Connection.DATABASE)
            .addParameter("default_format", "Native");
    query.settings().forEach(uri::addParameter);
    HttpPost post = new HttpPost(uri.build());
    post.setHeader("Authorization", authorization);
    List<NativeBlock> batch = query.batch();
    post.setEntity(
        batch.isEmpty() ? new StringEntity(query.sql(), TEXT) : form(query.sql(), batch));
    watch.abortWith(post::cancel);
    http.execute(
        post,
        response -> {
          read(endpoint, response, reader);
          return null;
        });
  }

  void closeIdleConnections() {
    connections.closeIdle(TimeValue.ZERO_MILLISECONDS);
  }

  /** Attaches the rows as an external table, which needs no grant. */
  private static HttpEntity form(String sql, List<NativeBlock> batch) {
    String structure =
        batch.get(0).columns().stream()
            .map(column -> Sql.name(column.name()) + " " + column.type().text())
            .collect(Collectors.joining(", "));
    return MultipartEntityBuilder.create()
        .addTextBody("query", sql, TEXT)
        .addTextBody(Statement.BATCH + "_structure", structure, TEXT)
        .addTextBody(Statement.BATCH + "_format", "Native", TEXT)
        .addPart(Statement.BATCH, new BlockBody(batch))
        .build();
  }

  private static void read(URI endpoint, ClassicHttpResponse response, ResultReader reader)
      throws IOException, ParseException {
    Header error = response.getFirstHeader("X-ClickHouse-Exception-Code");
    if (error != null) {
      String text = EntityUtils.toString(response.getEntity(), UTF_8, MAX_ERROR_LENGTH);
      Matcher read = READ_ROWS.matcher(String.valueOf(response.getFirstHeader(SUMMARY)));
      throw ServerFault.of(Integer.parseInt(error.getValue()), text)
          .afterReading(read.find() ? Long.parseLong(read.group(1)) : 0);
    }
    if (response.getCode() != 200 || !response.containsHeader(Endpoint.QUERY_ID_HEADER)) {
      throw Faults.foreignReply(endpoint, response.getCode());
    }
    Header zone = response.getFirstHeader("X-ClickHouse-Timezone");
    reader.read(
        response.getEntity().getContent(),
        zone == null ? ZoneOffset.UTC : ZoneId.of(zone.getValue()));
  }

  @Override
  public void close() {
    http.close(CloseMode.IMMEDIATE);
  }

  private static final class BlockBody extends AbstractContentBody {
    private final List<NativeBlock> blocks;

    BlockBody(List<NativeBlock> blocks) {
      super(ContentType.APPLICATION_OCTET_STREAM);
      this.blocks = blocks.stream().filter(block -> block.rows() > 0).toList();
    }

    @Override
    public String getFilename() {
      return Statement.BATCH;
    }

    @Override
    public long getContentLength() {
      return blocks.stream().mapToLong(NativeBlock::size).sum();
    }

    @Override
    public void writeTo(OutputStream out) throws IOException {
      for (NativeBlock block : blocks) {
        block.writeTo(out);
      }
    }
  }
}
