package io.cdcwriter.bench;

import io.cdcwriter.testkit.TestDatabase;
import java.util.List;
import java.util.stream.IntStream;

/** The tables that one contender writes. Merges are stopped, so that no sample pays for another. */
record Tables(TestDatabase db, Source source, Layout layout, String prefix) {
  enum Layout {
    NULL,
    REPLACING,
    WITH_VIEW,
    APPEND_ONLY,
    HUNDRED_TABLES
  }

  private static final String TOTALS =
      "SELECT status, sum(price) AS revenue FROM %s GROUP BY status";

  List<String> names() {
    int count = layout == Layout.HUNDRED_TABLES ? 100 : 1;
    return IntStream.range(0, count).mapToObj(i -> db.table(prefix + "_" + i)).toList();
  }

  String first() {
    return names().get(0);
  }

  boolean stores() {
    return layout != Layout.NULL;
  }

  boolean hasVersionColumn() {
    return stores() && layout != Layout.APPEND_ONLY;
  }

  private String totals() {
    return db.table(prefix + "_totals");
  }

  void create() {
    String engine =
        switch (layout) {
          case NULL -> "Null";
          case APPEND_ONLY ->
              "MergeTree ORDER BY pk SETTINGS non_replicated_deduplication_window = 1000";
          default -> "ReplacingMergeTree(version, deleted) ORDER BY pk";
        };
    for (String table : names()) {
      db.execute("CREATE TABLE %s (%s) ENGINE = %s".formatted(table, source.definitions(), engine));
      // The receipts of an append-only table are merged, so its rows must be too.
      if (hasVersionColumn()) {
        db.execute("SYSTEM STOP MERGES " + table);
      }
    }
    if (layout == Layout.WITH_VIEW) {
      db.execute(
          """
          CREATE TABLE %s (status String, revenue Decimal(38, 2)) ENGINE = SummingMergeTree
          ORDER BY status SETTINGS non_replicated_deduplication_window = 1000
          """
              .formatted(totals()),
          "CREATE MATERIALIZED VIEW %s_view TO %s AS %s"
              .formatted(prefix, totals(), TOTALS.formatted(first())));
    }
  }

  /** Fails unless the tables hold the source's rows, and the view has counted each once. */
  void check(String contender, String expectedChecksum) {
    String all =
        "merge('%s', '^%s_[0-9]+$')%s"
            .formatted(db.name(), prefix, hasVersionColumn() ? " FINAL" : "");
    require(contender, db.value(source.checksum(all)), expectedChecksum);
    if (layout == Layout.WITH_VIEW) {
      require(
          contender + "'s view",
          db.value("SELECT sum(revenue) FROM " + totals()),
          db.value("SELECT sum(price) FROM (" + source.select(0, source.rows()) + ")"));
    }
  }

  private static void require(String contender, String stored, String expected) {
    if (!stored.equals(expected)) {
      throw new IllegalStateException(
          "%s stored other rows than the source's: [%s] against [%s]"
              .formatted(contender, stored, expected));
    }
  }

  void empty() {
    names().forEach(table -> db.execute("TRUNCATE TABLE " + table + " SYNC"));
    db.execute("TRUNCATE TABLE IF EXISTS _cdc_writer_receipts SYNC");
    if (layout == Layout.WITH_VIEW) {
      db.execute("TRUNCATE TABLE " + totals() + " SYNC");
    }
  }
}
