package io.cdcwriter.testkit.harness;

import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import java.util.ArrayList;
import java.util.List;

/**
 * The kinds of target table. Each has the columns {@code id Int64}, {@code shelf UInt8}, {@code
 * amount Int32} and {@code note Nullable(String)}. All but the append-only ones are a
 * ReplacingMergeTree with {@code _version UInt64} and {@code _deleted UInt8}. On replicas the
 * engines are the Replicated ones.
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
  WITH_VIEW,
  /**
   * The same with versions, so that each change must count once whatever is replayed. The view's
   * target has a narrower column for the amount.
   */
  EXACTLY_ONCE,
  /** Versioned, with such a view of its live rows. */
  VERSIONED_WITH_VIEW,
  /**
   * Sorted by {@code (shelf, id)}, with the key declared only by the changes' schema. The amount is
   * narrower than declared, and a DEFAULT and a narrow MATERIALIZED column copy it. The note is a
   * FixedString. The table gets a new name at each restart.
   */
  DECLARED;

  static final String TABLE = "stock";
  static final String VIEW = "counting";
  static final String VIEW_TARGET = "totals";

  static final int NOTE_BYTES = 8;

  private static final SourceSchema SCHEMA =
      new SourceSchema(
          List.of(
              new Field(Row.KEY, "Int64"),
              new Field("shelf", "UInt8"),
              new Field("amount", "Int32"),
              new Field("note", "Nullable(String)")),
          List.of(Row.KEY));

  private static final String DECLARED_COLUMNS =
      "id Int64, shelf UInt8, amount Int16, note Nullable(FixedString(%s)),".formatted(NOTE_BYTES)
          + " initial Int64 DEFAULT amount, narrow Int16 MATERIALIZED amount";

  private static final String COLUMNS =
      "id Int64, shelf UInt8, amount Int32, note Nullable(String)";

  boolean isAppendOnly() {
    return this == APPEND_ONLY || this == WITH_VIEW || this == EXACTLY_ONCE;
  }

  boolean hasView() {
    return this == WITH_VIEW || countsOnce();
  }

  boolean countsOnce() {
    return this == EXACTLY_ONCE || this == VERSIONED_WITH_VIEW;
  }

  boolean hasVersions() {
    return !isAppendOnly() || countsOnce();
  }

  boolean rejectsNegativeAmounts() {
    return this == CONSTRAINED || hasView();
  }

  boolean placesRowsByShelf() {
    return this == SORTED_BY_MORE || this == PARTITIONED || this == DECLARED;
  }

  boolean rejectsLargeAmounts() {
    return countsOnce() || this == DECLARED;
  }

  /** Returns the change as the source of this table sends it. */
  Change declare(Change change) {
    return this == DECLARED ? change.withSchema(SCHEMA) : change;
  }

  /** Returns the statements that create the table and whatever it feeds, on one server. */
  List<String> ddl(boolean replicated) {
    String table = "CREATE TABLE %s (%s)%s".formatted(TABLE, columns(), engine(TABLE, replicated));
    if (!hasView()) {
      return List.of(table);
    }
    return List.of(
        table,
        "CREATE TABLE %s (id Int64, amount %s, copies UInt64)%s ORDER BY (id, amount)%s"
            .formatted(
                VIEW_TARGET,
                countsOnce() ? "Int16" : "Int64",
                engine("SummingMergeTree", List.of(), VIEW_TARGET, replicated),
                window(1000, replicated)),
        ("CREATE MATERIALIZED VIEW %s TO %s AS SELECT id, amount, count() AS copies"
                + " FROM %s WHERE %s GROUP BY id, amount")
            .formatted(
                VIEW,
                VIEW_TARGET,
                TABLE,
                isAppendOnly()
                    ? "NOT throwIf(amount < 1)"
                    : "NOT _deleted AND NOT throwIf(amount < 1 AND NOT _deleted)"));
  }

  private String columns() {
    return (this == DECLARED ? DECLARED_COLUMNS : COLUMNS)
        + (isAppendOnly() ? "" : ", _version UInt64, _deleted UInt8")
        + (this == CONSTRAINED ? ", CONSTRAINT positive CHECK amount > 0" : "");
  }

  /** Returns all that follows the columns of the table, or of a copy with another name. */
  String engine(String name, boolean replicated) {
    return (isAppendOnly()
            ? engine("MergeTree", List.of(), name, replicated)
            : engine("ReplacingMergeTree", List.of("_version", "_deleted"), name, replicated))
        + (this == PARTITIONED ? " PARTITION BY shelf" : "")
        + (this == SORTED_BY_MORE || this == DECLARED ? " ORDER BY (shelf, id)" : " ORDER BY id")
        + window(this == VERSIONED ? 0 : 1000, replicated);
  }

  private static String engine(String kind, List<String> columns, String name, boolean replicated) {
    List<String> arguments = new ArrayList<>(columns);
    if (replicated) {
      arguments.addAll(0, List.of("'/harness/{database}/" + name + "'", "'{replica}'"));
    }
    return " ENGINE = %s%s(%s)"
        .formatted(replicated ? "Replicated" : "", kind, String.join(", ", arguments));
  }

  private static String window(int blocks, boolean replicated) {
    return " SETTINGS %sreplicated_deduplication_window = %s"
        .formatted(replicated ? "" : "non_", blocks);
  }
}
