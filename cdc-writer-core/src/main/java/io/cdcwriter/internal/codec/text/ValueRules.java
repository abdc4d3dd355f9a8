package io.cdcwriter.internal.codec.text;

import java.time.ZoneId;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How one column reads its values.
 *
 * @param serverZone the zone of a time column that names none
 * @param serverVersion as {@code version()} gives it; the range of dates depends on it
 * @param epochUnit what a number counts in a date, timestamp or time column
 * @param timePattern a {@link java.time.format.DateTimeFormatter} pattern for such a column's text
 * @param exact whether a value with more digits than the column keeps is bad, and not rounded
 * @param losesNegativeZero whether the server may store the column's {@code -0.0} as 0
 * @param hasNullFlag whether another column marks NULL, so that this one stores its default for it
 */
public record ValueRules(
    ZoneId serverZone,
    String serverVersion,
    Json json,
    @Nullable TimeUnit epochUnit,
    @Nullable String timePattern,
    boolean exact,
    Fallback fallback,
    boolean losesNegativeZero,
    boolean hasNullFlag) {

  public ValueRules(
      ZoneId serverZone,
      String serverVersion,
      Json json,
      @Nullable TimeUnit epochUnit,
      @Nullable String timePattern,
      boolean exact,
      Fallback fallback) {
    this(serverZone, serverVersion, json, epochUnit, timePattern, exact, fallback, false, false);
  }

  /** Throws {@link IllegalArgumentException} if the pattern is not valid. */
  public ValueRules {
    if (timePattern != null) {
      TimePattern.check(timePattern);
    }
  }

  public static ValueRules strict(ZoneId serverZone, String serverVersion) {
    return new ValueRules(
        serverZone, serverVersion, Json.NO, null, null, false, new Fallback.Refuse());
  }

  public ValueRules withoutFallback() {
    return new ValueRules(
        serverZone,
        serverVersion,
        json,
        epochUnit,
        timePattern,
        exact,
        new Fallback.Refuse(),
        losesNegativeZero,
        hasNullFlag);
  }

  public ValueRules with(boolean exact, boolean losesNegativeZero, boolean hasNullFlag) {
    return new ValueRules(
        serverZone,
        serverVersion,
        json,
        epochUnit,
        timePattern,
        exact,
        fallback,
        losesNegativeZero,
        hasNullFlag);
  }

  /** Whether a String column holds JSON. */
  public enum Json {
    NO,
    /** A view applies a JSON function to it. Text that is not JSON passes unchanged. */
    INFERRED,
    /** The caller said so. Text that is not JSON is refused. */
    DECLARED
  }

  /** What becomes of a value that the column cannot hold. */
  public sealed interface Fallback {
    record Refuse() implements Fallback {}

    record StoreNull() implements Fallback {}

    record Clamp() implements Fallback {}

    record Convert(Function<@Nullable Object, @Nullable Object> function, boolean isKey)
        implements Fallback {}

    /** Returns it for a key or a version, where NULL or a limit would stand for many values. */
    @SuppressWarnings("NullAway") // It misses the nullness of the function's result.
    default Fallback forKey() {
      return this instanceof Refuse
          ? this
          : new Convert(this instanceof Convert own ? own.function() : value -> null, true);
    }
  }
}
