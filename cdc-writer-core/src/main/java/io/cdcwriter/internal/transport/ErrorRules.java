package io.cdcwriter.internal.transport;

import java.util.Set;
import java.util.regex.Pattern;

/**
 * Says what a failed request calls for. Pure functions.
 *
 * <p>ClickHouse's HTTP status says nothing: permanent errors often come as 500. Its code decides,
 * and its text where one code covers several faults.
 */
public final class ErrorRules {
  /** What to do next, as {@code ErrorClassifier.Action} documents it. */
  public enum Action {
    WAIT,
    SPLIT,
    REFRESH,
    ISOLATE,
    STOP
  }

  /** An action, and whether any row of a one-block insert may be in the table or in a view. */
  public record Verdict(Action action, boolean mayHaveLanded) {}

  private static final int END_OF_INPUT = 32;
  private static final int BAD_ARGUMENTS = 36;
  private static final int TYPE_MISMATCH = 53;
  private static final int UNKNOWN_TABLE = 60;
  private static final int INCORRECT_DATA = 117;
  private static final int TABLE_IS_DROPPED = 218;
  private static final int MEMORY_LIMIT_EXCEEDED = 241;
  private static final int TOO_MANY_PARTS = 252;
  private static final int VIOLATED_CONSTRAINT = 469;

  /** Quotas, concurrency limits and overload, which refuse a query before it starts. */
  private static final Set<Integer> TURNED_AWAY = Set.of(202, 372, 373, 745);

  /** Cut bodies, timeouts, cancellations, and trouble with disks, the network or replicas. */
  private static final Set<Integer> PASSING =
      Set.of(
          3, 32, 33, 95, 96, 107, 159, 173, 198, 201, 203, 204, 209, 210, 216, 225, 236, 242, 243,
          244, 254, 265, 279, 285, 286, 289, 297, 319, 341, 364, 369, 384, 394, 415, 416, 425, 439,
          473, 499, 500, 517, 519, 529, 571, 574, 667, 733, 999);

  /** The server's libraries share these codes, so only the text tells a passing fault. */
  private static final Set<Integer> FROM_LIBRARY = Set.of(1000, 1001);

  private static final Pattern NETWORK =
      Pattern.compile(
          "(?i)Net ?Exception|Poco::Net|time(d )?out|connection (reset|refused|aborted|closed)"
              + "|broken pipe|no message received|host not found|DNS error|unreachable");

  /** A listed column is gone, or can no longer be written, or has another type. Or the table is. */
  private static final Set<Integer> STALE_SCHEMA =
      Set.of(8, 10, 16, 44, 47, TYPE_MISMATCH, TABLE_IS_DROPPED);

  /** A value cannot be parsed, converted or computed, or it breaks a constraint. */
  private static final Set<Integer> BAD_VALUE =
      Set.of(
          6,
          25,
          26,
          27,
          38,
          41,
          69,
          70,
          72,
          INCORRECT_DATA,
          128,
          130,
          131,
          135,
          153,
          190,
          321,
          349,
          376,
          395,
          407,
          441,
          467,
          VIOLATED_CONSTRAINT,
          675,
          676,
          691);

  /** Bad SQL, settings, logins and grants, which are checked before any row is read. */
  private static final Set<Integer> REFUSED =
      Set.of(15, 62, 73, 81, 115, 164, 192, 193, 194, 452, 497, 516, 774);

  /** A function gives these for a value too, though they mostly tell of something else. */
  private static final Set<Integer> ALSO_FROM_VALUES = Set.of(33, 44, 62);

  private static final Pattern DICTIONARY = Pattern.compile("(?i)dict(Get|Has|IsIn|ionar)");
  private static final String IN_FUNCTION = "while executing 'FUNCTION";

  private ErrorRules() {}

  /** Classifies an error from ClickHouse. An unknown code stops, with an unknown outcome. */
  public static Verdict serverError(int code, String text) {
    // A constraint's error quotes the row, whose text may say anything.
    String context =
        code == VIOLATED_CONSTRAINT ? text.substring(text.lastIndexOf('\'') + 1) : text;
    // A view runs after its source has stored the rows, and a shard after its neighbours.
    boolean downstream =
        context.contains("while pushing to view")
            || context.contains("Target table")
            || context.contains("Insertion status");
    boolean inFunction = text.contains(IN_FUNCTION);
    if (ALSO_FROM_VALUES.contains(code) && isFromFunction(text) && !isFromDictionary(text)) {
      return new Verdict(Action.STOP, true);
    }
    if (code == END_OF_INPUT && isFromFunction(text)) {
      // That is how a function fails to parse an empty string.
      return new Verdict(Action.ISOLATE, true);
    }
    if (code == TOO_MANY_PARTS) {
      return new Verdict(
          text.contains("Too many partitions") ? Action.SPLIT : Action.WAIT, downstream);
    }
    if (code == MEMORY_LIMIT_EXCEEDED) {
      boolean ours = text.contains("Query memory limit") || text.contains("(for query)");
      return new Verdict(ours ? Action.SPLIT : Action.WAIT, true);
    }
    if (TURNED_AWAY.contains(code)) {
      return new Verdict(Action.WAIT, downstream);
    }
    if (PASSING.contains(code) || (FROM_LIBRARY.contains(code) && NETWORK.matcher(text).find())) {
      return new Verdict(Action.WAIT, true);
    }
    if (code == INCORRECT_DATA
        && (text.contains("while reading header") || text.contains("Unknown field"))) {
      return new Verdict(Action.REFRESH, downstream);
    }
    if (BAD_VALUE.contains(code)
        || (inFunction && (code == BAD_ARGUMENTS || code == TYPE_MISMATCH))) {
      // A sorting key is computed partition by partition, after earlier ones were stored.
      return new Verdict(Action.ISOLATE, downstream || inFunction);
    }
    if (STALE_SCHEMA.contains(code) || code == UNKNOWN_TABLE) {
      return new Verdict(Action.REFRESH, downstream || code == TABLE_IS_DROPPED);
    }
    return new Verdict(Action.STOP, downstream || !REFUSED.contains(code));
  }

  /** Whether a function has failed by itself, and not in receiving from another server. */
  static boolean isFromFunction(String text) {
    return text.contains(IN_FUNCTION) && !text.contains("while receiving");
  }

  /** What a dictionary's source answers comes with any code, and only for the rows that ask. */
  static boolean isFromDictionary(String text) {
    return DICTIONARY.matcher(text).find();
  }

  /** Classifies a reply that is not ClickHouse's, such as a proxy's. That includes a status 200. */
  public static Verdict foreignReply(int httpStatus) {
    if (httpStatus == 413) {
      return new Verdict(Action.SPLIT, false);
    }
    boolean refused =
        httpStatus >= 300 && httpStatus < 500 && httpStatus != 408 && httpStatus != 429;
    return refused ? new Verdict(Action.STOP, false) : new Verdict(Action.WAIT, true);
  }

  /** Classifies a request that got no reply. */
  public static Verdict noReply(boolean connected) {
    return new Verdict(Action.WAIT, connected);
  }
}
