package io.cdcwriter;

import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Choices for one table. Names match columns as the fields of a {@link Change} do. */
public interface TableOptions {
  /** What to do when the source sends a field whose column is MATERIALIZED. */
  enum OnMaterialized {
    /** Turn the column into a DEFAULT one with the same expression, and write it. The default. */
    MAKE_WRITABLE,
    /**
     * Write it with {@code insert_allow_materialized_columns}. A later mutation may recompute it.
     */
    WRITE_ANYWAY,
    EXCLUDE,
    STOP
  }

  /** What to do when the source sends a field that has no column. */
  enum OnMissing {
    /** Add the column if the source declares its schema; otherwise stop. The default. */
    ADD_IF_DECLARED,
    /** Add it in any case: as Nullable, typed by the value's Java class, up to the column limit. */
    ADD,
    EXCLUDE,
    STOP
  }

  /**
   * Names the source's key, if it is not the table's sorting key. Without this, the key that the
   * changes {@linkplain SourceSchema#key() declare} counts.
   */
  TableOptions key(String... columns);

  /**
   * Says that these columns never change within a row. Otherwise a partition or sorting column
   * outside the key costs each batch a read, to find the rows that move. If such a column changes
   * after all, the old row may stay.
   */
  TableOptions immutable(String... columns);

  /** Says that these String columns hold JSON, so that bare NaN and Infinity are left out. */
  TableOptions json(String... columns);

  /** Says that these fields are not to be stored. Spell each as the field or as its column. */
  TableOptions exclude(String... fields);

  /** Applies to the named columns, or to the whole table if none is named. */
  TableOptions onMaterialized(OnMaterialized choice, String... columns);

  /** Applies to the named fields, or to the whole table if none is named. */
  TableOptions onMissing(OnMissing choice, String... fields);

  /** The table size past which {@link OnMissing#ADD} stops instead. The default is 500 columns. */
  TableOptions maxColumns(int limit);

  /** Stops the table where it would widen one of these columns, or any column if none is named. */
  TableOptions neverWiden(String... columns);

  /**
   * Rounds a value that has more digits than these columns keep, and counts it, whatever type the
   * source declares. They are never widened for digits. A key or a version is still not rounded.
   */
  TableOptions round(String... columns);

  /** Opens the table despite errors with these codes. The promise that each protects is void. */
  TableOptions accept(Finding.Code... codes);

  /** Says what numbers count, since 1970 for a date or timestamp and since zero for a time. */
  TableOptions epochUnit(String column, TimeUnit unit);

  /** Reads the column's text with a {@link java.time.format.DateTimeFormatter} pattern. */
  TableOptions timePattern(String column, String pattern);

  /** Stores NULL in place of a value that these Nullable columns cannot hold, and counts it. */
  TableOptions nullWhenBad(String... columns);

  /** Stores the nearest limit in place of a value outside these columns' range, and counts it. */
  TableOptions clamp(String... columns);

  /**
   * Stores the function's result in place of a value that the column cannot hold, and counts it.
   * The function may be called more than once for a value, and from several threads. If it throws,
   * or its result does not fit either, the row is bad.
   *
   * <p>A JavaBean in this column always goes to the function, and is not copied first. An {@code
   * Optional}, or another library's object, comes as the plain value, list or map that it holds.
   */
  TableOptions convertWhenBad(String column, Function<@Nullable Object, @Nullable Object> convert);

  /**
   * Creates the table if it is missing: a ReplacingMergeTree sorted by the source's key, with the
   * columns {@code _version} and {@code _deleted}, which get longer names if the source has these.
   * A schema without a key is refused.
   */
  TableOptions createIfMissing(SourceSchema schema);

  /**
   * Creates the table if it is missing, as a MergeTree that takes only upserts and truncates. It
   * keeps each change's version in the column {@code _version}.
   */
  TableOptions createAppendOnlyIfMissing(SourceSchema schema);
}
