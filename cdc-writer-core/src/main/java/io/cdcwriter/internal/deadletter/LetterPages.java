package io.cdcwriter.internal.deadletter;

import io.cdcwriter.CdcException;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Topology;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.List;
import java.util.function.Consumer;

/** Reads a {@link LetterTable} page by page, so that no request waits for the consumer. */
public final class LetterPages {
  private static final int PAGE_LETTERS = 1000;
  private static final int PAGE_BYTES = 8 << 20;

  private final UnstoredValues unstored;
  private final TableName table;
  private final Server server;
  private final Topology topology;

  public LetterPages(TableName table, Server server, Topology topology, UnstoredValues unstored) {
    this.unstored = unstored;
    this.topology = topology;
    this.table = table;
    this.server = server;
  }

  public void read(Consumer<? super DeadLetter> consumer, Retry opening, Retry retry) {
    // The reading ends here, so that a replay never meets the letters that it causes.
    String newest = "SELECT toUnixTimestamp64Micro(max(stored_at)) FROM " + table.sql();
    String present = "stored_at <= " + time(select(newest, opening).get(0).number(0));
    LetterReader reader = new LetterReader(unstored);
    for (List<Row> page = page(present, retry); !page.isEmpty(); ) {
      for (Row row : page) {
        try {
          consumer.accept(reader.read(row.text(2)));
        } catch (Malformed e) {
          throw new CdcException(
              "The row of %s with id %s is not a dead letter: %s"
                  .formatted(table, row.text(1), e.getMessage()));
        }
      }
      Row last = page.get(page.size() - 1);
      page =
          page(
              "%1$s AND stored_at >= %2$s AND (stored_at > %2$s OR id > toUUID(%3$s))"
                  .formatted(present, time(last.number(0)), Sql.text(last.text(1))),
              retry);
    }
  }

  private List<Row> page(String condition, Retry retry) {
    return select(
        """
        SELECT toUnixTimestamp64Micro(stored_at), id, letter FROM (
          SELECT *, sum(length(letter)) OVER (ORDER BY stored_at, id) - length(letter) AS earlier
          FROM (SELECT stored_at, id, letter FROM %s FINAL WHERE %s ORDER BY stored_at, id LIMIT %s))
        WHERE earlier < %s ORDER BY stored_at, id\
        """
            .formatted(table.sql(), condition, PAGE_LETTERS, PAGE_BYTES),
        retry);
  }

  private static String time(long micros) {
    return "fromUnixTimestamp64Micro(toInt64(" + micros + "), 'UTC')";
  }

  private List<Row> select(String sql, Retry policy) {
    try {
      return policy.call(
          () -> {
            String engine = Catalog.engine(server, table).orElse("");
            LetterTable.requireReplicas(topology, table, engine);
            return new ConsistentReads(server, table, engine)
                .select(Statement.of("dead-letters", sql));
          });
    } catch (ServerFault fault) {
      String reason =
          fault.isUnknownTable()
              ? "there is no such table. Either there are no letters yet, or the name is wrong."
              : fault.getMessage();
      throw new CdcException("Cannot read dead letters from " + table + ": " + reason, fault);
    }
  }
}
