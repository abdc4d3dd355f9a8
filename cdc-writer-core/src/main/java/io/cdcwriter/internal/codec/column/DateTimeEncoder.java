package io.cdcwriter.internal.codec.column;

import static java.time.temporal.ChronoField.NANO_OF_SECOND;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Numbers;
import io.cdcwriter.internal.codec.text.Infinity;
import io.cdcwriter.internal.codec.text.Timestamps;
import io.cdcwriter.internal.codec.type.DateRange;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.codec.type.StorageType;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.temporal.Temporal;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** DateTime and DateTime64. Digits of a second past the column's scale are dropped, and counted. */
final class DateTimeEncoder extends FixedWidthEncoder {
  private static final int NANOS_PER_SECOND = 1_000_000_000;

  private final Timestamps timestamps;
  private final ZoneId zone;
  private final long ticksPerSecond;
  private final int nanosPerTick;
  private final Instant first;
  private final Instant last;

  DateTimeEncoder(StorageType.DateTime shape, EncodeContext context, int expectedRows) {
    super(shape, context, expectedRows);
    ZoneId own = shape.zone();
    this.timestamps = new Timestamps(context.rules, context.countChange);
    this.zone = (own != null ? own : context.rules.serverZone()).normalized();
    this.ticksPerSecond = Numbers.powerOfTen(shape.scale());
    this.nanosPerTick = (int) Numbers.powerOfTen(9 - shape.scale());
    if (width == 4) {
      this.first = Instant.EPOCH;
      this.last = Instant.ofEpochSecond(0xFFFF_FFFFL, NANOS_PER_SECOND - 1);
    } else {
      DateRange days = new ServerTypes(context.rules.serverVersion()).dateTime64();
      Instant start = days.first().atStartOfDay(zone).toInstant();
      Instant end = days.last().atTime(LocalTime.MAX).atZone(zone).toInstant();
      long lowest = Long.MIN_VALUE / ticksPerSecond;
      long highest = Long.MAX_VALUE / ticksPerSecond;
      this.first = start.getEpochSecond() >= lowest ? start : Instant.ofEpochSecond(lowest);
      this.last =
          end.getEpochSecond() < highest
              ? end
              : Instant.ofEpochSecond(
                  highest, (Long.MAX_VALUE % ticksPerSecond + 1) * nanosPerTick - 1);
    }
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    int infinity = Infinity.sign(value);
    if (infinity != 0) {
      context.changes++;
      appendLimit(infinity > 0 ? last : first);
    } else if (value instanceof Instant instant) {
      appendInstant(instant.getEpochSecond(), instant.getNano());
    } else if (value instanceof Long count) {
      appendLong(count);
    } else {
      long changes = context.changes;
      appendRead(value instanceof LocalDateTime local ? local : timestamps.read(value));
      if ((context.rules.exact() || context.changes == changes)
          && timestamps.isFinerThanNanos(value)) {
        context.roundOrRefuse();
      }
    }
  }

  private void appendRead(Temporal time) throws BadValueException {
    if (time instanceof Instant instant) {
      appendInstant(instant.getEpochSecond(), instant.getNano());
    } else if (time instanceof OffsetDateTime offset) {
      appendInstant(offset.toEpochSecond(), offset.getNano());
    } else {
      LocalDateTime local =
          time instanceof LocalDate date ? date.atStartOfDay() : (LocalDateTime) time;
      appendInstant(
          local.toEpochSecond(Timestamps.offset(local, zone, context.countChange)),
          local.get(NANO_OF_SECOND));
    }
  }

  @Override
  void appendLong(long count) throws BadValueException {
    TimeUnit unit = context.rules.epochUnit();
    if (unit == null && context.rules.timePattern() == null) {
      unit = Timestamps.evidentUnit(count);
    }
    if (unit == null || unit.compareTo(TimeUnit.SECONDS) > 0) {
      appendRead(timestamps.read(count));
      return;
    }
    long perSecond = unit.convert(1, TimeUnit.SECONDS);
    appendInstant(
        Math.floorDiv(count, perSecond), (int) unit.toNanos(Math.floorMod(count, perSecond)));
  }

  @Override
  void appendInstant(long epochSecond, int nano) throws BadValueException {
    if (epochSecond < first.getEpochSecond()) {
      clampTo(first);
    } else if (epochSecond < last.getEpochSecond()
        || (epochSecond == last.getEpochSecond() && nano <= last.getNano())) {
      if (nano % nanosPerTick != 0) {
        context.roundOrRefuse();
      }
      data.put(epochSecond * ticksPerSecond + nano / nanosPerTick, width);
    } else {
      clampTo(last);
    }
  }

  private void clampTo(Instant limit) throws BadValueException {
    context.clampOrRefuse(first + " to " + last.minusNanos(nanosPerTick - 1));
    appendLimit(limit);
  }

  private void appendLimit(Instant limit) throws BadValueException {
    appendInstant(limit.getEpochSecond(), limit.getNano() / nanosPerTick * nanosPerTick);
  }
}
