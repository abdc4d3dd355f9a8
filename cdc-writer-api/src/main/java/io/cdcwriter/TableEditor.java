package io.cdcwriter;

import java.util.List;
import java.util.Optional;

/**
 * Changes a table as its source has changed, for adapters such as the Debezium writer.
 *
 * <p>Each call first flushes the table's writer. One that changes something also closes it, so open
 * the table again afterwards. No call loses a value: what it replaces is kept under another name. A
 * call that failed, or whose process died, may be repeated. One for a missing table or column does
 * nothing.
 *
 * <p>Each throws {@link TableStoppedException} if the table needs a person first, and a {@linkplain
 * CdcException#isRetriable() retriable} exception if the server is away.
 */
public interface TableEditor {

  /**
   * A table as it is now.
   *
   * @param columns those that hold a field of the source, under the field's name
   * @param createdByWriter whether its types were taken from a declared schema
   * @param keepsVersions whether its rows have their versions, which a truncate needs
   */
  record Description(
      List<SourceSchema.Field> columns,
      boolean createdByWriter,
      boolean keepsVersions,
      boolean hasViews) {
    public Description {
      columns = List.copyOf(columns);
    }
  }

  /** Returns nothing if the table is missing. */
  Optional<Description> describe();

  /**
   * Returns the highest version of any row or tombstone, this writer's queued changes included.
   * There is none if the table is empty, or its versions are not integers.
   */
  Optional<Version> highestVersion();

  /** Whether the table is missing or shows no row under {@code FINAL}. */
  boolean isEmpty();

  /** Renames the table within its database. Does nothing if a table has the new name. */
  void renameTo(String name);

  /** Renames a field's column. Does nothing if a column has the new name. */
  void renameColumn(String from, String to);

  /**
   * Gives each field's column the declared type and casts the stored values, unless the column
   * holds that type's values as they are. A column that takes NULL goes on doing so, and none is
   * narrowed. A String column holds any type. In a table that the writer did not create, a column
   * also stays if it is a usual choice for the type, as Date is for Date32.
   */
  void changeTypes(List<SourceSchema.Field> fields);

  /** Keeps the table's rows in a new table of the same database, unless that has been done. */
  void copyTo(String name);

  /**
   * Adds the rows and tombstones that another table of the same database has above a version, with
   * the columns that both have. If this table is missing, its options say how to create it. If it
   * has another key, only live rows are taken, and they need a value of their own for it. Version 0
   * takes every row.
   */
  void copyFrom(String name, Version above);
}
