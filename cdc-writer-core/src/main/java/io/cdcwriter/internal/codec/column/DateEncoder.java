package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.text.Infinity;
import io.cdcwriter.internal.codec.text.Timestamps;
import io.cdcwriter.internal.codec.type.DateRange;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.codec.type.StorageType;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.temporal.Temporal;
import org.jspecify.annotations.Nullable;

/** Date and Date32. A timestamp fits only if it is a midnight: its own, or UTC's for an instant. */
final class DateEncoder extends FixedWidthEncoder {
  private static final int SECONDS_PER_DAY = 86_400;

  private static final long DATE32_DEFAULT = LocalDate.of(1900, 1, 1).toEpochDay();

  private final Timestamps timestamps;
  private final long first;
  private final long last;

  DateEncoder(StorageType.Date shape, EncodeContext context, int expectedRows) {
    super(shape, context, expectedRows);
    DateRange range =
        width == 2 ? DateRange.DATE : new ServerTypes(context.rules.serverVersion()).date32();
    this.timestamps = new Timestamps(context.rules, context.countChange);
    this.first = range.first().toEpochDay();
    this.last = range.last().toEpochDay();
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    int infinity = Infinity.sign(value);
    if (infinity != 0) {
      context.changes++;
      data.put(infinity > 0 ? last : first, width);
      return;
    }
    Temporal time = value instanceof LocalDate date ? date : timestamps.read(value);
    if (time instanceof LocalDate date) {
      putDay(date.toEpochDay(), true);
    } else if (time instanceof Instant instant) {
      appendInstant(instant.getEpochSecond(), instant.getNano());
    } else {
      putDay(LocalDate.from(time).toEpochDay(), LocalTime.from(time).equals(LocalTime.MIDNIGHT));
    }
  }

  @Override
  void appendInstant(long epochSecond, int nano) throws BadValueException {
    putDay(
        Math.floorDiv(epochSecond, SECONDS_PER_DAY),
        nano == 0 && epochSecond % SECONDS_PER_DAY == 0);
  }

  @Override
  void appendDefault() throws BadValueException {
    data.put(width == 2 ? 0 : DATE32_DEFAULT, width);
  }

  private void putDay(long day, boolean midnight) throws BadValueException {
    if (day < first || day > last) {
      context.clampOrRefuse(LocalDate.ofEpochDay(first) + " to " + LocalDate.ofEpochDay(last));
      data.put(day < first ? first : last, width);
    } else if (midnight) {
      data.put(day, width);
    } else {
      throw new BadValueException(
          "the value has a time of day, which a date would lose; send a date, or use DateTime64");
    }
  }
}
