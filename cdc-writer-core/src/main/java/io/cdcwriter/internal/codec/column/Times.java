package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Numbers;
import io.cdcwriter.internal.codec.text.Durations;
import io.cdcwriter.internal.codec.text.LegacyTimes;
import io.cdcwriter.internal.codec.text.TimePattern;
import io.cdcwriter.internal.codec.text.Timestamps;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Reads a column's values as signed lengths of time, within the range of Time64. */
final class Times {
  private static final Duration MAX = Duration.ofHours(1000).minusNanos(1);
  private static final Duration MIN = MAX.negated();
  private static final Instant SECOND_DAY = Instant.EPOCH.plus(Duration.ofDays(1));

  private final EncodeContext context;
  private final Timestamps timestamps;
  private final @Nullable TimePattern pattern;

  Times(EncodeContext context) {
    this.context = context;
    this.timestamps = new Timestamps(context.rules, context.countChange);
    this.pattern = TimePattern.of(context.rules, context.countChange);
  }

  /** Counts or refuses a time that is finer than a tick. The caller drops those digits. */
  Duration read(@Nullable Object value, long nanosPerTick) throws BadValueException {
    Duration time = convert(value);
    if (time.compareTo(MIN) < 0 || time.compareTo(MAX) > 0) {
      context.clampOrRefuse("-999:59:59 to 999:59:59");
      return time.isNegative() ? MIN : MAX;
    }
    if (time.toNanos() % nanosPerTick != 0 || timestamps.isFinerThanNanos(value)) {
      context.roundOrRefuse();
    }
    return time;
  }

  private Duration convert(@Nullable Object given) throws BadValueException {
    Object value = LegacyTimes.modern(given);
    if (value instanceof Duration duration) {
      return duration;
    }
    if (value instanceof LocalTime time) {
      return Duration.ofNanos(time.toNanoOfDay());
    }
    // Kafka Connect's Time is a java.util.Date on the first day of 1970.
    if (value instanceof Instant at && !at.isBefore(Instant.EPOCH) && !at.isAfter(SECOND_DAY)) {
      return Duration.between(Instant.EPOCH, at);
    }
    if (value instanceof CharSequence text) {
      Object declared = pattern == null ? null : pattern.read(text.toString());
      if (declared != null) {
        return convert(declared);
      }
      return Numbers.isNumeral(text) ? readNumber(text) : Durations.parse(text.toString());
    }
    if (value instanceof Number) {
      return readNumber(value);
    }
    throw BadValueException.wrongClass(value, "a LocalTime, a Duration or their text");
  }

  private Duration readNumber(Object count) throws BadValueException {
    TimeUnit unit = context.rules.epochUnit();
    if (unit == null) {
      throw new BadValueException(
          "a number does not say what it counts; declare the column's unit with epochUnit");
    }
    return Timestamps.span(Numbers.exact(count), unit, RoundingMode.DOWN);
  }
}
