package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.receipt.Receipt.Found;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * What the servers' query logs say of the attempts at an insert.
 *
 * @param covers whether they have the queries of that time at all
 * @param lags whether they may lack the last few seconds
 */
record QueryLog(boolean finished, boolean failed, boolean running, boolean covers, boolean lags) {
  static final QueryLog NONE = new QueryLog(false, false, false, false, false);

  private static final String SQL =
      """
      WITH startsWith(query_id, '%1$s') AS own, event_time > now() - uptime() - 1 AS recent
      SELECT max(own AND type = 'QueryFinish'), max(own AND type = 'ExceptionWhileProcessing'),
        countIf(own AND recent AND type = 'QueryStart')
          > countIf(own AND recent AND type IN ('QueryFinish', 'ExceptionWhileProcessing')),
        max(log_comment = 'cdc-writer receipts' AND abs(toInt64(event_time) - %3$s) < 3)
      FROM system.query_log
      WHERE event_date >= toDate(toDateTime(%2$s)) AND event_time BETWEEN %2$s - 3 AND %3$s + 3600\
      """;

  /** Makes one attempt. A log that is switched off or denied says nothing. */
  static QueryLog of(Services services, Found receipt) {
    boolean named = services.server().version().atLeast(25, 5);
    String sql =
        SQL.formatted(
            receipt.receipt().id(),
            receipt.firstAt().getEpochSecond(),
            receipt.latestAt().getEpochSecond());
    boolean lags = ask(services, "SYSTEM FLUSH LOGS" + (named ? " query_log" : "")).isEmpty();
    return ask(services, sql)
        .map(rows -> new QueryLog(any(rows, 0), any(rows, 1), any(rows, 2), any(rows, 3), lags))
        .orElse(NONE);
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
