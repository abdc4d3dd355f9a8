package io.cdcwriter.internal.writer;

import io.cdcwriter.internal.bind.Alterer;
import io.cdcwriter.internal.insert.Insert;
import io.cdcwriter.internal.insert.Outcome;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** What a command reports. */
sealed interface Event {
  /** The schema and the truncates were current at some moment after this time. */
  record Confirmed(long since) implements Event {}

  /**
   * The schema or the truncates have changed, so whatever is encoded is stale.
   *
   * @param damage says what may have happened to an acknowledged batch
   * @param replaced another table has taken the name
   */
  record Changed(
      Function<Impact.Usage, Optional<String>> damage,
      boolean replaced,
      boolean sameColumns,
      boolean duplicatesMatter)
      implements Event {
    static final Changed HARMLESS = new Changed(usage -> Optional.empty(), false, true, false);
  }

  /** The batch cannot go on before this command. */
  record Needs(Command command) implements Event {}

  /** Holds what encoding has found, where that blames a row or a column. */
  record Blamed(Event finding) implements Event {}

  record Encoded(Encoding encoding, List<Insert> inserts) implements Event {}

  record NeedsDdl(Alterer alterer) implements Event {}

  /** The changes before this one are to be a batch of their own. */
  record SplitAt(int change) implements Event {}

  /** A search for bad rows has come this far. */
  record Rejected(Map<Integer, String> reasons) implements Event {}

  record Attempted(Outcome outcome, long startedAt) implements Event {}

  /** These replace the first insert. */
  record Split(List<Insert> inserts) implements Event {}

  /** The bad rows are set aside, or the truncate is done. */
  record Delivered() implements Event {}

  record Failed(Throwable cause) implements Event {}
}
