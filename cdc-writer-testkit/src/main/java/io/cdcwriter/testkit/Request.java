package io.cdcwriter.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An HTTP request as the client sent it. Immutable. */
public final class Request {
  private static final Pattern INSERT = Pattern.compile("\\s*INSERT\\b", Pattern.CASE_INSENSITIVE);

  private final String method;
  private final String path;
  private final Map<String, String> parameters;
  private final Map<String, String> headers;
  final byte[] body;

  Request(
      String method,
      String path,
      Map<String, String> parameters,
      Map<String, String> headers,
      byte[] body) {
    this.method = method;
    this.path = path;
    this.parameters = Collections.unmodifiableMap(parameters);
    this.headers = Collections.unmodifiableMap(headers);
    this.body = body;
  }

  public String method() {
    return method;
  }

  public String path() {
    return path;
  }

  /** Returns the decoded URL parameters, among which are ClickHouse's settings. */
  public Map<String, String> parameters() {
    return parameters;
  }

  public @Nullable String parameter(String name) {
    return parameters.get(name);
  }

  /** Returns the headers, whose names match in any case. */
  public Map<String, String> headers() {
    return headers;
  }

  /** Returns the body, without chunk framing but still compressed if it was sent so. */
  public byte[] body() {
    return body.clone();
  }

  /** Returns the {@code query} parameter, or else the body's first 64 KiB as text. */
  public String sql() {
    String query = parameters.get("query");
    return query != null
        ? query
        : new String(body, 0, Math.min(body.length, Exchange.PREVIEW_BYTES), UTF_8);
  }

  public boolean isInsert() {
    return INSERT.matcher(sql()).lookingAt();
  }

  /** Returns this request with a parameter set, or removed if the value is null. */
  public Request withParameter(String name, @Nullable String value) {
    Map<String, String> changed = new LinkedHashMap<>(parameters);
    if (value == null) {
      changed.remove(name);
    } else {
      changed.put(name, value);
    }
    return new Request(method, path, changed, headers, body);
  }

  public Request withBody(byte[] body) {
    return new Request(method, path, parameters, headers, body.clone());
  }

  @Override
  public String toString() {
    return method + " " + sql().lines().findFirst().orElse(path);
  }
}
