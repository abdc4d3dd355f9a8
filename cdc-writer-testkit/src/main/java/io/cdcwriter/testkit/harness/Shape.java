package io.cdcwriter.testkit.harness;

import java.util.List;

/**
 * The kinds of target table. Each has the columns {@code id Int64}, {@code shelf UInt8}, {@code
 * amount Int32} and {@code note Nullable(String)}. All but the append-only ones are a
 * ReplacingMergeTree with {@code _version UInt64} and {@code _deleted UInt8}.
 */
public enum Shape {
  /** Sorted by {@code id}, with no deduplication window. */
  VERSIONED,
  /** Sorted by {@code (shelf, id)}, so a row moves when its shelf changes. */
  SORTED_BY_MORE,
  /** Partitioned by {@code shelf}, so a row moves when its shelf changes. */
  PARTITIONED,
  /** With a constraint that rejects an amount below 1, and so a tombstone of defaults. */
  CONSTRAINED,
  /** A MergeTree, which gets only upserts without a version. */
  APPEND_ONLY,
  /** Append-only, feeding an aggregating view that throws at an amount below 1. */
  WITH_VIEW;

  static final String TABLE = "stock";
  static final String VIEW_TARGET = "totals";

  private static final String COLUMNS =
      "id Int64, shelf UInt8, amount Int32, note Nullable(String)";
  private static final String WINDOW = " SETTINGS non_replicated_deduplication_window = 1000";

  boolean isAppendOnly() {
    return this == APPEND_ONLY || this == WITH_VIEW;
  }

  boolean rejectsNegativeAmounts() {
    return this == CONSTRAINED || this == WITH_VIEW;
  }

  boolean placesRowsByShelf() {
    return this == SORTED_BY_MORE || this == PARTITIONED;
  }

  List<String> ddl() {
    return switch (this) {
      case VERSIONED -> List.of(versioned("", "ORDER BY id"));
      case SORTED_BY_MORE -> List.of(versioned("", "ORDER BY (shelf, id)" + WINDOW));
      case PARTITIONED -> List.of(versioned("", "PARTITION BY shelf ORDER BY id" + WINDOW));
      case CONSTRAINED ->
          List.of(versioned(", CONSTRAINT positive CHECK amount > 0", "ORDER BY id" + WINDOW));
      case APPEND_ONLY -> List.of(appendOnly());
      case WITH_VIEW ->
          List.of(
              appendOnly(),
              ("CREATE TABLE %s (id Int64, amount Int64, copies UInt64)"
                      + " ENGINE = SummingMergeTree ORDER BY (id, amount)%s")
                  .formatted(VIEW_TARGET, WINDOW),
              ("CREATE MATERIALIZED VIEW counting TO %s AS SELECT id, amount, count() AS copies"
                      + " FROM %s WHERE NOT throwIf(amount < 1) GROUP BY id, amount")
                  .formatted(VIEW_TARGET, TABLE));
    };
  }

  private static String versioned(String constraint, String layout) {
    return ("CREATE TABLE %s (%s, _version UInt64, _deleted UInt8%s)"
            + " ENGINE = ReplacingMergeTree(_version, _deleted) %s")
        .formatted(TABLE, COLUMNS, constraint, layout);
  }

  private static String appendOnly() {
    return "CREATE TABLE %s (%s) ENGINE = MergeTree ORDER BY id%s"
        .formatted(TABLE, COLUMNS, WINDOW);
  }
}
