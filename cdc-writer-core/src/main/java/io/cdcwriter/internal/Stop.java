package io.cdcwriter.internal;

import io.cdcwriter.CdcException;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Thrown by any stage that finds that its table cannot go on. */
public final class Stop extends CdcException {
  private static final long serialVersionUID = 1;

  private final boolean inDoubt;
  private boolean resumable = true;
  private final transient @Nullable DeadLetter badRow;

  private Stop(
      String reason, boolean inDoubt, @Nullable DeadLetter badRow, @Nullable Throwable cause) {
    super(reason, cause);
    this.inDoubt = inDoubt;
    this.badRow = badRow;
  }

  public Stop(String reason) {
    this(reason, false, null, null);
  }

  public Stop(String reason, Throwable cause) {
    this(reason, false, null, cause);
  }

  /** Some rows may be missing, doubled or damaged, and writing them again would not settle that. */
  public static Stop inDoubt(String rows, String reason, @Nullable Throwable cause) {
    String message =
        "%s may be missing, doubled or damaged: %s. Compare the table and its views with the source before replaying them.";
    return new Stop(message.formatted(rows, reason), true, null, cause);
  }

  /** Returns the failed request that this is, or that is behind this stop. */
  public static Optional<ServerFault> faultOf(@Nullable Throwable failure) {
    if (failure instanceof Stop) {
      return faultOf(failure.getCause());
    }
    return failure instanceof ServerFault fault ? Optional.of(fault) : Optional.empty();
  }

  /** Returns this stop as one after which the table cannot be resumed. */
  public Stop forGood() {
    Stop stop = new Stop(String.valueOf(getMessage()), inDoubt, badRow, getCause());
    stop.resumable = false;
    return stop;
  }

  /** Returns this stop for a table that has had to give up its changes. */
  public Stop needingReplay() {
    String reason =
        getMessage()
            + " Other tables have since needed the memory of its changes, so it cannot be resumed:"
            + " close the writer, and replay from the safe offset.";
    return new Stop(reason, inDoubt, badRow, getCause()).forGood();
  }

  public boolean isResumable() {
    return resumable;
  }

  @Override
  public boolean isRetriable() {
    return false;
  }

  public static Stop badRow(DeadLetter letter, String remedy) {
    return new Stop(
        letter.change() + " was refused: " + letter.reason() + ". " + remedy, false, letter, null);
  }

  /** Returns a stop that puts these rows in doubt, unless this one already names some. */
  public Stop doubting(String rows, String reason) {
    return inDoubt || !resumable
        ? this
        : inDoubt(rows, reason + " (" + getMessage() + ")", getCause());
  }

  public TableStoppedException of(String table) {
    return new TableStoppedException(
        table, table + " has stopped: " + getMessage(), inDoubt, badRow, getCause());
  }
}
