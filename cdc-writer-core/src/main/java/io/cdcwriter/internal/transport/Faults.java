package io.cdcwriter.internal.transport;

import com.clickhouse.client.api.ServerException;
import java.net.URI;
import java.net.UnknownHostException;
import java.security.GeneralSecurityException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.apache.hc.client5.http.ConnectTimeoutException;
import org.apache.hc.client5.http.HttpHostConnectException;

/** Turns what the HTTP clients throw into classified faults. */
final class Faults {
  /** client-v2 gives the status of a proxy's reply only in its message. */
  private static final Pattern STATUS =
      Pattern.compile("(?i)(?:status|returned)\\D{0,20}(\\d{3})\\b");

  private Faults() {}

  static ServerFault translate(URI endpoint, Exception failure) {
    Throwable root = failure;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      root = cause;
      String message = String.valueOf(cause.getMessage());
      if (cause instanceof ServerFault fault) {
        return fault;
      }
      if (cause instanceof ServerException error) {
        return error.getCode() == 0
            ? foreignReply(endpoint, error.getTransportProtocolCode())
            : ServerFault.of(error.getCode(), message);
      }
      if (cause instanceof GeneralSecurityException
          || cause instanceof SSLPeerUnverifiedException
          || (cause instanceof SSLException && message.contains("certificate"))) {
        return ServerFault.unfit("TLS with " + endpoint + " failed: " + message, cause);
      }
      if (cause instanceof HttpHostConnectException
          || cause instanceof ConnectTimeoutException
          || cause instanceof UnknownHostException) {
        return ServerFault.outside(
            endpoint + " is unreachable: " + message, ErrorRules.noReply(false), cause);
      }
    }
    Matcher status = STATUS.matcher(String.valueOf(root.getMessage()));
    return status.find()
        ? foreignReply(endpoint, Integer.parseInt(status.group(1)))
        : ServerFault.outside(
            "no whole reply from " + endpoint + ": " + root, ErrorRules.noReply(true), root);
  }

  static ServerFault foreignReply(URI endpoint, int status) {
    return ServerFault.outside(
        "HTTP " + status + " from " + endpoint + ", which is not a reply of ClickHouse",
        ErrorRules.foreignReply(status),
        null);
  }
}
