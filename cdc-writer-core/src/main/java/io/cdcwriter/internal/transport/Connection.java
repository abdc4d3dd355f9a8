package io.cdcwriter.internal.transport;

import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** How to reach the server and log in. A token, if there is one, replaces user and password. */
public record Connection(
    List<URI> endpoints,
    String user,
    String password,
    @Nullable String token,
    @Nullable SSLContext tls,
    @Nullable InetSocketAddress proxy,
    boolean compress,
    Duration requestTimeout) {
  public static final int MAX_REQUESTS = 32;

  /** Every statement names its databases, and this one always exists. */
  static final String DATABASE = "system";

  /** Below the server's own limit, so that an idle connection is not closed under a request. */
  static final Duration KEEP_ALIVE = Duration.ofSeconds(2);

  Duration connectTimeout() {
    Duration limit = Duration.ofSeconds(10);
    return requestTimeout.compareTo(limit) < 0 ? requestTimeout : limit;
  }

  /** Leaves the secrets out. */
  @Override
  public String toString() {
    return endpoints.toString();
  }
}
