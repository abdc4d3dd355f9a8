package io.cdcwriter.audit;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How to rebuild a table. Start from {@link #toVersion} or {@link #takeOver}, which only plan.
 *
 * <p>The new table keeps the settings, codecs, indexes and TTLs, and gets a new Keeper path. Views
 * stay with the name. Around a named version, tombstones and truncates are kept too. A table whose
 * keys, TTL or settings hold a secret that the server hides is refused.
 *
 * @param versionColumn empty if it takes a table over
 */
public record Migration(
    boolean applies,
    String versionColumn,
    @Nullable String deleteColumn,
    boolean addsInsertedAt,
    boolean takesOver) {

  public Migration {
    if (takesOver && (!versionColumn.isEmpty() || deleteColumn != null)) {
      throw new IllegalArgumentException(
          "Taking over finds the version and the delete column itself, so name neither");
    }
  }

  public Migration(
      boolean applies,
      String versionColumn,
      @Nullable String deleteColumn,
      boolean addsInsertedAt) {
    this(applies, versionColumn, deleteColumn, addsInsertedAt, false);
  }

  /**
   * What a migration did, or would do.
   *
   * @param steps SQL, with checks as comments; empty if there is nothing to do
   * @param oldTable the name under which the old rows stay; empty if there is nothing to do
   * @param notes what to know before applying it
   */
  public record Result(boolean applied, List<String> steps, String oldTable, List<String> notes) {}

  /**
   * Plans to make this column the version. If the table lacks it and its name starts with an
   * underscore, it is added as a UInt128 that holds the former integer version, or else 0.
   */
  public static Migration toVersion(String column) {
    return new Migration(false, Objects.requireNonNull(column), null, false);
  }

  /**
   * Plans to take over a table that Altinity's sink or PeerDB wrote, or one with a Collapsing
   * engine. It becomes a ReplacingMergeTree with a UInt128 version and a delete flag. Only the rows
   * that are not deleted are copied. They get the version 0, so that any change replaces them. A
   * sign column becomes an ALIAS of the delete flag.
   */
  public static Migration takeOver() {
    return new Migration(false, "", null, false, true);
  }

  /** Makes this column the delete flag. It is added like a version column, as a UInt8. */
  public Migration withDeleteColumn(String column) {
    return new Migration(
        applies, versionColumn, Objects.requireNonNull(column), addsInsertedAt, takesOver);
  }

  /** Adds {@code ch_inserted_at}, in which the server notes when each row arrived. */
  public Migration withInsertedAt() {
    return new Migration(applies, versionColumn, deleteColumn, true, takesOver);
  }

  /** Returns this migration as one that runs. */
  public Migration apply() {
    return new Migration(true, versionColumn, deleteColumn, addsInsertedAt, takesOver);
  }
}
