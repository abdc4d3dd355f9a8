package io.cdcwriter.recipes;

import io.cdcwriter.testkit.TestDatabase;
import java.util.List;

/** The README's table, which the recipes write to. */
final class Orders {
  private Orders() {}

  /** Returns the table's full name. */
  static String create(TestDatabase db) {
    db.execute(
        """
        CREATE TABLE orders (id UInt64, status String, total Decimal(20, 2), _version UInt64, _deleted UInt8)
        ENGINE = ReplacingMergeTree(_version, _deleted) ORDER BY id
        SETTINGS non_replicated_deduplication_window = 1000""");
    return db.table("orders");
  }

  static List<String> rows(TestDatabase db) {
    return db.rows(
        "SELECT concat(toString(id), ' ', status, ' ', toString(total)) FROM orders FINAL ORDER BY id");
  }
}
