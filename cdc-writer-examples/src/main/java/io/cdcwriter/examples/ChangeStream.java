package io.cdcwriter.examples;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Offsets;
import io.cdcwriter.TableWriter;
import io.cdcwriter.testkit.TestDatabase;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;

/** Writes each kind of change, and then replays the log as a source does after a crash. */
final class ChangeStream implements Story {
  /** A change's version is its position in the source's log. */
  private static final List<Change> LOG =
      List.of(
          Change.upsert(1, order(1, "Ada", "new", "19.90")),
          Change.upsert(2, order(2, "Ben", "new", "5.00")),
          Change.upsert(3, order(3, "Cy", "new", "120.25")),
          Change.patch(4, Map.of("id", 1, "status", "paid")),
          Change.delete(5, Map.of("id", 2)),
          Change.update(6, Map.of("id", 3), order(30, "Cy", "shipped", "120.25")));

  private static Map<String, Object> order(int id, String customer, String status, String total) {
    return Map.of("id", id, "customer", customer, "status", status, "total", new BigDecimal(total));
  }

  @Override
  public void play(TestDatabase db, Narrator say) {
    say.title(
        "A change stream",
        "Three orders arrive. Order 1 is paid, order 2 is deleted, and order 3 becomes order 30.");
    db.execute(
        """
        CREATE TABLE orders (
          id UInt64, customer String, status String, total Decimal(12, 2),
          version UInt64, deleted UInt8
        ) ENGINE = ReplacingMergeTree(version, deleted) ORDER BY id
        """);

    say.part("After the six changes");
    write(db, LOG, say);
    say.part("After a restart that replays the first four");
    write(db, LOG.subList(0, 4), say);
  }

  private static void write(TestDatabase db, List<Change> changes, Narrator say) {
    try (CdcWriter cdc = Servers.login(db.server()).writer().build()) {
      TableWriter orders = cdc.table(db.table("orders"));
      Offsets<Integer> offsets = cdc.offsets();
      int position = 0;
      for (Change change : changes) {
        orders.write(change);
        offsets.mark(++position);
      }
      cdc.flush();
      say.figure("Offset that is safe to commit", offsets.safe().orElseThrow());
    }
    for (String order :
        db.rows(
            """
            SELECT format('order {}: {}, {}, {}', id, customer, status, toDecimalString(total, 2))
            FROM orders FINAL ORDER BY id
            """)) {
      say.text(order);
    }
  }
}
