package io.cdcwriter;

/**
 * A change that was refused. Write {@code change} to the table again once the cause is mended.
 *
 * @param table the table's name, as {@link CdcWriter#table(String)} takes it
 * @param change the change with the values that the source sent
 * @param reason the column and the cause; it holds no value of the row
 */
public record DeadLetter(String table, Change change, String reason) {
  /** Names the table, the change and the reason, and is safe to log. */
  @Override
  public String toString() {
    return table + ": " + change + ": " + reason;
  }
}
