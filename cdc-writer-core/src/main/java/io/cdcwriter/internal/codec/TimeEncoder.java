package io.cdcwriter.internal.codec;

import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Time and Time64: a signed length of time. Digits past the column's scale are dropped. */
final class TimeEncoder extends FixedWidthEncoder {
  private static final Duration MAX = Duration.ofHours(1000).minusNanos(1);
  private static final Duration MIN = MAX.negated();
  private static final Instant SECOND_DAY = Instant.EPOCH.plus(Duration.ofDays(1));

  private final @Nullable TimePattern pattern;
  private final long nanosPerTick;

  TimeEncoder(Shape.Time shape, EncodeContext context, int expectedRows) {
    super(shape, context, expectedRows);
    this.pattern = TimePattern.of(context.rules);
    this.nanosPerTick = Numbers.powerOfTen(9 - shape.scale());
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    Duration time = read(value);
    if (time.compareTo(MIN) < 0 || time.compareTo(MAX) > 0) {
      context.clampOrRefuse("-999:59:59 to 999:59:59");
      time = time.isNegative() ? MIN : MAX;
    } else {
      context.allowRounding(time.toNanos() % nanosPerTick != 0);
    }
    data.put(time.toNanos() / nanosPerTick, width);
  }

  private Duration read(@Nullable Object given) throws BadValueException {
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
        return read(declared);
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
