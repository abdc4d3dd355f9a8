package io.cdcwriter.clickhouse;

import io.cdcwriter.internal.transport.ErrorRules;

/** Says what a failed insert calls for. Pure functions, which the writer itself uses. */
public final class ErrorClassifier {
  /** What to do next. */
  public enum Action {
    /** Send the same bytes again later, under the same deduplication token. */
    WAIT,
    /** Send the rows in smaller inserts. */
    SPLIT,
    /** Read the table's schema again, and encode the rows anew. */
    REFRESH,
    /** Find the rows that are at fault, and set them aside. */
    ISOLATE,
    /** Give up: a person has to act. */
    STOP
  }

  /**
   * A classified failure.
   *
   * @param mayHaveLanded whether any row of a one-block insert may be in the table or in a view
   */
  public record Verdict(Action action, boolean mayHaveLanded) {}

  private ErrorClassifier() {}

  /** Classifies an error from ClickHouse. An unknown code stops, with an unknown outcome. */
  public static Verdict serverError(int code, String text) {
    return of(ErrorRules.serverError(code, text));
  }

  /** Classifies a reply that is not ClickHouse's, such as a proxy's. That includes a status 200. */
  public static Verdict foreignReply(int httpStatus) {
    return of(ErrorRules.foreignReply(httpStatus));
  }

  /** Classifies a request that got no reply. */
  public static Verdict noReply(boolean connected) {
    return of(ErrorRules.noReply(connected));
  }

  private static Verdict of(ErrorRules.Verdict verdict) {
    return new Verdict(Action.valueOf(verdict.action().name()), verdict.mayHaveLanded());
  }
}
