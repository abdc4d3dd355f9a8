package io.cdcwriter;

/**
 * Something about a table that puts its data at risk.
 *
 * @param evidence what was seen, and why it matters
 * @param fix the SQL that mends it, for a person to read before running; steps that are not SQL are
 *     comments. For a table that can be taken over, it is one command for a POSIX shell.
 */
public record Finding(String table, Code code, Severity severity, String evidence, String fix) {
  /** A table with an error is not opened unless the caller accepts its code. */
  public enum Severity {
    ERROR,
    WARNING
  }

  /** The kinds of finding. */
  public enum Code {
    /** A Replacing engine without a version column: insert order picks the winner. */
    NO_VERSION_COLUMN,
    /** A Replacing engine with an empty sorting key: all rows collapse into one. */
    EMPTY_SORTING_KEY,
    /** The sorting key lacks a column of the source's key: distinct rows collapse. */
    KEY_NOT_IN_SORTING_KEY,
    /** An append-only table or a view's target would store a retried insert twice. */
    NO_DEDUPLICATION,
    /** A key is computed from a clock, a random number or the version, so equal rows land apart. */
    UNSTABLE_KEY,
    /** A Distributed table can send the same row to different shards. */
    UNSTABLE_SHARDING,
    /** A Distributed table's column is wider than its shards', or they lack it. */
    SHARD_MISMATCH,
    /** The definitions of the shards cannot be read. */
    SHARDS_HIDDEN,
    /** An engine whose semantics are not supported. */
    UNSUPPORTED_ENGINE,
    /** The user's grants hide columns, or the definition of a view or its target. */
    HIDDEN_BY_GRANTS,
    /** A view writes to a table that does not exist, so every insert fails halfway. */
    MISSING_VIEW_TARGET,
    /** A view runs with the user's grants, which do not let it read its source. */
    VIEW_DENIED,
    /** A column that can change is in the partition key. */
    MUTABLE_PARTITION_KEY,
    /** The version column is too coarse to order changes, or is the server's clock. */
    COARSE_VERSION,
    /** The table cannot take a delete. */
    NO_DELETE_COLUMN,
    /** Tombstones may be purged, after which a late change revives its row. */
    TOMBSTONE_CLEANUP,
    /** A MATERIALIZED column may shadow a value of the source. */
    MATERIALIZED_COLUMN,
    /** Reading a row back by the source's key scans the table. */
    READ_BACK_SCANS,
    /** Rows cannot be tried against the views first, so one that a view rejects lands halfway. */
    NO_DRY_RUN,
    /** Rows older than a change to a column do not hold the source's values. */
    BACKFILL_NEEDED,
    /** A field appeared as another, whose values would fit it, vanished. */
    POSSIBLE_RENAME,
    /** The URLs lead to several servers, and the table has no replicas. */
    NOT_REPLICATED,
    /** A view's target would keep a stale, moved or deleted row of a versioned table. */
    UNSAFE_VIEW_TARGET,
    /** Changes that are no replay have lower versions than the stored rows, and so do not show. */
    LOSING_VERSIONS,
    /** A replay cannot be told from new changes, so it may be stored and counted again. */
    REPLAY_MAY_REPEAT,
    /** A whole row came after a later patch of its key, so the stored row lacks its values. */
    LATE_ROW,
    /** The user may not do what a check needs, so the writer goes on without that check. */
    MISSING_GRANT,
    /** The table has the layout of Altinity's sink or PeerDB, whose versions may outrank yours. */
    OTHER_WRITER
  }

  @Override
  public String toString() {
    return "%s %s %s\n  %s\n%s"
        .formatted(severity, code, table, evidence, fix.indent(4))
        .stripTrailing();
  }
}
