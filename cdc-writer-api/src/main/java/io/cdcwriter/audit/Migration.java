package io.cdcwriter.audit;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How to rebuild a table. Start from {@link #toVersion}, which only plans. */
public record Migration(
    boolean applies, String versionColumn, @Nullable String deleteColumn, boolean addsInsertedAt) {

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

  /** Makes this column the delete flag too. It is added by the same rule, as a UInt8. */
  public Migration withDeleteColumn(String column) {
    return new Migration(applies, versionColumn, Objects.requireNonNull(column), addsInsertedAt);
  }

  /** Adds {@code ch_inserted_at}, in which the server notes when each row arrived. */
  public Migration withInsertedAt() {
    return new Migration(applies, versionColumn, deleteColumn, true);
  }

  /** Returns this migration as one that runs. */
  public Migration apply() {
    return new Migration(true, versionColumn, deleteColumn, addsInsertedAt);
  }
}
