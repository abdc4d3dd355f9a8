package io.cdcwriter.audit;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is stored for one key, and why {@code FINAL} returns what it does.
 *
 * @param visible the rows under {@code FINAL}: one or none, unless the table sorts by more than the
 *     key
 * @param stored the physical rows, by version and then in the order of their insertion
 */
public record Explanation(
    Map<String, @Nullable Object> key,
    List<Map<String, @Nullable Object>> visible,
    List<StoredRow> stored,
    List<Verdict> verdicts) {

  /**
   * One physical row.
   *
   * @param version null if the engine has no version column
   */
  public record StoredRow(
      String part,
      @Nullable Object version,
      boolean deleted,
      Map<String, @Nullable Object> values) {}

  /** Why a value is not what the source has. */
  public enum Cause {
    /** The visible row has the given values; or none was given, and nothing is amiss. */
    NONE,
    /** No stored row has the value. */
    NOT_STORED,
    /** A stored row has the value, but another has a higher version. */
    LOST_TO_HIGHER_VERSION,
    /** Insert order picks the winner, as versions tie or the engine has none. */
    INSERT_ORDER,
    /** The column is MATERIALIZED, so the server computes it. */
    SHADOWED,
    /** A tombstone hides the row. */
    DELETED,
    /** The key has several visible rows, which never replace each other. */
    SEVERAL_ROWS
  }

  /**
   * One cause, with what was seen kept apart from what is concluded.
   *
   * @param columns those that it explains; empty if it is about the whole row
   * @param evidence what the stored rows prove
   * @param inference what that suggests and does not prove; may be empty
   */
  public record Verdict(Cause cause, List<String> columns, String evidence, String inference) {}
}
