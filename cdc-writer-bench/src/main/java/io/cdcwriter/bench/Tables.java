package io.cdcwriter.bench;

import io.cdcwriter.cli.ClickHouse;
import io.cdcwriter.testkit.TestDatabase;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The tables that one contender writes. Merges are stopped, so that no sample pays for another.
 *
 * @param login the contender's way to them, which may be slower than that of {@code db}
 */
record Tables(TestDatabase db, ClickHouse login, Source source, Layout layout) {
  enum Layout {
    REPLACING("pk", 1),
    REPLACING_10X("pk", 10),
    SORTED_BY_MORE("(pk, account)", 1),
    SORTED_BY_MORE_10X("(pk, account)", 10),
    WITH_VIEW("pk", 1),
    APPEND_ONLY("pk", 1),
    /** Merges run, as they do on a user's server. */
    APPEND_ONLY_MERGING("pk", 1),
    /** All of the source's columns are data, and a mirror's own two follow. */
    MIRROR("pk", 1),
    HUNDRED_TABLES("pk", 1);

    private final String sortingKey;
    private final int size;

    Layout(String sortingKey, int size) {
      this.sortingKey = sortingKey;
      this.size = size;
    }

    boolean sortsByMore() {
      return !sortingKey.equals("pk");
    }
  }

  private static final String TOTALS =
      "SELECT status, sum(price) AS revenue FROM %s GROUP BY status";

  List<String> names() {
    int count = layout == Layout.HUNDRED_TABLES ? 100 : 1;
    return IntStream.range(0, count).mapToObj(i -> db.table("t_" + i)).toList();
  }

  String first() {
    return names().get(0);
  }

  boolean hasVersionColumn() {
    return layout != Layout.APPEND_ONLY && layout != Layout.APPEND_ONLY_MERGING;
  }

  /** Returns how many rows the table holds before a sample. */
  private int stored() {
    return source.changes().preloaded ? layout.size * source.rows() : 0;
  }

  void create() {
    String engine =
        hasVersionColumn()
            ? "ReplacingMergeTree(version, deleted) ORDER BY " + layout.sortingKey
            : "MergeTree ORDER BY pk SETTINGS non_replicated_deduplication_window = 1000";
    String columns = source.definitions();
    if (layout == Layout.MIRROR) {
      columns += ", _version UInt128, _deleted UInt8";
      engine = "ReplacingMergeTree(_version, _deleted) ORDER BY pk";
    }
    for (String table : names()) {
      db.execute("CREATE TABLE %s (%s) ENGINE = %s".formatted(table, columns, engine));
      stopMerges(table);
    }
    if (stored() > 0) {
      db.execute(
          "CREATE TABLE stored AS " + first(),
          "INSERT INTO stored SETTINGS optimize_on_insert = 0 " + source.selectStored(stored()),
          "OPTIMIZE TABLE stored FINAL");
    }
    if (layout == Layout.WITH_VIEW) {
      db.execute(
          """
          CREATE TABLE totals (status String, revenue Decimal(38, 2)) ENGINE = SummingMergeTree
          ORDER BY status SETTINGS non_replicated_deduplication_window = 1000
          """,
          "CREATE MATERIALIZED VIEW totals_view TO totals AS " + TOTALS.formatted(first()));
    }
  }

  private void stopMerges(String table) {
    if (layout != Layout.APPEND_ONLY_MERGING) {
      db.execute("SYSTEM STOP MERGES " + table);
    }
  }

  /** Comes after a sample, so that the next does not pay for its merges. */
  void endMerges() {
    if (layout == Layout.APPEND_ONLY_MERGING) {
      reset();
    }
  }

  /** Brings the tables to the state in which a sample starts. */
  void reset() {
    names().forEach(table -> db.execute("TRUNCATE TABLE " + table + " SYNC"));
    db.execute("TRUNCATE TABLE IF EXISTS totals SYNC");
    if (db.value("EXISTS _cdc_writer_receipts").equals("1")) {
      db.execute("TRUNCATE TABLE _cdc_writer_receipts SYNC");
      stopMerges("_cdc_writer_receipts");
    }
    if (stored() > 0) {
      db.execute("ALTER TABLE " + first() + " ATTACH PARTITION tuple() FROM stored");
    }
  }

  /** Returns the query for the checksum that the tables must have after a sample. */
  String expectedChecksum(int passes) {
    return hasVersionColumn()
        ? source.expectedChecksum(stored(), passes)
        : source.checksumOfCopies(passes);
  }

  /** Fails unless the tables hold the source's rows, and the view has counted each once. */
  void check(String contender, String expectedChecksum, int passes) {
    String all =
        "merge('%s', '^t_[0-9]+$')%s".formatted(db.name(), hasVersionColumn() ? " FINAL" : "");
    require(contender, db.value(source.checksum(all)), expectedChecksum);
    if (layout == Layout.WITH_VIEW) {
      require(
          contender + "'s view",
          db.value("SELECT sum(revenue) FROM totals"),
          db.value(
              "SELECT %s * sum(price) FROM (%s)"
                  .formatted(passes, source.select(0, source.rows()))));
    }
  }

  private static void require(String contender, String stored, String expected) {
    if (!stored.equals(expected)) {
      throw new IllegalStateException(
          "%s stored other rows than the source's: [%s] against [%s]"
              .formatted(contender, stored, expected));
    }
  }
}
