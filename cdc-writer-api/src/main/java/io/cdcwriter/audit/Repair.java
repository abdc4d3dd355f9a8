package io.cdcwriter.audit;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How to repair. Start from {@link #preview()}, which writes nothing.
 *
 * <p>A missing row gets the lowest version, or that of the tombstone or truncate that hides it. If
 * the source sends the version column, the higher of that and the stored one is written. Columns
 * that the source does not send keep their values, but a MATERIALIZED one is computed again if its
 * inputs change or it is a clock. The stale row of a key that moves to another partition is removed
 * with {@code ALTER TABLE … DELETE}. Nothing is written if a view or a cast would refuse a row.
 *
 * @param asOf the version up to which the source holds every change, or null
 * @param deleteShare how much of the table may be deleted
 */
public record Repair(boolean applies, @Nullable Object asOf, double deleteShare) {
  /** Throws {@link IllegalArgumentException} unless the share is from 0 to 1. */
  public Repair {
    if (!(deleteShare >= 0 && deleteShare <= 1)) {
      throw new IllegalArgumentException("The share that may be deleted must be from 0 to 1");
    }
  }

  /**
   * What a repair did, or would do.
   *
   * @param found how the table differed beforehand
   * @param written the rows added or rewritten
   * @param deleted the extra rows that got a tombstone
   * @param skipped the differences left as they are; the notes say why
   * @param notes what to know before applying it
   */
  public record Result(
      Comparison found,
      boolean applied,
      long written,
      long deleted,
      long skipped,
      List<String> notes) {}

  /** Only counts what would be written. */
  public static Repair preview() {
    return new Repair(false, null, 0.1);
  }

  /** Returns this repair as one that writes. */
  public Repair apply() {
    return new Repair(true, asOf, deleteShare);
  }

  /**
   * Leaves alone the keys with a stored version above this one, as a file cannot know of them.
   *
   * @param version any value that the version column takes, such as a number or a time
   */
  public Repair asOf(Object version) {
    return new Repair(applies, Objects.requireNonNull(version), deleteShare);
  }

  /**
   * Lets it delete this share of the rows in its range. The default is 0.1. Unless the share is 0,
   * ten rows may go in any case, if they are at most half of the rows.
   */
  public Repair mayDelete(double share) {
    return new Repair(applies, asOf, share);
  }
}
