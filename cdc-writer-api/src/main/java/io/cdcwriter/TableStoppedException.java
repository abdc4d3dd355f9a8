package io.cdcwriter;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A table has stopped until it is resumed. The message gives its first cause and the next step. */
public final class TableStoppedException extends CdcException {
  private static final long serialVersionUID = 1;

  private final String table;
  private final boolean inDoubt;
  private final transient @Nullable DeadLetter badRow;

  public TableStoppedException(
      String table,
      String message,
      boolean inDoubt,
      @Nullable DeadLetter badRow,
      @Nullable Throwable cause) {
    super(message, cause);
    this.table = table;
    this.inDoubt = inDoubt;
    this.badRow = badRow;
  }

  public String table() {
    return table;
  }

  /**
   * Whether the rows that the message names may or may not be stored as the source sent them. Even
   * if not, changes past the safe offset may be stored.
   */
  public boolean inDoubt() {
    return inDoubt;
  }

  /** Returns the change that stopped the table, if it was a bad row. */
  public Optional<DeadLetter> badRow() {
    return Optional.ofNullable(badRow);
  }

  @Override
  public boolean isRetriable() {
    return false;
  }
}
