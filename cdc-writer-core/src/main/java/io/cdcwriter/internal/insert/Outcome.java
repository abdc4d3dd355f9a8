package io.cdcwriter.internal.insert;

import io.cdcwriter.internal.transport.ServerFault;
import org.jspecify.annotations.Nullable;

/** How one attempt at an insert has ended. */
public sealed interface Outcome {
  /**
   * The server has acknowledged it, which it also does for a resend that it drops.
   *
   * @param dropsBefore how many blocks it had dropped until then, if that was asked
   */
  record Accepted(OrphanTokens.@Nullable Drops dropsBefore) implements Outcome {}

  /**
   * It has failed, or a check before or after it has.
   *
   * @param leftRows whether rows or its token may have been stored all the same
   * @param inCommit whether the token may have been stored without the rows
   */
  record Failed(ServerFault fault, boolean leftRows, boolean inCommit) implements Outcome {}

  /** A check has found that its rows are stored, or that they have to be sent under a new token. */
  record Checked(boolean stored) implements Outcome {}
}
