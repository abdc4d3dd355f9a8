package io.cdcwriter.internal.transport;

import com.clickhouse.client.api.observability.DefaultSpanRecorder;
import com.clickhouse.client.api.observability.Span;
import java.net.URI;

/**
 * Fails a request on a status that only proxies send, before client-v2 looks at it. It would log a
 * warning for each attempt, or leave the status out of its exception. Tracing is its only hook.
 */
final class ProxyStatuses extends DefaultSpanRecorder {
  private final URI endpoint;

  ProxyStatuses(URI endpoint) {
    this.endpoint = endpoint;
  }

  @Override
  public Span startRequestSpan(Span operation, String host, int port) {
    return new Untraced();
  }

  @Override
  public void recordHttpStatus(Span request, int status) {
    if (status == 407 || status == 429 || status >= 504) {
      throw Faults.foreignReply(endpoint, status);
    }
  }

  /** The status is not reported for client-v2's own empty span. */
  private static final class Untraced implements Span {
    @Override
    public void setAttribute(String key, Object value) {}

    @Override
    public void setError(String type) {}

    @Override
    public void end() {}
  }
}
