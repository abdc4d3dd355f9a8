package io.cdcwriter.internal.transport;

import io.cdcwriter.CdcException;
import io.cdcwriter.internal.transport.ErrorRules.Action;
import io.cdcwriter.internal.transport.ErrorRules.Verdict;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A failed request, classified. The server's text is kept only where it cannot quote a value. */
public final class ServerFault extends CdcException {
  public static final Duration FOR_EVER = Duration.ofDays(100 * 365);

  /** How long a replica may take to run the DDL that the others have. */
  public static final Duration DDL_DELAY = Duration.ofMinutes(5);

  private static final long serialVersionUID = 1;

  private static final int UNKNOWN_TABLE = 60;
  private static final int UNKNOWN_DATABASE = 81;

  private static final int TIMEOUT_EXCEEDED = 159;
  private static final int SETTING_CONSTRAINT_VIOLATION = 452;
  private static final int TOO_MANY_PARTS = 252;
  private static final int UNFINISHED = 341;
  private static final int ACCESS_DENIED = 497;
  private static final Set<Integer> FROM_DISK = Set.of(107, 425, 499);
  private static final Set<Integer> FROM_CONNECTION =
      Set.of(3, 32, 33, 95, 96, 209, 210, 236, 279, 519, 1000);

  /** A replica is too slow, or read-only, or has lost Keeper. */
  private static final Set<Integer> FROM_REPLICA = Set.of(TIMEOUT_EXCEEDED, 225, 242, 999);

  private static final Set<Integer> BAD_LOGIN = Set.of(192, 193, 194, 516);

  /** Errors about names, grants, settings and resources. */
  private static final Set<Integer> WITHOUT_VALUES =
      Set.of(
          8, 10, 15, 16, 44, 46, 47, 48, 57, 60, 81, 115, 139, 159, 164, 169, 192, 193, 194, 201,
          202, 241, 242, 243, 252, 253, 279, 392, 452, 497, 516, 517, 524, 701, 745, 774);

  private static final int MAX_TEXT = 600;
  private static final Pattern NAME = Pattern.compile("\\(([A-Z][A-Z_0-9]+)\\) \\(version ");

  private static final Pattern GRANT = Pattern.compile("to have (?:the )?grant (.+?)(?:\\. \\(|$)");

  private final int code;
  private final boolean inView;
  private boolean unfit;
  private boolean mayBeFromRow;
  private boolean inFunction;
  private long rowsRead;
  private Duration patience = FOR_EVER;
  private final transient Verdict verdict;

  private ServerFault(
      int code, boolean inView, String message, Verdict verdict, @Nullable Throwable cause) {
    super(message, cause);
    this.code = code;
    this.inView = inView;
    this.verdict = verdict;
  }

  /** An error from ClickHouse. */
  public static ServerFault of(int code, String text) {
    Matcher name = NAME.matcher(text);
    StringBuilder message = new StringBuilder("ClickHouse error " + code);
    Verdict verdict = ErrorRules.serverError(code, text);

    boolean inView = verdict.mayHaveLanded() && text.contains("while pushing to view");
    int end = text.length();
    String lastName = null;
    while (name.find()) {
      end = name.start();
      lastName = name.group(1);
    }
    if (lastName != null) {
      message.append(' ').append(lastName);
    }
    if (WITHOUT_VALUES.contains(code)) {
      String detail = text.substring(0, Math.min(end, MAX_TEXT));
      detail = detail.replaceFirst("^Code: \\d+\\. DB::Exception: ", "");
      message
          .append(": ")
          .append(detail.replaceAll("[\\s\\p{Cntrl}]+", " ").replaceAll("[. ]+$", ""));
    } else if (inView) {
      message.append(" in a materialized view");
    }
    ServerFault fault = new ServerFault(code, inView, message.toString(), verdict, null);
    fault.mayBeFromRow =
        verdict.equals(new Verdict(Action.STOP, true))
            && !ErrorRules.isFromDictionary(text)
            && code != ACCESS_DENIED;
    fault.inFunction = ErrorRules.isFromFunction(text);
    return fault;
  }

  /** A failure on the way to ClickHouse or back. */
  static ServerFault outside(String message, Verdict verdict, @Nullable Throwable cause) {
    return new ServerFault(0, false, message, verdict, cause);
  }

  /** An endpoint cannot be used, which waiting does not mend and another endpoint may. */
  static ServerFault unfit(String message, @Nullable Throwable cause) {
    ServerFault fault = outside(message, new Verdict(Action.STOP, false), cause);
    fault.unfit = true;
    return fault;
  }

