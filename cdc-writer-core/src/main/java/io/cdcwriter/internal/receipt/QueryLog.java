package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.receipt.Receipt.Found;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * What the servers' query logs say of the attempts at an insert.
 *
 * @param covers whether they have the queries of that time at all
 * @param lags whether a server that may have run it has not answered, or its log is behind
 */
record QueryLog(boolean finished, boolean failed, boolean running, boolean covers, boolean lags) {
  static final QueryLog NONE = new QueryLog(false, false, false, false, false);

  /** How long a request can take to reach the server. */
  static final Duration ON_ITS_WAY = Duration.ofSeconds(2);

  /** A log is written in order, so one that has a later entry has those of the insert too. */
  private static final String SQL =
      """
      WITH startsWith(query_id, '%1$s') AS own, event_time > now() - uptime() - 1 AS recent
      SELECT max(own AND type = 'QueryFinish'), max(own AND type = 'ExceptionWhileProcessing'),
        countIf(own AND recent AND type = 'QueryStart')
          > countIf(own AND recent AND type IN ('QueryFinish', 'ExceptionWhileProcessing')),
        max(log_comment = '%6$s' AND abs(toInt64(event_time) - %3$s) < 3),
        max(toUnixTimestamp64Milli(event_time_microseconds) > %4$s), %5$s
      FROM system.query_log
      WHERE event_date >= toDate(toDateTime(%2$s - 3))
        AND (event_time BETWEEN %2$s - 3 AND %3$s + 3600 OR event_time > now() - 60)\
      """;

  /** Makes one attempt. A log that is switched off or denied says nothing. */
  static QueryLog of(Services services, Schema schema, Found receipt, Instant firstSeen) {
    String sql =
        SQL.formatted(
            receipt.receipt().id(),
            receipt.firstAt().getEpochSecond(),
            receipt.latestAt().getEpochSecond(),
            firstSeen.plus(ON_ITS_WAY).toEpochMilli(),
            Server.ID,
            ReceiptTable.LOG_COMMENT);
    boolean named = services.server().version().atLeast(25, 5);
    ask(services, "SYSTEM FLUSH LOGS" + (named ? " query_log" : ""));
    List<Row> rows = ask(services, sql).orElse(null);
    if (rows == null) {
      return NONE;
    }
    // A load balancer can keep every request from the very server that has run the insert.
    long current =
        rows.stream().filter(row -> row.number(4) == 1).map(row -> row.text(5)).distinct().count();
    boolean lags = current < services.topology().servers(schema.name().database());
    return new QueryLog(any(rows, 0), any(rows, 1), any(rows, 2), any(rows, 3), lags);
  }

  /** Whether this user can see recent queries of a writer in the log. It never fails. */
  static boolean isKept(Services services) {
    String sql =
        """
        SELECT 1 FROM system.query_log
        WHERE event_date >= yesterday() AND event_time > now() - 600 AND user = currentUser()
          AND log_comment = '%s' LIMIT 1\
        """
            .formatted(ReceiptTable.LOG_COMMENT);
    try {
      return !services.server().select(Statement.of("query-log", sql)).isEmpty();
    } catch (ServerFault fault) {
      return false;
    }
  }

  /** Whether a server has started anew in this time, which its log would not show. */
  static boolean restartedWithin(Services services, Duration time) {
    return any(ask(services, "SELECT uptime() <= " + time.toSeconds()).orElse(List.of()), 0);
  }

  private static Optional<List<Row>> ask(Services services, String sql) {
    try {
      return Optional.of(services.topology().fromEachServer(Statement.of("query-log", sql)));
    } catch (ServerFault fault) {
      if (fault.mayPass() || fault.isBadLogin()) {
        throw fault;
      }
      return Optional.empty();
    }
  }

  private static boolean any(List<Row> rows, int column) {
    return rows.stream().anyMatch(row -> row.text(column).equals("1"));
  }
}