  /** Something has broken an attempt off that is no failure of a request. */
  public static ServerFault unexpected(Throwable cause) {
    return outside(
        "an unexpected " + cause.getClass().getName(), new Verdict(Action.STOP, true), cause);
  }

  /** The servers are not yet in the state that a request needs. */
  public static ServerFault notYet(String message) {
    return notYet(message, null);
  }

  public static ServerFault notYet(String message, @Nullable Throwable cause) {
    return outside(message, new Verdict(Action.WAIT, false), cause);
  }

  /** Returns this fault as one that will not pass, unless it does within this time. */
  public ServerFault passingFor(Duration time) {
    ServerFault fault = copy(getMessage(), new Verdict(Action.WAIT, mayHaveLanded()));
    fault.patience = time;
    return fault;
  }

  /** A table that was there a moment ago has been dropped, or another replica answers. */
  public ServerFault passingIfUnknownTable() {
    return isUnknownTable() ? passingFor(DDL_DELAY) : this;
  }

  /** Returns this fault as that of a request that only prepared the way for a write. */
  public ServerFault beforeSending() {
    return copy(getMessage(), new Verdict(action(), false));
  }

  /** Returns this fault with what failed in front of its message. */
  public ServerFault in(String failure) {
    return copy(failure + ": " + getMessage(), verdict);
  }

  private ServerFault copy(@Nullable String message, Verdict other) {
    ServerFault fault = new ServerFault(code, inView, String.valueOf(message), other, getCause());
    fault.unfit = unfit;
    fault.patience = patience;
    return fault;
  }

  ServerFault afterReading(long rows) {
    rowsRead = rows;
    return this;
  }

  /** Returns how many rows a query had read when it failed, or 0 if that is not known. */
  public long rowsRead() {
    return rowsRead;
  }

  Duration patience() {
    return patience;
  }

  @Override
  public boolean isRetriable() {
    return action() == Action.WAIT;
  }

  /** Whether it calls for another attempt, here or at the next endpoint. */
  public boolean mayPass() {
    return isRetriable() || unfit;
  }

  /** Comes before going on without a request, which only a lasting fault may lead to. */
  public void throwIfMayPass() {
    if (mayPass()) {
      throw this;
    }
  }

  /** Returns ClickHouse's code, or 0 for a network or proxy fault. */
  public int code() {
    return code;
  }

  public Action action() {
    return verdict.action();
  }

  public boolean mayHaveLanded() {
    return verdict.mayHaveLanded();
  }

  /** Whether its code says nothing, so that only a trial can tell if a row's value caused it. */
  public boolean mayBeFromRow() {
    return mayBeFromRow;
  }

  /** Whether it {@link #mayBeFromRow}, and came while an expression was computed. */
  public boolean mayBeFromExpression() {
    return mayBeFromRow && inFunction;
  }

  public boolean isDenied() {
    return code == ACCESS_DENIED;
  }

  /** Returns the privilege whose lack the server has reported, such as {@code INSERT ON a.b}. */
  public Optional<String> missingGrant() {
    Matcher grant = GRANT.matcher(String.valueOf(getMessage()));
    return isDenied() && grant.find() ? Optional.of(grant.group(1)) : Optional.empty();
  }

  /** Whether a file or an object store failed, as it can in the middle of a commit. */
  public boolean isFromDisk() {
    return FROM_DISK.contains(code);
  }

  /** Whether the server says that a connection broke, as it does when a shard dies. */
  public boolean isFromConnection() {
    return FROM_CONNECTION.contains(code);
  }

  public boolean isTimeout() {
    return code == TIMEOUT_EXCEEDED;
  }

  /** Whether the user's profile forbids the change of a setting. */
  public boolean isFixedSetting() {
    return code == SETTING_CONSTRAINT_VIOLATION;
  }

  /** Whether DDL was accepted, and goes on where it has not yet run. */
  public boolean isUnfinished() {
    return code == UNFINISHED;
  }

  public boolean isBadLogin() {
    return BAD_LOGIN.contains(code);
  }

  /** Whether a materialized view failed, by which time its source had stored the rows. */
  public boolean isInView() {
    return inView;
  }

  public boolean isUnknownTable() {
    return code == UNKNOWN_TABLE || code == UNKNOWN_DATABASE;
  }

  public boolean isUnknownDatabase() {
    return code == UNKNOWN_DATABASE;
  }

  public boolean isTooManyPartitions() {
    return code == TOO_MANY_PARTS && action() == Action.SPLIT;
  }

  /** Whether another replica might do better. */
  boolean blamesEndpoint() {
    return unfit || (action() == Action.WAIT && (code == 0 || FROM_REPLICA.contains(code)));
  }
}
